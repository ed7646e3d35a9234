// Every page works without this script. It adds the theme, keys and live updates.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function offerTheme() {
  const button = document.getElementById("theme");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    root.dataset.theme = localStorage.theme = isDark() ? "light" : "dark";
    label();
  });
  label();
  button.hidden = false;
}

// The link that `gridbroker ui` prints has the token after a #, which reaches no log.
function logInFromLink() {
  const form = document.getElementById("login");
  if (!form || !location.hash.startsWith("#gb_")) return;
  form.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  form.submit();
}

function followKeys(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, pre")) return;
  [...document.querySelectorAll("[data-key]")].find((link) => link.dataset.key === event.key)?.click();
}

// Going back through the history keeps what was typed into a form.
function goBack(event) {
  if (event.target.closest("[data-back]") && document.referrer.startsWith(location.origin)) {
    event.preventDefault();
    history.back();
  }
}

function linkPlansToFront() {
  const form = document.getElementById("plans");
  if (!form) return;
  const points = form.querySelectorAll("[data-plan]");
  const mark = () => points.forEach((point) => point.classList.toggle("picked", point.dataset.plan === new FormData(form).get("plan")));
  points.forEach((point) => point.addEventListener("click", () => form.querySelector(`[name=plan][value="${point.dataset.plan}"]`).click()));
  form.addEventListener("change", mark);
  mark();
}

// replace swaps a region for its new state, unless the user is typing or selecting in it.
function replace(region, fresh) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const selection = getSelection();
  if (focused?.matches("input") || (!selection.isCollapsed && region.contains(selection.anchorNode))) return false;
  const scrolled = [...region.querySelectorAll(".scroll")].map((table) => table.scrollLeft);
  const open = region.querySelector("details[open]")?.id;
  region.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((table, i) => (table.scrollLeft = scrolled[i] ?? 0));
  if (open) document.getElementById(open)?.setAttribute("open", "");
  if (focused) {
    const same = (other) => other.textContent === focused.textContent && other.href === focused.href;
    [...fresh.querySelectorAll(focused.localName)].find(same)?.focus({ preventScroll: true });
  }
  return true;
}

async function keepLive() {
  const regions = () => document.querySelectorAll("[data-live]");
  const shown = new Map([...regions()].map((region) => [region.id, region.outerHTML]));
  while (regions().length > 0) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (document.hidden) continue;
    const answer = await fetch(location.href).catch(() => null);
    if (answer?.redirected) return location.assign(answer.url);
    const text = answer?.ok ? await answer.text().catch(() => "") : "";
    document.getElementById("offline").hidden = text !== "";
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const region of regions()) {
      const fresh = page.getElementById(region.id);
      const markup = fresh?.outerHTML;
      if (fresh && markup !== shown.get(region.id) && replace(region, fresh)) shown.set(region.id, markup);
    }
  }
}

addEventListener("DOMContentLoaded", () => {
  offerTheme();
  logInFromLink();
  linkPlansToFront();
  addEventListener("keydown", followKeys);
  addEventListener("click", goBack);
  keepLive();
});
