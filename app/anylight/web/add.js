// Adding. Chosen files wait here, to be named and looked over, until they are sent to the queue.
import { button, cross, failure, figure, fold, form, input, list, select } from "./controls.js";
import { picker } from "./files.js";
import { folderOf, isLightFile, pathOf, sorted } from "./folders.js";
import { image, own } from "./pictures.js";
import { enqueue, pictureJob, queueCard } from "./queue.js";
import { rigSelect } from "./rigs.js";
import { addSet, draftSets, setCards } from "./set.js";
import { h } from "./view.js";
import { count, plural } from "./words.js";

const MOST_SHOWN = 8;
const NAMING = [["file", "Each file is its own material"], ["folder", "Each folder is one material"]];
const batch = { pictures: [], skipped: [], name: "", tags: "", naming: "file", rig: "", nothing: false };

export const hasDrafts = () => batch.pictures.length > 0 || draftSets().length > 0;

/** A typed name serves once, so that it cannot stick to the next thing. */
function takeName() {
  const name = batch.name.trim();
  batch.name = "";
  return name;
}

export function takeFiles(files) {
  const { pictures, sets, skipped } = sorted(files);
  const alone = sets.length === 1 && !pictures.length && !batch.pictures.length;
  for (const set of sets) addSet({ ...set, name: (alone && takeName()) || set.name });
  const signature = (file) => [pathOf(file), file.size, file.lastModified].join();
  batch.pictures = [...new Map(batch.pictures.concat(pictures).map((file) => [signature(file), file])).values()];
  Object.assign(batch, { skipped, nothing: !pictures.length && !sets.length });
}

function takeSet(files) {
  const pictures = files.filter((file) => !isLightFile(file));
  addSet({ name: takeName() || folderOf(files[0]), pictures, lightFiles: files.filter(isLightFile), rig: batch.rig });
}

function send() {
  if (!batch.pictures.length) return;
  const [name, { tags, rig, naming }] = [takeName(), batch];
  const labelOf = (file) => name || (naming === "folder" ? folderOf(file) : "");
  enqueue(batch.pictures.splice(0).map((file) => pictureJob(file, { label: labelOf(file), tags, rig })));
}

function waitingPictures() {
  const { pictures } = batch;
  const each = (file, n) => figure(
    h(".stage", image(own(file)), cross(`Remove ${file.name}`, () => pictures.splice(n, 1))), file.name);
  return h(".grid.small",
    pictures.slice(0, MOST_SHOWN).map(each),
    pictures.length > MOST_SHOWN && h("span.square.blank", `and ${count(pictures.length - MOST_SHOWN)} more`));
}

function skippedFiles(state) {
  const { skipped } = batch;
  const body = () => list("Skipped files", skipped, ({ path, why }) => h("li", `${path}: ${why}`));
  return skipped.length > 0 && fold(`${plural(skipped.length, "file")} skipped`, state, body);
}

function picturesCard(state) {
  const { pictures, name, naming, rig } = batch;
  const unnamed = naming === "folder" && pictures.some(folderOf) ? "As the folder" : "As the file";
  return form(".card.stack", send,
    h(".drop.stack", { class: hasDrafts() && "low" },
      h("p.soft", "Drop pictures or folders anywhere here. One photograph of each material is enough."),
      h(".row",
        picker("Choose pictures", takeFiles, { multiple: true, accept: null, primary: !hasDrafts() }),
        picker("Choose a folder", takeFiles, { webkitdirectory: true, accept: null }),
        picker("Take a photo", takeFiles, { capture: "environment", accept: "image/*" }))),
    batch.nothing && failure({ message: "No pictures were found there. Choose picture files, or a folder of them." }),
    pictures.length > 0 && waitingPictures(),
    skippedFiles(state),
    h(".row",
      input(pictures.length > 1 ? "One name for all" : "Name", batch, "name", { placeholder: unnamed }),
      !name.trim() && pictures.some(folderOf) && select("Materials", naming, NAMING, (to) => (batch.naming = to)),
      input("Tags", batch, "tags", { placeholder: "linen, matt", autocapitalize: "off" }),
      rigSelect(rig, (to) => (batch.rig = to))),
    pictures.length > 0 && h(".row",
      h("button.primary", `Add ${plural(pictures.length, "picture")}`),
      pictures.length >= 3 && button("These are one set", () => takeSet(pictures.splice(0))),
      button("Discard", () => pictures.splice(0))));
}

export function addScreen({ state }) {
  return h(".stack",
    h("h1", "Add materials"),
    queueCard(),
    picturesCard(state),
    setCards(batch),
    h("section.card.stack.snug",
      h("h2", "A photometric set"),
      h("p.soft", "Three or more photographs from a fixed camera, each under another lamp, give the surface's relief. ",
        "A folder with an .lp light file is taken for a set."),
      h(".row", picker("Choose a set's pictures", takeSet, { multiple: true, accept: null }))));
}
