// Keeps each element with an id and data-live up to date, and says so when it cannot.
import { patch } from "./patch.js";

const refreshEvery = 2000;
// An answer that takes longer than this makes the figures old.
const patience = 5000;
// A request that was lost must not stop the updates for good.
const giveUpAfter = 60000;

const regions = () => document.querySelectorAll("[data-live]");
let shownAt = new Date();
let lastAsked = 0;
let lastShown = 0;

// markOld shows the banner of one reason, "silent" or "login", and dims the figures. With no reason it takes both back.
function markOld(reason) {
  document.documentElement.toggleAttribute("data-old", Boolean(reason));
  for (const banner of document.querySelectorAll("[data-reason]")) {
    banner.querySelector("time").textContent = shownAt.toLocaleTimeString();
    banner.hidden = banner.dataset.reason !== reason;
  }
}

async function fetchPage() {
  const answer = await fetch(location.href, { redirect: "manual", signal: AbortSignal.timeout(giveUpAfter) });
  if (answer.type === "opaqueredirect") return { reason: "login" };
  if (!answer.ok) return { reason: answer.status === 404 ? "gone" : "silent" };
  return { page: new DOMParser().parseFromString(await answer.text(), "text/html") };
}

async function refresh() {
  const asked = ++lastAsked;
  const address = location.href;
  const late = setTimeout(() => asked > lastShown && markOld("silent"), patience);
  const { page, reason } = await fetchPage().catch(() => ({ reason: "silent" }));
  clearTimeout(late);
  if (asked < lastShown || address !== location.href) return;
  lastShown = asked;
  markOld(reason);
  if (!page) return;
  shownAt = new Date();
  for (const region of regions()) {
    const fresh = page.getElementById(region.id);
    if (fresh) patch(region, fresh);
  }
  document.dispatchEvent(new Event("refreshed"));
}

// show moves to another address of the same page, with no reload.
export function show(address) {
  history.replaceState(null, "", address);
  return refresh();
}

async function keepLive() {
  // A page that answers a form has the form's address, which cannot be read again.
  const page = document.body.dataset.address;
  if (page && regions().length > 0) history.replaceState(null, "", page);
  document.addEventListener("visibilitychange", () => document.hidden || regions().length === 0 || refresh());
  while (regions().length > 0) {
    await new Promise((resolve) => setTimeout(resolve, refreshEvery));
    if (!document.hidden) await refresh();
  }
}

keepLive();
