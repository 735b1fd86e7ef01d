// Describes elements as values, and changes the document only where it differs from them. So an
// update keeps the focus, the selection and the scroll. No text is ever parsed as markup.
import { plain } from "./format.js";

/**
 * Attributes, but for: `key`, which identifies an element among its siblings; `onEVENT`; `value`;
 * `vars`, its CSS custom properties; and `after`, which gets the element after each update.
 * @typedef {Record<string, unknown>} Props
 * @typedef {{tag: string, props: Props, children: Child[]}} View
 * @typedef {View | string | number | false | null | undefined | Children} Child
 * @typedef {{[index: number]: Child, length: number, flat: unknown}} Children
 */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();
/** @type {WeakMap<Element, Props>} */
const applied = new WeakMap();

/**
 * @param {string} name A tag and its classes, as in "p.note.small".
 * @param {Props} props
 * @param {Child[]} children
 * @returns {View}
 */
export function h(name, props = {}, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: all || undefined }, children };
}

/** Makes the children of `parent` match. @param {Element} parent @param {Child} content */
export function patch(parent, content) {
  const wanted = byKey(content, "", new Map());
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = keys.get(node);
    if (key !== undefined && wanted.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? create(parent, child);
    keys.set(node, key);
    // A node that is moved loses the focus, so the others move around the one that has it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
    update(node, child);
  }
}

/**
 * Without a key, a child is known by its place, which those that are left out do not shift.
 * @param {Child} child @param {string} place @param {Map<string, View | string>} found
 */
function byKey(child, place, found) {
  if (child === false || child === null || child === undefined || child === "") return found;
  if (typeof child !== "object") return found.set(place, plain(String(child)));
  if ("tag" in child) {
    const key = `${child.tag} ${child.props.key ?? place}`;
    return found.set(found.has(key) ? `${key} ${place}` : key, child);
  }
  for (let index = 0; index < child.length; index++) {
    byKey(child[index], `${place}/${index}`, found);
  }
  return found;
}

/** @param {Element} parent @param {View | string} child @returns {ChildNode} */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode("");
  return child.tag === "svg" || parent instanceof SVGElement
    ? document.createElementNS(SVG, child.tag)
    : document.createElement(child.tag);
}

/** @param {ChildNode} node @param {View | string} child */
function update(node, child) {
  if (typeof child === "string") {
    if (node.nodeValue !== child) node.nodeValue = child;
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  const before = applied.get(element) ?? {};
  applied.set(element, child.props);
  patch(element, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    if (before[name] !== child.props[name]) setProp(element, name, child.props[name]);
  }
  if (child.props.autofocus && !before.autofocus) element.focus();
  if (typeof child.props.after === "function") child.props.after(element);
}

/** @param {HTMLElement} element @param {string} name @param {unknown} value */
function setProp(element, name, value) {
  if (name === "key" || name === "after") return;
  if (name === "vars") {
    for (const [variable, text] of Object.entries(value ?? {})) {
      element.style.setProperty(`--${variable}`, String(text));
    }
  } else if (name === "value" || name.startsWith("on")) {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? "");
  } else if (value === undefined || value === false) {
    element.removeAttribute(name);
  } else if (name === "title" || name === "aria-label") {
    element.setAttribute(name, plain(String(value)));
  } else {
    element.setAttribute(name, value === true ? "" : String(value));
  }
}
