// A click on a point of the front picks its plan, and the plan that is picked stands out in the front.
const form = document.getElementById("plans");
const points = form.querySelectorAll("[data-plan]");
const mark = () => points.forEach((point) => point.classList.toggle("picked", point.dataset.plan === new FormData(form).get("plan")));
points.forEach((point) => point.addEventListener("click", () => form.querySelector(`[name=plan][value="${point.dataset.plan}"]`).click()));
form.addEventListener("change", mark);
mark();
