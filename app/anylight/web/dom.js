// Building blocks. Children are always added as nodes or text, never as markup.

export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const svg = ["svg", "g", "path", "circle"].includes(tag);
  const node = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag || "div");
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const field = (title, input) => h("label.field", {}, h("span", {}, title), input);
export const notice = (text) => h("p.notice", {}, text);
export const failure = (error) => h("p.notice.error", { role: "alert" }, error.message);
export const figure = (image, caption) => h("figure", {}, image, h("figcaption", {}, caption));
export const plural = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export function form(name, onsubmit, ...children) {
  return h(`form${name}`, { onsubmit: (event) => { event.preventDefault(); onsubmit(); } }, children);
}

/** Fill `node` with what `work` gives, showing that it is busy and why it failed. Only the newest call counts. */
export async function show(node, work, waiting = "Loading…") {
  const turn = (node.turn = Symbol());
  node.ariaBusy = "true";
  if (!node.hasChildNodes()) fill(node, h("p.soft", {}, waiting));
  const content = await work().catch(failure);
  if (node.turn !== turn) return;
  fill(node, content);
  node.ariaBusy = "false";
}

/** A modal question. Resolves to whether the user agreed. */
export function ask(title, body, action) {
  const dialog = h("dialog.card", { "aria-label": title });
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h(".row", {}, cancel, h("button.primary", {}, action));
  document.body.append(fill(dialog, form(".stack", () => dialog.close("yes"), h("h2", {}, title), body, buttons)));
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/** Where a pointer is in a node, from 0 to 1 each way. */
function fraction(node, event) {
  const box = node.getBoundingClientRect();
  const clamp = (value) => Math.min(1, Math.max(0, value));
  return [clamp((event.clientX - box.left) / box.width), clamp((event.clientY - box.top) / box.height)];
}

export function onDrag(node, move, done = () => {}) {
  let start = null;
  node.addEventListener("pointerdown", (event) => {
    node.setPointerCapture(event.pointerId);
    move((start = fraction(node, event)), start);
  });
  node.addEventListener("pointermove", (event) => start && move(fraction(node, event), start));
  for (const end of ["pointerup", "pointercancel"]) {
    node.addEventListener(end, () => {
      if (start) done(end === "pointerup");
      start = null;
    });
  }
}
