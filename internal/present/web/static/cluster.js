// Moves the Gantt chart in place. Each key and gesture changes the view that is wanted at once, however slow the
// broker is. The chart is slid and stretched to match, until the broker has drawn that view.
import { followGestures } from "./gestures.js";
import { show } from "./live.js";

// Browsers limit how often the address may change.
const pauseBetweenRequests = 150;
// The moment `at` is this far from the left.
const anchor = 1 / 3;

const viewport = document.getElementById("viewport");
const drawn = (name) => Number(document.getElementById("gantt").dataset[name]);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// As in the address, `span` is in seconds, and `at` in Unix milliseconds, or null to follow the clock.
const opened = new URLSearchParams(location.search);
const wanted = { span: drawn("span"), at: opened.has("at") ? drawn("at") : null, from: drawn("from"), pick: opened.get("pick") };
const wantedAt = () => wanted.at ?? drawn("now");

function address() {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(wanted)) {
    if (value) query.set(name, typeof value === "number" ? Math.round(value) : value);
    else query.delete(name);
  }
  return `?${query}`;
}

function preview() {
  const span = Math.round(wanted.span);
  const stretch = drawn("span") / span;
  const slide = (drawn("at") - Math.round(wantedAt())) / (1000 * span) + anchor * (1 - stretch);
  viewport.style.setProperty("--slide", `${100 * slide}%`);
  viewport.style.setProperty("--stretch", stretch);
  viewport.classList.toggle("stretched", stretch !== 1);
}

let asking = false;
async function update() {
  // Rows may shrink in the new view. The page must not, or it would scroll.
  viewport.style.minHeight = `${clamp(innerHeight - viewport.getBoundingClientRect().top, 0, viewport.offsetHeight)}px`;
  preview();
  if (asking) return;
  asking = true;
  try {
    while (address() !== location.search) {
      await Promise.all([show(address()), new Promise((resolve) => setTimeout(resolve, pauseBetweenRequests))]);
    }
  } finally {
    asking = false;
  }
}

function slide(by) {
  wanted.at = wantedAt() - by * 1000 * wanted.span;
  update();
}

// zoom keeps the moment at `around` in its place.
function zoom(factor, around = anchor) {
  const span = clamp(wanted.span / factor, drawn("shortest"), drawn("longest"));
  if (around !== anchor) wanted.at = wantedAt() + (around - anchor) * 1000 * (wanted.span - span);
  wanted.span = span;
  update();
}

function set(changes) {
  Object.assign(wanted, changes);
  update();
}

const turnPage = (by) => set({ from: clamp(wanted.from + by * drawn("page"), 0, drawn("lastPage")) });
const moves = {
  earlier: () => slide(1 / 3),
  later: () => slide(-1 / 3),
  now: () => set({ at: null }),
  in: () => zoom(2),
  out: () => zoom(1 / 2),
  previous: () => turnPage(-1),
  next: () => turnPage(1),
};

// A link's address may be behind the view that is wanted. So a link names its move, or the parts of its address that count.
document.getElementById("bookings").addEventListener("click", (event) => {
  const link = event.target.closest("[data-move], [data-sets]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.move) return moves[link.dataset.move]();
  const query = new URL(link.getAttribute("href"), location.href).searchParams;
  const valueOf = (name) => (name === "pick" ? query.get(name) : Number(query.get(name)));
  set(Object.fromEntries(link.dataset.sets.split(" ").map((name) => [name, valueOf(name)])));
});
document.addEventListener("refreshed", preview);
// Back from a jump within the page brings an older address, but the chart stays where it is.
addEventListener("popstate", update);
followGestures(viewport, { slide, zoom });
viewport.classList.add("movable");
document.getElementById("gestures").hidden = false;
