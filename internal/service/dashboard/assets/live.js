// Keeps a page current for as long as the server says that it can change, and says so when it cannot.

import { update } from "./update.js";

const FETCH_TIMEOUT_MS = 10000;
// The daemon shares its CPUs with the run being measured. So after a page that was slow to
// make and show, the next request waits this many times as long as that took, up to a limit.
const BACKOFF_FACTOR = 10;
const MAX_BACKOFF_MS = 2000;
const PRESS_CHECK_MS = 50;

const main = document.querySelector("main");
const staleNotice = document.getElementById("stale");
const cancelNotice = document.getElementById("not-cancelled");

// The cookie stands in for the token from here on, so keep that out of the address bar.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

// Shows a notice, or hides it if the text is empty. A screen reader repeats text that is set again.
function setNotice(notice, text) {
  if (notice.textContent !== text) notice.textContent = text;
}

// Returns the main element of a page. If there is none to be had, the error's message says why.
async function fetchMain(url, method) {
  let response, html;
  try {
    response = await fetch(url, { method, signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    html = await response.text();
  } catch {
    throw new Error("The daemon does not answer. If it has stopped, start it again with `lab daemon --http`.");
  }
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.querySelector("main");
  if (!response.ok || !fresh) {
    throw new Error(page.getElementById("error")?.textContent ?? `The server answers with status ${response.status}.`);
  }
  return fresh;
}

// Brings the page up to date, and reports whether all of it is.
async function refresh() {
  const fresh = await fetchMain(main.dataset.address || address, "GET");
  // A click is lost if its target moves between the press and the release.
  while (main.querySelector(":is(a, button, input, summary):active")) await sleep(PRESS_CHECK_MS);
  document.title = fresh.ownerDocument.title;
  return update(main, fresh);
}

async function follow() {
  const periodMs = Number(main.dataset.refresh);
  let upToDate = true;
  let updatedAt = new Date();
  let lastCostMs = 0;
  while (Number(main.dataset.refresh) > 0 || !upToDate) {
    await sleep(Math.max(periodMs, Math.min(BACKOFF_FACTOR * lastCostMs, MAX_BACKOFF_MS)));
    if (document.hidden) continue;
    const start = performance.now();
    try {
      upToDate = await refresh();
      updatedAt = new Date();
      setNotice(staleNotice, "");
      if (!document.getElementById("cancel")) setNotice(cancelNotice, "");
    } catch (error) {
      setNotice(staleNotice, `This page has not been updated since ${updatedAt.toLocaleTimeString()}. ${error.message}`);
    }
    lastCostMs = performance.now() - start;
  }
}

// Left to the browser, a cancellation that fails would replace the page with an error.
main.addEventListener("submit", async (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  try {
    await fetchMain(event.target.action, "POST");
    setNotice(cancelNotice, "");
  } catch (error) {
    const saidAlready = staleNotice.textContent.endsWith(error.message);
    setNotice(cancelNotice, `Cancel did not work. ${saidAlready ? "" : error.message}`);
  }
});

// After Back, a browser may show a page as it was left: with the form that led away from it.
addEventListener("pageshow", (event) => {
  if (event.persisted) document.querySelector("form.query")?.reset();
});

follow();
