// Keeps the #live part of a page current, for as long as the server says that it can change.
"use strict";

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
  const response = await fetch(address, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  update(page.getElementById("live"));
}

// The daemon shares its CPUs with the run being measured, so a page that is slow to make is asked for less often.
async function follow() {
  let took = 0;
  while (Number(live?.dataset.refresh) > 0) {
    await new Promise((wake) => setTimeout(wake, Math.max(live.dataset.refresh, Math.min(20 * took, 2000))));
    if (document.hidden) continue;
    const start = performance.now();
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
    took = performance.now() - start;
  }
}

follow();
