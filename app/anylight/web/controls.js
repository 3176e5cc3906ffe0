// Fields, buttons and messages that all screens share. Whatever they hold is in the object that they are given.
import { route } from "./router.js";
import { run } from "./tasks.js";
import { h } from "./view.js";
import { asText, count } from "./words.js";

const MOST_LISTED = 500;

export const notice = (...text) => h("p.notice", text);
export const figure = (image, caption) => h("figure", image, h("figcaption", caption));
const field = (title, control) => h("label.field", h("span", title), control);

export function button(title, onclick, props = {}) {
  return h("button", { type: "button", onclick, ...props }, title);
}

export function cross(title, onclick) {
  return button("×", onclick, { class: "cross", "aria-label": title, title });
}

/** Edits `object[name]`. Until that is set, it shows `fallback`. */
export function input(title, object, name, { fallback = "", changed, ...props } = {}) {
  const oninput = ({ target }) => {
    object[name] = target.value;
    changed?.(target.value);
  };
  return field(title, h("input", { value: object[name] ?? fallback, oninput, ...props }));
}

/** As `input`. A field of the type "number" would drop a decimal comma, and read 0,05 as 5. */
export function number(title, object, name, { changed, ...props } = {}) {
  const cleaned = (text) => {
    object[name] = text.replace(",", ".").replace(/[^-\d.]/g, "");
    changed?.(object[name]);
  };
  return input(title, object, name, { inputmode: "decimal", pattern: "-?\\d*\\.?\\d+", changed: cleaned, ...props });
}

/** `options` are pairs of a value and its text. */
export function select(title, value, options, choose) {
  const onchange = ({ target }) => choose(target.value);
  return field(title, h("select", { value, onchange }, options.map(([value, text]) => h("option", { value }, text))));
}

export function checkbox(title, checked, choose) {
  const onchange = ({ target }) => choose(target.checked);
  return h("label.check", h("input", { type: "checkbox", checked, onchange }), title);
}

export function form(classes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h(`form${classes}`, { onsubmit }, children);
}

/** A part that opens. `body` is called only while it is open, so it may load things. */
export function fold(title, state, body) {
  const open = Boolean((state.open ??= {})[title]);
  const onclick = (event) => {
    event.preventDefault();
    state.open[title] = !open;
  };
  return h("details", { open }, h("summary", { onclick }, title), open && h(".stack", body()));
}

export function failure(error, retry) {
  return h(".notice.error", h("p", { role: "alert" }, error.message), retry && button("Try again", retry));
}

/** What `show` makes of a resource's value, or else why there is none. */
export function loaded(task, show, waiting = "Loading…") {
  if (task.error) return failure(task.error, task.error.status !== 404 && task.retry);
  const content = task.value == null ? h("p.soft", waiting) : show(task.value);
  return h(".stack", { "aria-busy": String(task.busy) }, content);
}

/** A screen whose subject could not be read. */
export function unavailable(record, what) {
  const gone = record.error.status === 404;
  return h(".stack",
    h("h1", gone ? `This ${what} is gone` : `This ${what} could not be shown`),
    gone ? h("p.soft", "It was deleted, or merged into another.") : loaded(record),
    h("p", h("a", { href: "#/catalogue" }, "Go to the catalogue")));
}

/** Something that the user sets off, once at a time. `work` gives the words that report its success. */
export function action(state, name, work) {
  const task = ((state.tasks ??= {})[name] ??= {});
  const start = (...values) => run(task, async () => ({ said: await work(...values), visit: route.visit }));
  const busy = task.busy && { "aria-disabled": "true", "aria-busy": "true" };
  const said = !task.busy && task.value?.visit === route.visit && task.value.said;
  return {
    task,
    start,
    button: (title, props) => button(title, () => start(), { ...busy, ...props }),
    submit: (title, props) => h("button.primary", { ...busy, ...props }, title),
    outcome: [task.error && failure(task.error), h("p.done", { role: "status" }, said)],
  };
}

/** Names and their values, from an object. */
export function facts(fields, most = Infinity) {
  const rows = Object.entries(fields).filter(([, value]) => value != null && value !== "").slice(0, most);
  return rows.length > 0 && h("dl.facts", rows.map(([name, value]) => h("div", h("dt", name), h("dd", asText(value)))));
}

/** A list that scrolls, with `line(item)` for each of the first items. */
export function list(title, items, line) {
  return h("ul.results", { tabindex: 0, "aria-label": title },
    items.slice(0, MOST_LISTED).map(line),
    items.length > MOST_LISTED && h("li", `and ${count(items.length - MOST_LISTED)} more`));
}

export const pageOf = (params) => Math.max(1, Math.floor(Number(params.get("page"))) || 1);

export function pager(page, pages, link) {
  const step = (to, text) => (to >= 1 && to <= pages ? h("a.button", { href: link(to) }, text) : h("span"));
  const place = h("span.soft", `Page ${count(page)} of ${count(pages)}`);
  return pages > 1 && h(".row.spread", step(Math.min(page - 1, pages), "Newer"), place, step(page + 1, "Older"));
}
