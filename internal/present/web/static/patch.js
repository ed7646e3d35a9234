// Makes an element equal to a fresh copy by changing only what differs. What stays the same is not touched, so it
// keeps its focus, selection, scroll position and typed text.
//
// Children are matched by id, or else by order and tag. So a row with a button needs an id, lest the button come to
// stand for another row. An element with data-keep, such as the message beside a form, is left as it is.
export function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    patchText(old, fresh.data);
  } else if (!isKept(old) && !old.isEqualNode(fresh)) {
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

const isKept = (node) => node.hasAttribute?.("data-keep");

// Only the end that differs is replaced, so a selection in a growing log stays.
function patchText(old, text) {
  const shown = old.data;
  if (shown === text) return;
  let same = 0;
  while (same < shown.length && shown[same] === text[same]) same++;
  old.replaceData(same, shown.length - same, text.slice(same));
}

function patchAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    // Whether a <details> is open is for the reader to say.
    if (name === "open") continue;
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
}

const keyOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;

function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const unused = Map.groupBy([...old.childNodes].reverse(), keyOf);
  const matches = wanted.map((child) => unused.get(keyOf(child))?.pop());
  for (const child of [...unused.values()].flat()) if (!isKept(child)) child.remove();
  let previous = null;
  wanted.forEach((child, i) => {
    const node = matches[i] ?? child;
    if (!matches[i] || !mayStay(node, previous)) old.insertBefore(node, previous ? previous.nextSibling : old.firstChild);
    if (matches[i]) patch(node, child);
    previous = node;
  });
}

// Moving an element takes its focus away, so one that is in order stays, and the text around it moves instead.
function mayStay(node, previous) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.previousSibling === previous;
  return !previous || Boolean(previous.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING);
}
