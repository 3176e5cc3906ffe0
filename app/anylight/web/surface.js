// What a photometric set shows: its surface relit, its maps, and its fit and roughness.
import { get, getBlob } from "./api.js";
import { facts, failure, figure, fold, form, loaded, number } from "./controls.js";
import { angleFields, dial, isComplete } from "./light.js";
import { decoded, image, stored } from "./pictures.js";
import { resource, run } from "./tasks.js";
import { h } from "./view.js";
import { percent } from "./words.js";

const SMALL = 512; // pixels along the long side
export const MAPS = { normals: "Normals", albedo: "Albedo", height: "Height" };

/** Changes whenever the surface does. */
const versionOf = ({ images, encoding, mm_per_pixel: scale }) => JSON.stringify([images, encoding, scale]);

export function mapOf(sample, name, size) {
  return stored(`v1/samples/${sample.id}/${name}`, { size }, versionOf(sample));
}

export function relighting(state, sample) {
  const [light, task] = [(state.light ??= { tilt: 135, slant: 55 }), (state.relit ??= {})];
  const wanted = [light.tilt, light.slant, versionOf(sample)].join();
  // One request at a time, always ending on the newest light.
  if (!task.busy && task.wanted !== wanted && isComplete(light)) {
    task.wanted = wanted;
    run(task, async () => {
      const shown = await decoded(await getBlob(`v1/samples/${sample.id}/relight`, { ...light, size: SMALL }));
      if (task.value) URL.revokeObjectURL(task.value.src);
      return shown;
    });
  }
  const { width = 1, height = 1 } = task.value ?? {};
  return h(".stack.snug", { style: `max-width: max(14rem, ${(60 * width) / height}vh)` },
    dial(image(task, "The surface under the chosen light", "whole"), task.value, light, null, true),
    h("small", "Drag the lamp to relight the surface."),
    angleFields(light),
    task.error && failure(task.error, () => (task.wanted = null)));
}

export function maps(sample) {
  const each = ([name, title]) => h("a.tile", { href: `#/maps/${sample.id}/${name}` },
    figure(image(mapOf(sample, name, SMALL), "", "whole"), `${title}: enlarge`));
  return h(".three", Object.entries(MAPS).map(each));
}

function roughness({ unit, cutoff, sa, sq, ssk, sku }) {
  const figures = (value) => Number(value.toPrecision(3));
  const length = (value) => `${figures(value)} ${unit}`;
  return facts({ Sa: length(sa), Sq: length(sq), Ssk: figures(ssk), Sku: figures(sku), "Cut-off": length(cutoff) });
}

export function measures(state, sample) {
  const { id, fit } = sample;
  const load = () => get(`v1/samples/${id}/roughness`, { cutoff: state.cutoff });
  const measured = resource(`roughness ${id} ${state.cutoff}`, load, versionOf(sample));
  const unit = sample.mm_per_pixel ? "mm" : "pixels";
  return h("section.card.stack.snug",
    h("h2", "Fit"),
    facts({
      "Reliable pixels": percent(fit.reliable),
      Integrability: `${fit.integrability.toFixed(2)} (1 is a true surface)`,
      Misfit: fit.residual == null ? null : `${percent(fit.residual, 1)} (under 3% is good)`,
    }),
    h("h2", "Roughness, by ISO 25178"),
    loaded(measured, roughness, "Measuring…"),
    fold("Another cut-off", state, () => form(".row", () => (state.cutoff = state.typedCutoff),
      number(`Cut-off, in ${unit}`, state, "typedCutoff"), h("button", "Measure"))));
}
