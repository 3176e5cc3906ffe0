// One picture or set of a material: look at it, edit it, move it, delete it.
import { change, download, read } from "./api.js";
import { lightsCard } from "./capture.js";
import { chooser, chosen, destination } from "./chooser.js";
import { action, button, facts, fold, form, loaded, unavailable } from "./controls.js";
import { detailsForm } from "./details.js";
import { ask } from "./dialog.js";
import { thumbnail } from "./pictures.js";
import { go, route } from "./router.js";
import { maps, measures, relighting } from "./surface.js";
import { h } from "./view.js";

const lastOf = ({ label }) => `${label} has nothing else, so that material goes too, with its key and details.`;

function moving(state, record, path, material) {
  const choice = (state.choice ??= {});
  const move = action(state, "move", async () => {
    const to = chosen(choice);
    if (material.sample_count === 1 && !(await ask(`Move it to ${to.label}?`, lastOf(material), "Move"))) return null;
    record.value = await change("PATCH", path, destination(to));
    Object.assign(state, { choice: {}, open: {} });
    return `Moved to ${record.value.label}.`;
  });
  return [
    fold("Move to another material", state, () => form(".stack.snug", move.start,
      chooser("Move to", choice, { except: material.id, allowNew: true }), h(".row", move.submit("Move")))),
    move.outcome,
  ];
}

function originals(state, { images }, path) {
  const save = action(state, "download", (n) => download(`${path}/images/${n}`, images[n].filename));
  return fold(images.length > 1 ? "Download the originals" : "Download the original", state, () => [
    h(".row", images.map(({ filename }, n) => button(filename, () => save.start(n)))),
    save.outcome,
  ]);
}

function buttons(state, { id, kind }, path, material) {
  const cover = action(state, "cover", async () => {
    await change("PATCH", `v1/classes/${material.id}`, { cover: id });
    return "It is the cover, which the search key may see.";
  });
  const erase = action(state, "delete", async () => {
    const last = material.sample_count === 1;
    const text = `It will be gone for good, with its originals. ${last ? lastOf(material) : ""}`;
    if (!(await ask(`Delete this ${kind === "set" ? "set" : "picture"} of ${material.label}?`, text, "Delete"))) return;
    await change("DELETE", path);
    if (route.state === state) go(last ? "#/catalogue" : `#/materials/${material.id}`, { replace: true });
  });
  return [
    h(".row",
      material.cover !== id && cover.button("Make it the cover"),
      erase.button("Delete…", { class: "danger" })),
    cover.outcome,
    erase.outcome,
  ];
}

function editing(state, record, path) {
  const sample = record.value;
  return h(".card.stack.snug",
    fold("Its own tags and details", state, () => detailsForm(state, record, path, {})),
    originals(state, sample, path),
    loaded(read(`v1/classes/${sample.class_id}`), (material) =>
      h(".stack.snug", moving(state, record, path, material), buttons(state, sample, path, material))));
}

export function sampleScreen({ id, state }) {
  const path = `v1/samples/${Number(id)}`;
  const record = read(path);
  if (record.error) return unavailable(record, "picture");
  return loaded(record, (sample) => {
    const { label, class_id: classId, images, rig, mm_per_pixel: scale, tags, metadata } = sample;
    const isSet = sample.kind === "set";
    const about = facts({
      Added: new Date(sample.created_at).toLocaleDateString(undefined, { dateStyle: "medium" }),
      Tags: tags.join(", "),
      Rig: rig,
      Scale: scale && `${scale} mm per pixel`,
      ...metadata,
    });
    return [
      h(".stack.tight",
        h("h1", isSet ? `A set of ${images.length} pictures` : images[0].filename),
        h("p.soft", "Of the material ", h("a", { href: `#/materials/${classId}` }, label))),
      h(".split",
        isSet ? relighting(state, sample) : h(".cover", thumbnail(sample, label, "whole")),
        h(".stack",
          isSet && [maps(sample), measures(state, sample), lightsCard(state, record)],
          about,
          editing(state, record, path))),
    ];
  });
}
