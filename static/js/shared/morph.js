/**
 * Makes `shown` like `wanted` by small changes, so that focus and pictures survive.
 * Children are paired by tag and id, and options also by value.
 * One with `data-keep` has its content left to its script.
 * @param {Element} shown
 * @param {Element} wanted
 */
export function morph(shown, wanted) {
  const isKept = wanted.hasAttribute("data-keep");
  for (const { name, value } of wanted.attributes) {
    if ((!isKept || name.startsWith("data-")) && shown.getAttribute(name) !== value)
      shown.setAttribute(name, value);
  }
  if (isKept) return;
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }

  let next = shown.firstChild;
  for (const child of [...wanted.childNodes]) {
    // Text is paired only in place, so that it never makes an element move and lose the focus.
    const old = child instanceof Element ? twinFrom(next, child) : next?.nodeName === child.nodeName && next;
    if (!old) {
      shown.insertBefore(child, next);
      continue;
    }
    next = removeUntil(next, old);
    if (old instanceof Element && child instanceof Element) morph(old, child);
    else if (old.nodeValue !== child.nodeValue) old.nodeValue = child.nodeValue;
  }
  removeUntil(next, null);
}

/** @param {ChildNode | null} start @param {Element} wanted */
function twinFrom(start, wanted) {
  for (let node = start; node; node = node.nextSibling) {
    if (node instanceof Element && node.tagName === wanted.tagName && keyOf(node) === keyOf(wanted)) return node;
  }
  return null;
}

/** A person's choice stays with its option, so that must not be given another value. @param {Element} element */
function keyOf(element) {
  return element instanceof HTMLOptionElement ? element.value : element.id;
}

/**
 * @param {ChildNode | null} start
 * @param {ChildNode | null} kept
 * @returns {ChildNode | null} What follows `kept`.
 */
function removeUntil(start, kept) {
  while (start && start !== kept) {
    const gone = start;
    start = start.nextSibling;
    gone.remove();
  }
  return kept?.nextSibling ?? null;
}
