// A stored set's lights, and correcting them.
import { change } from "./api.js";
import { action, button, form, list, notice } from "./controls.js";
import { angleFields, angles, dome, lightsFailure } from "./light.js";
import { cameraChanges, cameraFields } from "./rigs.js";
import { h } from "./view.js";

function lightsForm(state, record) {
  const [draft, sample] = [state.capture, record.value];
  const save = action(draft, "save", async () => {
    const changes = { ...(draft.moved && angles(draft.lights)), ...cameraChanges(draft) };
    record.value = await change("PATCH", `v1/samples/${sample.id}`, changes);
    state.capture = null;
  });
  const moved = () => (draft.moved = true);
  const suggested = () => {
    moved();
    save.task.error = null;
  };
  const row = (light, n) => h(".stack.tight", { role: "group", "aria-label": light.filename },
    h("small", `${n + 1}. ${light.filename}`), angleFields(light, moved));
  return form(".stack.snug", save.start,
    h(".lights", dome(draft.lights), h(".stack.snug", draft.lights.map(row))),
    cameraFields(draft, sample),
    save.task.error && lightsFailure(save.task.error, draft.lights, suggested),
    h(".row", save.submit("Save the lights"), button("Cancel", () => (state.capture = null))));
}

export function lightsCard(state, record) {
  const { images, lights_assumed: assumed, encoding } = record.value;
  const line = ({ filename, tilt, slant }, n) =>
    h("li", `${n + 1}. ${filename}: tilt\u00a0${Math.round(tilt)}°, slant\u00a0${Math.round(slant)}°`);
  const edit = () => (state.capture = { lights: structuredClone(images), moved: assumed });
  return h("section.card.stack.snug",
    h("h2", "Lights"),
    assumed && notice("These were assumed. Once you save them, searches can tell a light's full direction."),
    state.capture ? lightsForm(state, record) : h(".lights", dome(images),
      h(".stack.snug",
        list("Lights", images, line),
        h("small", `The pictures are read as ${encoding === "linear" ? "linear" : "sRGB"}.`),
        h(".row", button("Correct the lights", edit)))));
}
