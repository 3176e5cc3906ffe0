// Ways to hand files to the page.
import { h } from "./dom.js";

export const PICTURES = "image/*,.heic,.heif,.tif,.tiff,.pgm,.ppm";
export const isPicture = (file) => /\.(jpe?g|jpe|jfif|mpo|png|tiff?|webp|avif|hei[cf]|hif|bmp|gif|p[gpn]m)$/i.test(file.name);
export const pathOf = (file) => file.droppedPath || file.webkitRelativePath || file.name;
const byPath = (a, b) => pathOf(a).localeCompare(pathOf(b), "en", { numeric: true });

/** In name order, without hidden files, nor the sidecars that a folder brings. */
function usable(files) {
  const wanted = (file) => !pathOf(file).includes("/") || isPicture(file) || /\.lp$/i.test(file.name);
  return [...files].filter((file) => wanted(file) && !/(^|\/)(\.|__MACOSX|@eaDir)/.test(pathOf(file))).sort(byPath);
}

export function picker(title, take, attributes = {}, style = "") {
  const onchange = ({ target }) => {
    take(usable(target.files));
    target.value = "";
  };
  return h(`label.button${style}`, {}, title, h("input", { type: "file", accept: PICTURES, onchange, ...attributes }));
}

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [Object.assign(file, { droppedPath: entry.fullPath.slice(1) })];
  }
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
  return found;
}

export function droppable(node, take) {
  node.addEventListener("dragover", (event) => {
    event.preventDefault();
    node.classList.add("over");
  });
  node.addEventListener("dragleave", () => node.classList.remove("over"));
  node.addEventListener("drop", async (event) => {
    event.preventDefault();
    node.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    take(usable(entries.length ? (await Promise.all(entries.map(filesIn))).flat() : event.dataTransfer.files));
  });
  return node;
}
