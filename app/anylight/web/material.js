// One material: its details, its pictures, and what is like it.
import { change, read } from "./api.js";
import { chooser, chosen } from "./chooser.js";
import { action, facts, fold, form, loaded, notice, pageOf, pager, unavailable } from "./controls.js";
import { detailsForm } from "./details.js";
import { ask } from "./dialog.js";
import { picker } from "./files.js";
import { alikeTiles, thumbnail } from "./pictures.js";
import { enqueue, pictureJob } from "./queue.js";
import { go, route } from "./router.js";
import { h } from "./view.js";
import { plural } from "./words.js";

const PAGE = 21;

function pictures({ id, cover, sample_count: total }, list, page) {
  const each = (sample) => h("a.tile", { href: `#/samples/${sample.id}` },
    thumbnail(sample),
    h("b", sample.kind === "set" ? `A set of ${sample.images.length}` : sample.images[0].filename),
    h("small", [...(sample.id === cover ? ["cover"] : []), ...sample.tags].join(" · ")));
  const add = (files) => enqueue(files.map((file) => pictureJob(file, { class_id: id })));
  return h("section.stack.snug",
    h(".row.spread", h("h2", plural(total, "picture")), picker("Add pictures", add, { multiple: true })),
    loaded(list, ({ items }) => h(".grid", items.map(each))),
    pager(page, Math.ceil(total / PAGE), (to) => `#/materials/${id}?page=${to}`));
}

/** Tags and details may have been given with a picture. They count in filters, so they are shown here too. */
function fromPictures(samples = []) {
  const tags = [...new Set(samples.flatMap((sample) => sample.tags))].join(", ");
  const shown = facts(Object.assign({ Tags: tags }, ...samples.map((sample) => sample.metadata)));
  return shown && h(".stack.tight", h("small", "Set on its pictures, and edited there:"), shown);
}

function merging(state, record, path) {
  const { id, label, merges } = record.value;
  const choice = (state.choice ??= {});
  const merge = action(state, "merge", async () => {
    const other = chosen(choice);
    record.value = await change("POST", `${path}/merge`, { class_ids: [other.id] });
    Object.assign(state, { choice: {}, open: {} });
    state.tasks.undo = {};
    return `${other.label} is now part of ${label}.`;
  });
  const undo = action(state, "undo", async () => {
    const parted = await change("POST", `${path}/unmerge`);
    record.value = parted.find((each) => each.id === id) ?? record.value;
    state.tasks.merge = {};
    return `Apart again: ${parted.map((each) => each.label).join(", ")}.`;
  });
  return h(".stack.snug",
    fold("Merge another material into this one", state, () => form(".stack.snug", merge.start,
      chooser("The other material", choice, { except: id }), h(".row", merge.submit("Merge")))),
    merge.outcome,
    merges > 0 && h(".row", undo.button("Undo the last merge")),
    undo.outcome);
}

function removing(state, record, path) {
  const { label, discontinued, sample_count: total } = record.value;
  const shelve = action(state, "shelve", async () => {
    record.value = await change("PATCH", path, { discontinued: !discontinued });
  });
  const erase = action(state, "delete", async () => {
    const text = `It will be gone for good, with its details and ${plural(total, "picture")}.`;
    if (!(await ask(`Delete ${label}?`, text, "Delete"))) return;
    await change("DELETE", path);
    if (route.state === state) go("#/catalogue", { replace: true });
  });
  return [
    h(".row",
      shelve.button(discontinued ? "Bring it back" : "Discontinue"),
      erase.button("Delete…", { class: "danger" })),
    shelve.outcome,
    erase.outcome,
  ];
}

function alike(title, path, otherColours, none) {
  const found = read(`${path}/similar`, { top_k: 6, other_colours: otherColours });
  return h("section.stack.snug", h("h2", title), loaded(found, (matches) => alikeTiles(matches, none)));
}

export function materialScreen({ id, params, state }) {
  const [path, page] = [`v1/classes/${Number(id)}`, pageOf(params)];
  const record = read(path);
  if (record.error) return unavailable(record, "material");
  return loaded(record, (material) => {
    const list = read("v1/samples", { class_id: material.id, limit: PAGE, offset: (page - 1) * PAGE });
    return [
      h("h1", material.label),
      material.discontinued && notice("It is discontinued: searches leave it out, but nothing is deleted."),
      material.synced && notice("It comes from a sheet, and the next sync may undo changes made here."),
      material.cover == null && notice("It has no cover for the search key to see. Open a picture to make it that."),
      h(".split",
        h(".cover", thumbnail(material, `The cover of ${material.label}`)),
        h(".stack",
          h(".card.stack.snug",
            detailsForm(state, record, path, { label: "Name", key: "Key, such as a SKU" }),
            fromPictures(list.value?.items)),
          h(".card.stack.snug", merging(state, record, path), removing(state, record, path)))),
      pictures(material, list, page),
      !material.discontinued && [
        alike("Other colours", path, true, "This texture is here in no other colour."),
        alike("Similar materials", path, false, "There is no other material yet."),
      ],
    ];
  });
}
