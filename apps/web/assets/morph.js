// Brings a page up to date in place, so that focus, typed text, open details and running frames stay as they are.

/**
 * Makes the children of `old` like those of `fresh`. Children are paired by id, and otherwise in order.
 * @param {Element} old
 * @param {Element | DocumentFragment} fresh
 */
export function morph(old, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.getAttribute("id")));
  const named = new Map();
  for (const child of [...old.children]) {
    const id = child.getAttribute("id");
    if (id && wanted.has(id)) named.set(id, child);
    else if (id) child.remove();
  }
  let next = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    const match = idOf(node) ? named.get(idOf(node)) : next && !idOf(next) && next;
    named.delete(idOf(node));
    const kept = match && match.nodeName === node.nodeName ? match : node;
    if (kept === next) next = kept.nextSibling;
    else place(old, kept, next);
    if (kept !== node) update(kept, node);
  }
  while (next) {
    const stale = next;
    next = next.nextSibling;
    stale.remove();
  }
}

/**
 * Moving a node takes the focus from it, so that is given back.
 * @param {Element} parent
 * @param {Node} node
 * @param {Node?} next
 */
function place(parent, node, next) {
  const focused = document.activeElement;
  const preventScroll = !focused?.matches(":focus-visible");
  parent.insertBefore(node, next);
  if (focused instanceof HTMLElement && node.contains(focused)) focused.focus({ preventScroll });
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? node.getAttribute("id") : null;
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  // What is marked so belongs to a script from its first drawing on.
  if (old.hasAttribute("data-keep") && fresh.hasAttribute("data-keep")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morph(old, fresh);
}
