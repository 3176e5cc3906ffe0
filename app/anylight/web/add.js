// Add photographs one to a sample, or a photometric set.
import { post } from "./api.js";
import { field, figure, fill, form, h, notice, plural, show } from "./dom.js";
import { droppable, pathOf, picker } from "./files.js";
import { dial } from "./light.js";
import { surfaceMaps } from "./sample.js";

const isLightFile = (file) => /\.lp$/i.test(file.name);
const sampleLink = (sample) => h("a", { href: `#/samples/${sample.id}` }, sample.label);

function photographs(takeSet) {
  const naming = h("select", {}, Object.entries({
    own: "Each file is its own material",
    folder: "Name materials after their folders",
    typed: "All show one material",
  }).map(([value, text]) => h("option", { value }, text)));
  const [label, tags] = [h("input"), h("input", { placeholder: "linen, matt" })];
  const labelField = field("Its name", label);
  labelField.hidden = true;
  naming.addEventListener("change", () => (labelField.hidden = naming.value !== "typed"));
  const [status, progress, results] = [h("p", { role: "status" }), h("progress", { hidden: true, "aria-label": "Files done" }), h("ul.results", { tabindex: 0 })];
  const counts = { added: 0, "already there": 0, failed: 0 };
  let total = 0;

  async function send({ file, fields }) {
    const report = (kind, ...text) => {
      counts[kind] += 1;
      results[kind === "failed" ? "prepend" : "append"](h("li", {}, h(`b.${kind.split(" ")[0]}`, {}, kind), ": ", text));
    };
    await post("v1/exemplars", { image: file, ...fields }).then(
      (sample) => report(sample.created ? "added" : "already there", `${file.name} in `, sampleLink(sample), ` ${sample.warnings.join(" ")}`),
      (error) => report("failed", error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`),
    );
    Object.assign(progress, { hidden: false, max: total, value: results.children.length });
    fill(status, `${progress.value} of ${total} done: `, Object.entries(counts).map(([kind, n]) => `${n} ${kind}`).join(", "));
  }

  function take(files) {
    if (files.some(isLightFile)) {
      takeSet(files);
      return fill(status, "These come with an .lp light file, so they are one photometric set. Finish adding it below.");
    }
    if (!files.length) return fill(status, "No pictures were found there. Choose picture files, or a folder of them.");
    if (naming.value === "typed" && !label.value.trim()) return fill(status, "Type the material's name first.");
    const labelOf = (file) => ({ folder: pathOf(file).split("/").at(-2), typed: label.value })[naming.value];
    const queue = files.map((file) => ({ file, fields: { label: labelOf(file), tags: tags.value } })).values();
    total += files.length;
    fill(status, `Adding ${plural(files.length, "file")}…`);
    for (let lane = 0; lane < 3; lane += 1) (async () => { for (const job of queue) await send(job); })();
  }

  return h("section.card.stack", {},
    h("h2", {}, "One photograph of each material"),
    h(".row", {}, field("Materials", naming), labelField, field("Tags", tags)),
    droppable(h(".drop.stack", {}, h("p.soft", {}, "Drop files or a folder here."),
      h(".row", {}, picker("Choose files", take, { multiple: true }, ".primary"), picker("Choose a folder", take, { webkitdirectory: true }))), take),
    status, progress, results);
}

function photometricSet() {
  const [label, tags] = [h("input", { required: true }), h("input")];
  const slant = h("input", { type: "number", min: 1, max: 89, step: "any", value: 45, required: true });
  const linear = h("input", { type: "checkbox" });
  const [details, result] = [h(".stack"), h(".stack", { "aria-live": "polite" })];
  let [shots, lightFile, stated] = [[], null, false];

  function take(files) {
    const pictures = files.filter((file) => !isLightFile(file));
    lightFile = files.find(isLightFile) ?? (pictures.length && shots.length ? null : lightFile);
    if (pictures.length) {
      shots = pictures.map((file, n) => ({ file, light: { tilt: Math.round((360 * n) / pictures.length) } }));
      label.value ||= pathOf(pictures[0]).split("/").at(-2) ?? "";
    }
    const sure = h("input", { type: "checkbox", onchange: () => (stated = sure.checked) });
    const first = shots.length && post("v1/preview", { image: shots[0].file });
    const tiles = shots.slice(0, lightFile ? 4 : undefined).map(({ file, light }, n) => {
      const image = h("img.square", { alt: "" });
      // Shown as the service will read them: all turned like the first, whatever their own tags say.
      first.then((shown) => (n ? post("v1/preview", { image: file, orientation: shown.orientation }) : shown))
        .then((shown) => (image.src = shown.picture), (error) => (image.alt = error.message));
      return figure(lightFile ? image : dial(image, light, () => (stated = sure.checked = true)), file.name);
    });
    stated = sure.checked = shots.length !== 4;
    slant.oninput = () => (stated = sure.checked = true);
    fill(result);
    fill(details,
      h("p", {}, `${plural(shots.length, "picture")}. `, lightFile ? `The lights are in ${lightFile.name}.` : "Drag each lamp to where it stood, or add an .lp file."),
      h(".four", {}, tiles),
      h(".row", {}, field("Material", label), !lightFile && field("Slant °, from the camera axis", slant), field("Tags of the set", tags)),
      h(".row", {},
        h("button.primary", {}, "Add the set"),
        !lightFile && shots.length === 4 && h("label", {}, sure, "The lamps really stood there"),
        h("label", {}, linear, "The camera is linear")));
  }

  const submit = () => show(fill(result), async () => {
    const angles = stated && { tilts: shots.map(({ light }) => light.tilt), slants: slant.value };
    const sample = await post("v1/photometric-sets", {
      images: shots.map(({ file }) => file), label: label.value, tags: tags.value, encoding: linear.checked ? "linear" : "srgb",
      ...(lightFile ? { lights: lightFile } : angles),
    });
    return [h("p", {}, sample.created ? "Added to " : "Already in ", sampleLink(sample), "."), sample.warnings.map(notice), surfaceMaps(sample)];
  }, "Recovering the surface…");

  const card = form(".card.stack", submit,
    h("h2", {}, "A photometric set"),
    h("p.soft", {}, "Three or more photographs from a fixed camera, each under another lamp. They give the surface's relief, and the full direction of a query's light."),
    h(".row", {}, picker("Choose the set's pictures", take, { multiple: true, accept: null }), picker("Choose an .lp file", take, { accept: ".lp" })),
    details, result);
  return [droppable(card, take), take];
}

export async function addPage() {
  const [setCard, takeSet] = photometricSet();
  return h(".stack", {}, h("h1", {}, "Add materials"), photographs(takeSet), setCard);
}
