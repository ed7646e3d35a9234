// A key clicks the link or button that names it in data-key, unless the key is being typed or is scrolling a log.
addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, pre")) return;
  [...document.querySelectorAll("[data-key]")].find((link) => link.dataset.key === event.key)?.click();
});
