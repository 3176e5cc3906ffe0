// Rigs: a camera and its lamps, described once and then named with a set or a search.
import { access, catalogue, change, post, read } from "./api.js";
import { action, button, cross, facts, form, input, loaded, number, select } from "./controls.js";
import { ask } from "./dialog.js";
import { picker } from "./files.js";
import { angleFields, angles, dome } from "./light.js";
import { h } from "./view.js";
import { plural } from "./words.js";

const ENCODINGS = { srgb: "sRGB, as most cameras", linear: "Linear, as in machine vision" };
const pathOf = (name) => `v1/rigs/${encodeURIComponent(name)}`;
const lightsOf = ({ tilts, slants }) => tilts.map((tilt, n) => ({ tilt, slant: slants[n] }));

export function rigSelect(value, choose) {
  const rigs = (access.role === "full" && read("v1/rigs").value) || [];
  return rigs.length > 0 && select("Rig", value, [["", "None"], ...rigs.map(({ name }) => [name, name])], choose);
}

/** Edits a draft's `encoding` and `mm_per_pixel`. What is `stored` can be changed, but not taken away. */
export function cameraFields(draft, stored = {}) {
  const encodings = [...(stored.encoding ? [] : [["", "Tell from the pictures"]]), ...Object.entries(ENCODINGS)];
  const scale = { placeholder: "Unknown", required: Boolean(stored.mm_per_pixel) };
  return h(".row",
    select("Camera", draft.encoding ?? stored.encoding ?? "", encodings, (to) => (draft.encoding = to)),
    number("Millimetres per pixel", draft, "mm_per_pixel", { ...scale, fallback: stored.mm_per_pixel ?? "" }));
}

export function cameraChanges({ encoding, mm_per_pixel: scale }) {
  return { encoding: encoding || null, mm_per_pixel: scale ? Number(scale) : null };
}

function lampFields({ lights }) {
  const lamp = (light, n) => h(".row.lamp-row", { role: "group", "aria-label": `Lamp ${n + 1}` },
    h("b", n + 1), angleFields(light), cross(`Remove lamp ${n + 1}`, () => lights.splice(n, 1)));
  return h(".lights", dome(lights),
    h(".stack.snug", lights.map(lamp),
      h(".row", button("Add a lamp", () => lights.push({ tilt: 0, slant: lights.at(-1)?.slant ?? 45 })))));
}

function rigFiles(draft) {
  const { lightFile, cards } = draft;
  return [
    lightFile && h(".row.name", h("p", "The lights are in ", h("b", lightFile.name), "."),
      cross(`Remove ${lightFile.name}`, () => (draft.lightFile = null))),
    cards && h(".row.name", h("p", `Blank cards: ${cards.map(({ name }) => name).join(", ")}`),
      cross("Remove the blank cards", () => (draft.cards = null))),
    h(".row",
      picker("Choose a light file", ([file]) => (draft.lightFile = file), { accept: ".lp,.lps" }),
      picker("Choose blank cards", (files) => (draft.cards = files), { multiple: true })),
    h("small", "A picture of a blank, matt card under each lamp, in order, removes the lamps' falloff and the dust."),
  ];
}

function rigForm(state, rigs) {
  const { draft } = state;
  const save = action(draft, "save", async () => {
    const { stored, name, lights, lightFile, cards } = draft;
    if (stored) await change("PATCH", pathOf(stored.name), { ...angles(lights), ...cameraChanges(draft) });
    else {
      const taken = rigs.some((rig) => rig.name === name.trim());
      if (taken && !(await ask(`Replace ${name}?`, "There is a rig of this name already.", "Replace"))) return;
      const given = lightFile ? { lights: lightFile } : angles(lights);
      await post("v1/rigs", { name, cards, ...given, ...cameraChanges(draft) });
      catalogue.changes += 1;
    }
    state.draft = null;
  });
  return form(".card.stack", save.start,
    h("h2", draft.stored?.name ?? "A new rig"),
    !draft.stored && h(".row", input("Name of the rig", draft, "name", { required: true })),
    !draft.lightFile && lampFields(draft),
    !draft.stored && rigFiles(draft),
    cameraFields(draft, draft.stored),
    save.outcome,
    h(".row", save.submit("Save the rig"), button("Cancel", () => (state.draft = null))));
}

function rigCard(state, rig) {
  const { name, encoding, mm_per_pixel: scale, cards } = rig;
  const lights = lightsOf(rig);
  const erase = action(state, `delete ${name}`, async () => {
    const text = "Pictures that were taken with it keep their lights and scale.";
    if (await ask(`Delete the rig ${name}?`, text, "Delete")) await change("DELETE", pathOf(name));
  });
  return h("section.card.lights", { key: name }, dome(lights),
    h(".stack.snug",
      h("h2", name),
      facts({
        Lamps: lights.length,
        Camera: ENCODINGS[encoding],
        Scale: scale && `${scale} mm per pixel`,
        Calibration: cards.length ? plural(cards.length, "blank card") : null,
      }),
      h(".row",
        button("Edit", () => (state.draft = { stored: rig, lights })),
        erase.button("Delete…", { class: "danger" })),
      erase.outcome));
}

export function rigsScreen({ state }) {
  const start = () => (state.draft = { lights: [0, 90, 180, 270].map((tilt) => ({ tilt, slant: 45 })) });
  return h(".stack",
    h("h1", "Rigs"),
    h("p.soft", "Describe a camera and its lamps once. Then name the rig when you add a set, or search."),
    loaded(read("v1/rigs"), (rigs) => (state.draft ? rigForm(state, rigs) : [
      h(".row", button("New rig", start, { class: "primary" })),
      rigs.map((rig) => rigCard(state, rig)),
    ])));
}
