// Views describe the page with h, and patch changes only what differs from the last description. So focus,
// selection, scroll and open details outlive an update. A string is always a text node, never markup.

/** @typedef {View | string | number | false | null | undefined | readonly unknown[]} Child */
/** @typedef {Record<string, any>} Props Attributes, handlers such as onclick, and also key and mounted. */

const TEXT = "#text";
const SVG = "http://www.w3.org/2000/svg";

export class View {
  /** @type {any} */ node = null;
  key = "";
  text = "";

  /** @param {string} tag @param {Props} props @param {View[]} children */
  constructor(tag, props, children) {
    this.tag = tag;
    this.props = props;
    this.children = children;
  }
}

/**
 * @param {string} selector A tag and its classes, such as "td.number".
 * @param {Props | Child} [first]
 * @param {...Child} rest
 */
export function h(selector, first, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = first?.constructor === Object;
  const props = hasProps ? { .../** @type {Props} */ (first) } : {};
  props.class = [...classes, props.class].flat().filter(Boolean).join(" ") || undefined;
  return new View(tag, props, flatten(hasProps ? rest : [first, ...rest], "", []));
}

/**
 * A child without a key is known by its place, and an absent one keeps its place.
 * @param {readonly any[]} children @param {string} path @param {View[]} into
 */
function flatten(children, path, into) {
  children.forEach((child, place) => {
    if (Array.isArray(child)) {
      flatten(child, `${path}${place}.`, into);
    } else if (child || child === 0) {
      const view = child instanceof View ? child : Object.assign(new View(TEXT, {}, []), { text: String(child) });
      view.key = `${path}${view.props.key === undefined ? place : `=${view.props.key}`} ${view.tag}`;
      into.push(view);
    }
  });
  return into;
}

/** @param {Element} parent @param {View[]} before @param {View[]} after */
export function patch(parent, before, after) {
  const unclaimed = new Map(before.map((view) => [view.key, view]));
  const gone = new Set(before);
  for (const view of after) {
    const old = unclaimed.get(view.key);
    unclaimed.delete(view.key);
    if (old) gone.delete(old);
    view.node = old?.node ?? create(view, parent);
    if (old !== view) update(view, old);
  }
  for (const view of gone) view.node.remove();
  let next = parent.firstChild;
  for (const { node } of after) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {View} view @param {Element} parent */
function create({ tag, props }, parent) {
  if (tag === TEXT) return document.createTextNode("");
  const node = tag === "svg" || parent.namespaceURI === SVG ? document.createElementNS(SVG, tag) : document.createElement(tag);
  if (props.mounted) queueMicrotask(() => props.mounted(node));
  return node;
}

/** @param {View} view @param {View | undefined} old */
function update(view, old) {
  const { node, props } = view;
  if (view.tag === TEXT) {
    if (node.data !== view.text && !(old && isSelected(node))) node.data = view.text;
    return;
  }
  patch(node, old?.children ?? [], view.children);
  for (const name in { ...old?.props, ...props }) {
    const value = props[name];
    if (value === old?.props[name] || name === "key" || name === "mounted") continue;
    if (name.startsWith("on") || name === "value") node[name] = value;
    else if (value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
}

/** Reports whether selected text begins or ends at a node. @param {Node} node */
export function isSelected(node) {
  const selection = getSelection();
  return selection?.type === "Range" && [selection.anchorNode, selection.focusNode].some((end) => node.contains(end) || end === node.parentNode);
}
