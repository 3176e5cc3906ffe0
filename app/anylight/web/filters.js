// Filters by tag and by detail, for the search and the catalogue. Those in force are always in sight.
import { access, catalogue, get } from "./api.js";
import { button, form, input } from "./controls.js";
import { resource } from "./tasks.js";
import { h } from "./view.js";
import { count } from "./words.js";

const [OFFERED, SUGGESTED] = [8, 200];
const FIELD = { list: "tags", placeholder: "linen, or price<30", autocapitalize: "off" };

export const filtersOf = (params) => ({ tags: params.getAll("tags"), where: params.getAll("where") });

export function chip(text, remove) {
  const props = { key: text, class: "chip on", "aria-label": `Remove ${text}` };
  return button([text, h("span", "×")], remove, props);
}

/** `apply` is given the fields that change. */
export function filterChips(filters, apply) {
  const chips = (name, prefix) => filters[name].map((text) =>
    chip(prefix + text, () => apply({ [name]: filters[name].filter((each) => each !== text) })));
  return [chips("tags", "tag: "), chips("where", "")];
}

/** Counting is slow in a large catalogue, so others' changes show only after some minutes. */
function knownTags() {
  const version = `${catalogue.changes} ${Math.floor(Date.now() / 300_000)}`;
  return (access.role === "full" && resource("tags", () => get("v1/tags"), version).value) || [];
}

export function filterForm(state, filters, apply) {
  const known = knownTags();
  const unused = known.filter(({ tag }) => !filters.tags.includes(tag));
  const add = (name, texts) => apply({ [name]: [...new Set([...filters[name], ...texts])] });
  const spelled = (text) => {
    const alike = known.map(({ tag }) => tag).filter((tag) => tag.toLowerCase() === text.toLowerCase());
    return alike.length === 1 ? alike[0] : text;
  };
  const typed = (state.filter ?? "").trim();
  const submit = () => {
    state.filter = "";
    if (/[<>=≤≥≠]/.test(typed)) add("where", [typed]);
    else if (typed) add("tags", typed.split(/[,;]/).map((text) => spelled(text.trim())).filter(Boolean));
  };
  const suggested = unused.filter(({ tag }) => tag.toLowerCase().includes(typed.toLowerCase())).slice(0, SUGGESTED);
  const offer = ({ tag, classes }) =>
    button([tag, h("span", count(classes))], () => add("tags", [tag]), { key: tag, class: "chip" });
  return form(".stack.snug", submit,
    h(".row",
      input("Tag or condition", state, "filter", FIELD),
      h("button", "Filter")),
    h("datalist", { id: "tags" }, suggested.map(({ tag }) => h("option", { value: tag }))),
    h(".chips", unused.slice(0, OFFERED).map(offer)));
}
