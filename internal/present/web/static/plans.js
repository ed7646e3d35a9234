// A click on a point of the front picks its plan, and the plan that is picked stands out in the front.
const choiceOf = (point) => document.getElementById(`plan-${point.dataset.plan}`);

function mark() {
  for (const point of document.querySelectorAll("[data-plan]")) point.classList.toggle("picked", choiceOf(point).checked);
}

document.addEventListener("click", (event) => {
  const point = event.target.closest("[data-plan]");
  if (point) choiceOf(point).click();
});
document.addEventListener("change", mark);
document.addEventListener("refreshed", mark);
addEventListener("pageshow", mark);
mark();
