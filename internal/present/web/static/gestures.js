// Turns drags, pinches and the wheel on an element into two calls, in shares of its width: slide(by), which is
// positive to the right, and zoom(factor, around), with a factor above 1 for a closer view.
export function followGestures(element, { slide, zoom }) {
  // A press that moves fewer pixels than this is a click.
  const slack = 5;
  // The wheel doubles the scale in this many pixels. Some browsers count in lines.
  const pixelsToDouble = 240;
  const pixelsPerLine = 32;
  const pointers = new Map();
  let dragged = false;

  const shareAt = (x) => (x - element.getBoundingClientRect().left) / element.clientWidth;
  const middle = () => [...pointers.values()].reduce((sum, { x }) => sum + x, 0) / pointers.size;
  function spread() {
    const [one, other] = pointers.values();
    return other ? Math.max(Math.hypot(one.x - other.x, one.y - other.y), slack) : 1;
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    dragged = pointers.size > 1;
  });
  addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || (!dragged && Math.abs(event.clientX - last.x) < slack)) return;
    dragged = true;
    const [from, apart] = [middle(), spread()];
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    slide((middle() - from) / element.clientWidth);
    if (pointers.size > 1) zoom(spread() / apart, shareAt(middle()));
  });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, (event) => pointers.delete(event.pointerId));

  // A drag that began on a link must neither follow it nor carry it off. A click by the keyboard has no detail.
  element.addEventListener("click", (event) => dragged && event.detail > 0 && event.preventDefault());
  element.addEventListener("dragstart", (event) => event.preventDefault());

  // The plain wheel is left to scroll the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  function turn(event) {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : pixelsPerLine;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) zoom(2 ** (-down / pixelsToDouble), shareAt(event.clientX));
    else if (event.shiftKey || Math.abs(across) > Math.abs(down)) slide(-(across || down) / element.clientWidth);
    else return;
    event.preventDefault();
  }
  element.addEventListener("wheel", turn, { passive: false });
}
