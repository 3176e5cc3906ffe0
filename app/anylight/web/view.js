// The view layer. `h` describes elements, and after every event the page is patched to match a fresh description.
// Elements that stay keep their focus and their clicks. Children are nodes or text, never markup.

const SVG = ["svg", "g", "path", "circle", "text"];
const LIVE = ["value", "checked"]; // the user changes these, so they are compared with the element itself
const drawn = new WeakMap(); // each node's last description

class Description {
  constructor(name, props, children) {
    Object.assign(this, { name, props, children });
  }
}

/** `h("a.tile", { href }, ...children)`. Props are optional, arrays are flattened, and false or null is left out. */
export function h(name, ...rest) {
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  return new Description(name, props, flatten(rest));
}

/** A child's slot is its `key` or its place before flattening, so a list that grows disturbs no neighbour. */
function flatten(children, path = "") {
  return children.flatMap((child, n) => {
    if (Array.isArray(child)) return flatten(child, `${path}${n}.`);
    if (!child && child !== 0) return [];
    const described = child instanceof Description ? child : { text: String(child) };
    return { ...described, slot: `${path}${described.props?.key ?? n} ${described.name}` };
  });
}

function create({ name }) {
  if (!name) return document.createTextNode("");
  const tag = name.split(".")[0] || "div";
  return SVG.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function setProp(node, name, value) {
  if (name.startsWith("on")) {
    node[name] = value && ((event) => {
      value(event);
      redraw();
    });
  } else if (value === false || value == null) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}

function update(node, described) {
  const old = drawn.get(node) ?? {};
  drawn.set(node, described);
  if (!described.name) {
    if (old.text !== described.text) node.data = described.text;
    return node;
  }
  const classes = [...described.name.split(".").slice(1), described.props.class].filter(Boolean);
  const props = (described.props = { ...described.props, class: classes.join(" ") || null });
  for (const name of Object.keys({ ...old.props, ...props })) {
    if (![...LIVE, "key", "mounted"].includes(name) && props[name] !== old.props?.[name]) {
      setProp(node, name, props[name]);
    }
  }
  patch(node, described.children);
  for (const name of LIVE) {
    if (name in props && (!old.props || String(node[name]) !== String(props[name]))) node[name] = props[name];
  }
  if (!old.props && props.mounted) queueMicrotask(() => props.mounted(node));
  return node;
}

function patch(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.slot ?? node, node]));
  const nodes = children.map((child) => {
    const node = old.get(child.slot) ?? create(child);
    old.delete(child.slot);
    return update(node, child);
  });
  for (const node of old.values()) node.remove();
  nodes.forEach((node, n) => parent.childNodes[n] === node || parent.insertBefore(node, parent.childNodes[n] ?? null));
}

let draw = null;
let due = false;

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    draw?.();
  });
}

/** Keep `root` filled with what `view` describes, and call `after` each time. */
export function mount(root, view, after) {
  draw = () => {
    patch(root, flatten([view()]));
    after();
  };
  redraw();
}
