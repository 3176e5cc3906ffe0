// One sample: look at it, relight it, edit it, delete it.
import { download, get, load, picture, remove, write } from "./api.js";
import { ask, failure, field, figure, fill, form, h, notice, show } from "./dom.js";
import { dial } from "./light.js";
import { matchTile } from "./search.js";

export function surfaceMaps({ id, fit }) {
  const percent = (share) => `${(100 * share).toFixed(0)}%`;
  const maps = { normals: "Normals", albedo: "Albedo", height: "Height" };
  return h(".stack.tight", {},
    h(".three", {}, Object.entries(maps).map(([name, title]) => figure(picture(id, `${name}?size=512`, title), title))),
    h("small", {}, `Fit: ${percent(fit.reliable)} of the pixels are reliable, and the slopes are ${percent(fit.integrability)} integrable`,
      fit.residual == null ? "." : `. The model misses the photographs by ${(100 * fit.residual).toFixed(1)}%.`));
}

function relighting({ id }, status) {
  const [image, light] = [h("img", { alt: "The surface under the chosen light", width: 512, height: 512, style: "height: auto" }), { tilt: 135, slant: 55 }];
  let [busy, stale] = [false, false];
  async function refresh() { // one request at a time, always ending on the newest light
    stale = true;
    if (busy) return;
    for (busy = true; stale; ) {
      stale = false;
      await load(image, `v1/samples/${id}/relight?${new URLSearchParams({ ...light, size: 512 })}`).catch((error) => fill(status, failure(error)));
    }
    busy = false;
  }
  return h(".stack.tight", {}, dial(image, light, refresh, true), h("small", {}, "Drag the lamp to relight the surface."));
}

export async function samplePage(_, id) {
  let sample = await get(`v1/samples/${id}`);
  const [title, status, similar] = [h("h1", {}, sample.label), h(".stack", { role: "status" }), h(".stack")];
  const editor = (name, value, action, save, done) => {
    const input = h("input", { value });
    const submit = () => show(status, async () => {
      await save(input.value);
      sample = await get(`v1/samples/${id}`);
      fill(title, sample.label);
      return notice(done);
    });
    return form(".row", submit, field(name, input), h("button", {}, action));
  };
  const edit = (changes) => write("PATCH", `v1/samples/${id}`, changes);

  async function erase() {
    const warning = h("p", {}, `${sample.images[0].filename} in ${sample.label} will be gone for good, with its originals.`);
    if (await ask("Delete this sample?", warning, "Delete")) {
      show(status, () => remove(`v1/samples/${id}`).then(() => location.replace("#/catalogue")));
    }
  }
  const findSimilar = () => show(similar, async () => {
    const matches = await get(`v1/samples/${id}/similar`, { top_k: 6 });
    return [h("h2", {}, "Similar materials"), matches.length ? h(".grid", {}, matches.map((match) => matchTile(match))) : notice("There is no other material yet.")];
  });
  const originals = sample.images.map(({ filename }, n) => h("button", {
    onclick: () => download(`v1/samples/${id}/images/${n}`, filename).catch((error) => fill(status, failure(error))),
  }, filename));

  return h(".stack", {},
    h(".split.even", {},
      sample.fit ? relighting(sample, status) : picture(id, "thumbnail", sample.label),
      h(".stack", {},
        h(".stack.tight", {}, title, h("a", { href: `#/catalogue?class_id=${sample.class_id}` }, "All samples of this material")),
        sample.fit && surfaceMaps(sample),
        Object.entries(sample.metadata).map(([key, value]) => h("p", {}, h("b", {}, `${key}: `), typeof value === "string" ? value : JSON.stringify(value))),
        h(".card.stack", {},
          editor("Name of the material", sample.label, "Rename", (label) => write("PATCH", `v1/classes/${sample.class_id}`, { label }), "Renamed."),
          editor("Tags", sample.tags.join(", "), "Save tags", (tags) => edit({ tags: [tags] }), "Tags saved."),
          editor("Move this sample to the material", "", "Move", (label) => edit({ label }), "Moved.")),
        status,
        h("details", {}, h("summary", {}, "Download the originals"), h(".row", {}, originals)),
        h(".row", {}, h("button.primary", { onclick: findSimilar }, "Find similar"), h("button.danger", { onclick: erase }, "Delete…")))),
    similar);
}
