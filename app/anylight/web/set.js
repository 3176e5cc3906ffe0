// Photometric sets that wait to be added. Each has its own form, and each picture its own light.
import { post, read } from "./api.js";
import { button, checkbox, cross, failure, input, number } from "./controls.js";
import { picker, takeDrop } from "./files.js";
import { isLightFile } from "./folders.js";
import { angleFields, angles, dial, isComplete, lightsFailure } from "./light.js";
import { idOf, image, ownInSet } from "./pictures.js";
import { enqueue, withdraw } from "./queue.js";
import { cameraFields, rigSelect } from "./rigs.js";
import { reveal } from "./router.js";
import { h } from "./view.js";
import { plural } from "./words.js";

const MOST_SHOWN = 8; // of the pictures whose lights are in a file
let sets = [];

export const draftSets = () => (sets = sets.filter((set) => !set.job?.value));
const isSent = (set) => set.job && !set.job.error && !set.job.withdrawn;
const rigOf = (set) => set.rig && read("v1/rigs").value?.find(({ name }) => name === set.rig);

/** Until the user states the lights, they are the rig's, or else evenly spaced. */
function arrange(set) {
  const rig = rigOf(set) || { tilts: [], slants: [] };
  set.shots.forEach((shot, n) => {
    if (set.stated && "tilt" in shot) return;
    shot.tilt = rig.tilts[n] ?? Math.round((360 * n) / set.shots.length);
    shot.slant = rig.slants[n] ?? (set.stated ? (set.shots[0].slant ?? 45) : 45);
  });
}

function extend(set, files) {
  if (files.some(isLightFile)) set.lightFiles = files.filter(isLightFile);
  set.shots.push(...files.filter((file) => !isLightFile(file)).map((file) => ({ file })));
}

export function addSet({ name, pictures, lightFiles, rig = "" }) {
  const set = { name, rig, shots: [], lightFiles, stated: false, shut: draftSets().length > 1 };
  extend(set, pictures);
  sets.push(set);
}

/** Why a set cannot be sent yet, if it cannot. */
function lack({ name, lightFiles, shots }) {
  if (!name.trim()) return "Give the material a name.";
  if (lightFiles.length > 1) return "Remove all the light files but one.";
  return !lightFiles.length && !shots.every(isComplete) && "Give each picture a tilt and a slant.";
}

/** The form is read as it is sent, so that a second try sends what the form then shows. */
async function send(set) {
  if (lack(set)) throw new Error(lack(set));
  const { name: label, shots, lightFiles: [lights], tags, rig, encoding, mm_per_pixel } = set;
  // Given no angles, the service takes the rig's, or assumes the usual four and remembers that it did.
  const implied = lights || (!set.stated && (rigOf(set)?.tilts?.length || shots.length === 4));
  const fields = { images: shots.map(({ file }) => file), label, tags, lights, rig, encoding, mm_per_pixel };
  return post("v1/photometric-sets", { ...fields, ...(!implied && angles(shots)) });
}

function submit(set, tags) {
  if (isSent(set) || (set.lack = lack(set))) return;
  withdraw((job) => job === set.job);
  set.tags ??= tags;
  set.job = { title: `the set ${set.name}`, send: () => send(set) };
  enqueue([set.job]);
}

function discard(set) {
  withdraw((job) => job === set.job);
  sets = sets.filter((other) => other !== set);
}

function shotTile(set, shot, n) {
  const [{ file }, byHand, stated] = [shot, !set.lightFiles.length, () => (set.stated = true)];
  const shown = (byHand || n < MOST_SHOWN) && ownInSet(file, set.shots[0].file);
  return h(".stack.tight", { key: idOf(file), role: "group", "aria-label": file.name },
    h(".row.name", h("small", file.name), cross(`Remove ${file.name}`, () => set.shots.splice(n, 1))),
    byHand ? [dial(image(shown), null, shot, stated), angleFields(shot, stated)] : shown && image(shown),
    shown.error && h("small.failed", shown.error.message));
}

function lightsByHand(set) {
  const slants = [...new Set(set.shots.map(({ slant }) => String(slant)))];
  const common = { slant: slants.length === 1 ? slants[0] : "" };
  const changed = (slant) => {
    for (const shot of set.shots) shot.slant = slant;
    set.stated = true;
  };
  const guessed = set.shots.length === 4 && !rigOf(set)?.tilts?.length;
  return h(".row",
    number("Slant of all lamps °, from the camera axis", common, "slant", { changed }),
    guessed && checkbox("The lamps really stood there", set.stated, (on) => (set.stated = on)));
}

function setForm(set, tags) {
  const { lightFiles, shots } = set;
  const lightFile = (file, n) => h(".row.name",
    h("p", "The lights are in ", h("b", file.name), "."), cross(`Remove ${file.name}`, () => lightFiles.splice(n, 1)));
  const take = (files) => extend(set, files);
  return [
    lightFiles.length ? lightFiles.map(lightFile) : h("p.soft", "Drag each lamp to where it stood."),
    h(".grid.shots", shots.map((shot, n) => shotTile(set, shot, n))),
    h(".row",
      picker("Add pictures", take, { multiple: true }),
      picker("Choose a light file", take, { accept: ".lp,.lps" })),
    !lightFiles.length && lightsByHand(set),
    h(".row",
      input("Name of the material", set, "name"),
      input("Tags of the set", set, "tags", { fallback: tags }),
      rigSelect(set.rig, (rig) => Object.assign(set, { rig, stated: false }))),
    cameraFields(set),
  ];
}

function setCard(set, tags) {
  arrange(set);
  const suggested = () => {
    withdraw((job) => job === set.job);
    Object.assign(set, { lightFiles: [], stated: true, job: null, shut: false });
  };
  // Loose files join this set. A folder is another set, so it is left to the page.
  const ondrop = (event) => {
    const hasFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    if (!hasFolder && !isSent(set)) takeDrop(event, (files) => extend(set, files));
  };
  const title = `${set.name.trim() || "A new set"}: ${plural(set.shots.length, "picture")}`;
  const mounted = (node) => set === sets[0] && reveal(node);
  return h("section.card.stack.set", { key: idOf(set), ondrop, mounted },
    h("h2", title),
    !set.shut && h("fieldset.stack", { disabled: Boolean(isSent(set)) }, setForm(set, tags)),
    set.lack && lack(set) && failure({ message: lack(set) }),
    set.job?.error && lightsFailure(set.job.error, set.shots, suggested),
    isSent(set) ? h("p.soft", { "aria-busy": "true" }, "Recovering the surface…") : h(".row",
      button("Add the set", () => submit(set, tags), { class: "primary" }),
      set.shut && button("Edit", () => (set.shut = false)),
      button("Discard", () => discard(set))));
}

/** A set has the batch's `tags` until it is given its own. */
export function setCards({ tags }) {
  const ready = draftSets().filter((set) => !isSent(set));
  const addAll = () => ready.forEach((set) => submit(set, tags));
  return [
    ready.length > 1 && h(".row", button(`Add all ${ready.length} sets`, addAll, { class: "primary" })),
    sets.map((set) => setCard(set, tags)),
  ];
}
