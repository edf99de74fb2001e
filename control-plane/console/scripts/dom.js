// Describes a page as plain data, and brings the document up to it while keeping focus and selection.
// Strings only ever become text nodes or attribute values, so nothing that is shown can become markup.

/** @typedef {{ tag: string, props: Props, children: (Tree | string)[] }} Tree */
/** @typedef {Record<string, unknown> & { key?: string | number, style?: Record<string, string> }} Props */
/** @typedef {Tree | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */

const SVG_TAGS = new Set(["svg", "path", "line", "rect"]);

/** @type {WeakMap<Node, Tree>} */
const shown = new WeakMap();

/**
 * @param {string} selector A tag and its classes, such as `p.muted.small`.
 * @param {Props} props Attributes, `on…` handlers, a `style`, and a `key` among its siblings.
 * @param {...Child} children
 * @returns {Tree}
 */
export function h(selector, props, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const className = [...classes, props.class].filter(Boolean).join(" ") || null;
  return { tag, props: { ...props, class: className }, children: children.flat(2).map(orEmptyText) };
}

/**
 * What is left out still holds its place, so that its siblings keep their elements.
 * @param {Leaf} leaf
 */
function orEmptyText(leaf) {
  return typeof leaf === "number" ? String(leaf) : leaf || "";
}

/**
 * @param {Element} parent
 * @param {(Tree | string)[]} children
 */
export function render(parent, children) {
  const unused = new Map([...parent.childNodes].map((node, index) => [identity(shown.get(node), index), node]));
  const nodes = children.map((child, index) => {
    const id = identity(typeof child === "string" ? undefined : child, index);
    const node = unused.get(id) ?? create(child);
    unused.delete(id);
    update(node, child);
    return node;
  });
  const kept = new Set(nodes);
  [...parent.childNodes].filter((node) => !kept.has(node)).forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    const inPlace = parent.childNodes[index] ?? null;
    if (node !== inPlace) parent.insertBefore(node, inPlace);
  });
}

/**
 * An element loses the focus when it moves or goes. It gets it back, or else the `data-home` around it takes it.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const focused = document.activeElement;
  const heirs = [focused, focused?.closest("[data-home]"), focused?.closest("main")];
  change();
  const heir = heirs.find((element) => element?.isConnected);
  if (document.activeElement === focused || !(heir instanceof HTMLElement)) return;
  heir.focus({ preventScroll: heir !== heirs[1] });
}

/**
 * @param {Tree | undefined} tree
 * @param {number} index
 */
function identity(tree, index) {
  return tree?.props.key === undefined ? `${tree?.tag} at ${index}` : `${tree.tag} named ${tree.props.key}`;
}

/**
 * @param {Tree | string} child
 * @returns {ChildNode}
 */
function create(child) {
  if (typeof child === "string") return document.createTextNode(child);
  if (SVG_TAGS.has(child.tag)) return document.createElementNS("http://www.w3.org/2000/svg", child.tag);
  return document.createElement(child.tag);
}

/**
 * @param {ChildNode} node
 * @param {Tree | string} child
 */
function update(node, child) {
  if (typeof child === "string") {
    if (node.nodeValue !== child) node.nodeValue = child;
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  const before = shown.get(node)?.props ?? {};
  render(element, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    if (name !== "key" && before[name] !== child.props[name]) setProp(element, name, child.props[name]);
  }
  shown.set(node, child);
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {unknown} value
 */
function setProp(element, name, value) {
  if (name === "style") {
    // Through the object model: the content security policy forbids a style attribute.
    Object.entries(value ?? {}).forEach(([property, text]) => element.style.setProperty(property, text));
  } else if (name.startsWith("on") || name === "value") {
    Reflect.set(element, name, value ?? null);
  } else if (value === null || value === undefined || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true ? "" : String(value));
  }
}
