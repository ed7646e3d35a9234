// Draws the plot again as soon as a choice changes, and names the point that is pointed at or has the focus.
import { show } from "./live.js";

const choices = document.getElementById("choices");
const readout = document.getElementById("readout");

choices.addEventListener("change", () => {
  readout.textContent = "";
  show(`?${new URLSearchParams(new FormData(choices))}`);
});

for (const kind of ["pointerover", "focusin"]) {
  document.addEventListener(kind, (event) => {
    const point = event.target.closest(".marks a");
    if (point) readout.textContent = point.textContent;
  });
}

// Each request reads more of a large stage, so the next one need not wait for its turn.
let hurrying = false;
async function readOn() {
  if (hurrying) return;
  hurrying = true;
  const isOld = () => document.documentElement.hasAttribute("data-old");
  while (document.querySelector("[data-reading]") && !document.hidden && !isOld()) await show(location.href);
  hurrying = false;
}
document.addEventListener("refreshed", readOn);
readOn();
