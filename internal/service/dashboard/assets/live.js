// Keeps the #live part of a page current, for as long as the server says that it can change.
"use strict";

const FETCH_TIMEOUT_MS = 10000;
// The daemon shares its CPUs with the run being measured. So after a page that was slow to
// make, the next request waits this many times as long as that one took, up to a limit.
const BACKOFF_FACTOR = 20;
const MAX_BACKOFF_MS = 2000;

// The cookie stands in for the token from here on, so keep that out of the address bar.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(null, "", address);

const live = document.getElementById("live");

// Replaces only the parts that differ, so that the rest keep their focus, selection and scrolling.
function update(fresh) {
  const parts = [...fresh.children];
  parts.forEach((part, i) => {
    const old = live.children[i];
    if (!old) {
      live.append(part);
    } else if (!old.isEqualNode(part)) {
      const scrolled = old.scrollLeft;
      old.replaceWith(part);
      part.scrollLeft = scrolled;
    }
  });
  [...live.children].slice(parts.length).forEach((part) => part.remove());
  live.dataset.refresh = fresh.dataset.refresh;
}

async function refresh() {
  const response = await fetch(address, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  update(page.getElementById("live"));
}

function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function follow() {
  let lastFetchMs = 0;
  while (Number(live?.dataset.refresh) > 0) {
    const backoff = Math.min(BACKOFF_FACTOR * lastFetchMs, MAX_BACKOFF_MS);
    await sleep(Math.max(live.dataset.refresh, backoff));
    if (document.hidden) continue;
    const start = performance.now();
    const answered = await refresh().then(() => true, () => false);
    document.getElementById("offline").hidden = answered;
    lastFetchMs = performance.now() - start;
  }
}

follow();
