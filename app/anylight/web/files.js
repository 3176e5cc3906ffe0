// Ways to hand files to the page.
import { SUFFIXES, pathOf } from "./folders.js";
import { h, redraw } from "./view.js";

const inOrder = (files) => [...files].sort((a, b) => pathOf(a).localeCompare(pathOf(b), "en", { numeric: true }));

export function picker(title, take, { primary, ...props } = {}) {
  const onchange = ({ target }) => {
    if (target.files.length) take(inOrder(target.files));
    target.value = "";
  };
  const accept = ["image/*", ...SUFFIXES].join();
  return h("label.button", { class: primary && "primary" }, title,
    h("input", { type: "file", accept, onchange, ...props }));
}

async function filesIn(entry) {
  const droppedPath = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [Object.assign(await new Promise((...then) => entry.file(...then)), { droppedPath })];
    const [reader, found] = [entry.createReader(), []];
    for (;;) {
      const batch = await new Promise((...then) => reader.readEntries(...then));
      if (!batch.length) return found.flat(2);
      found.push(await Promise.all(batch.map(filesIn)));
    }
  } catch {
    return [{ name: entry.name, droppedPath, unreadable: true }];
  }
}

/** Give `take` all that was dropped, with the files inside folders. */
export async function takeDrop(event, take) {
  event.preventDefault();
  event.stopPropagation();
  const { items, files } = event.dataTransfer;
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  take(inOrder(entries.length ? (await Promise.all(entries.map(filesIn))).flat() : files));
  redraw();
}
