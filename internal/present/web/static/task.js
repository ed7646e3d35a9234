// Holds a log still while its reader has scrolled up or selected some of it. A log shows only the end of a stream,
// so an update would move the lines that are being read.

// A log's scrollTop is zero at its end, and negative above it.
const nearEnd = -8;

function holdLogs() {
  const selection = getSelection();
  for (const log of document.querySelectorAll(".log")) {
    const selected = !selection.isCollapsed && log.contains(selection.anchorNode);
    log.toggleAttribute("data-keep", log.scrollTop < nearEnd || selected);
  }
}

document.addEventListener("scroll", holdLogs, { capture: true });
document.addEventListener("selectionchange", holdLogs);
document.addEventListener("click", (event) => {
  if (!event.target.matches(".follow")) return;
  const log = event.target.previousElementSibling;
  getSelection().removeAllRanges();
  log.scrollTop = 0;
  log.focus();
});
