// The form for a material's or a picture's details. It holds only what was typed, over what is stored,
// and sends only that, so it never writes back a value that has gone out of date.
import { change } from "./api.js";
import { action, button, cross, form, input } from "./controls.js";
import { h } from "./view.js";
import { asText } from "./words.js";

const newDraft = () => ({ texts: {}, values: Object.create(null), added: [] });

/** A number or a list stays one if it still reads as one. Everything else is text, so `00123` keeps its zeros. */
function typed(text, old) {
  try {
    return typeof old === "string" || text === null ? text : (JSON.parse(text) ?? text);
  } catch {
    return text;
  }
}

function changesOf({ texts, values, added }, { metadata }) {
  const rows = added.filter(({ name, value }) => name?.trim() || value?.trim());
  if (rows.some(({ name }) => !name?.trim())) throw new Error("Give each new detail a name.");
  const fields = [
    ...Object.entries(values).map(([name, text]) => [name, typed(text, metadata[name])]),
    ...rows.map(({ name, value }) => [name.trim(), value ?? ""]),
  ];
  return {
    ...texts,
    tags: texts.tags === undefined ? null : [texts.tags],
    update_metadata: fields.length ? Object.fromEntries(fields) : null,
  };
}

function metadataRows({ values, added }, { metadata }) {
  const stored = ([name, value]) => values[name] !== null && h(".row.name", { key: `stored ${name}` },
    input(name, values, name, { fallback: asText(value) }), cross(`Remove ${name}`, () => (values[name] = null)));
  const fresh = (row, n) => h(".row.name",
    input("Detail", row, "name", { autocapitalize: "off", mounted: (node) => row.name || node.focus() }),
    input("Value", row, "value"),
    cross("Remove this detail", () => added.splice(n, 1)));
  return [h(".details", Object.entries(metadata).map(stored)), added.map(fresh)];
}

/** `record` is the resource of `path`. `titles` names its fields of plain text, beside the tags. */
export function detailsForm(state, record, path, titles) {
  const [draft, item] = [(state.draft ??= newDraft()), record.value];
  const save = action(state, "save", async () => {
    record.value = await change("PATCH", path, changesOf(draft, item));
    state.draft = null;
    return "Saved.";
  });
  const edited = [draft.texts, draft.values, draft.added].some((part) => Object.keys(part).length);
  const readonly = save.task.busy;
  const text = ([name, title]) => input(title, draft.texts, name, { fallback: item[name] ?? "", readonly });
  return form(".stack.snug", save.start,
    h(".row", Object.entries(titles).map(text),
      input("Tags", draft.texts, "tags", { fallback: item.tags.join(", "), autocapitalize: "off", readonly })),
    metadataRows(draft, item),
    h(".row",
      save.submit("Save"),
      button("Add a detail", () => draft.added.push({})),
      edited && button("Revert", () => (state.draft = null))),
    (!edited || save.task.error) && save.outcome);
}
