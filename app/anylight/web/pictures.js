// Showing stored pictures, which are fetched with the key, and the user's own files.
import { access, getBlob, post } from "./api.js";
import { address } from "./router.js";
import { resource } from "./tasks.js";
import { h } from "./view.js";
import { percent } from "./words.js";

const ids = new WeakMap();
let lastPreview = Promise.resolve();

export function idOf(file) {
  if (!ids.has(file)) ids.set(file, Math.random());
  return ids.get(file);
}

/** `{ src, width, height }` of a picture that the browser can read. */
export async function decoded(blob) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
  await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: reject })).catch(() => {
    URL.revokeObjectURL(image.src);
    throw new Error("This picture could not be shown.");
  });
  return { src: image.src, width: image.naturalWidth, height: image.naturalHeight };
}

export function stored(path, fields, version) {
  return resource(address(path, fields), async () => decoded(await getBlob(path, fields)), version);
}

/** One at a time, so that a large set does not crowd out other calls. */
function previewed(file, orientation) {
  const answer = lastPreview.then(() => post("v1/preview", { image: file, orientation }));
  lastPreview = answer.catch(() => {});
  return answer.then(({ picture, ...rest }) => ({ src: picture, ...rest }));
}

/** A user's file, read by the service if the browser cannot read it. */
export function own(file) {
  return resource(`file ${idOf(file)}`, () => decoded(file).catch(() => previewed(file)));
}

/** A set's picture as the service will read it: turned like the first, whatever its own tag says. */
export function ownInSet(file, first) {
  const leader = resource(`shot ${idOf(first)}`, () => previewed(first));
  if (file === first || leader.busy) return leader;
  const turn = leader.value?.orientation;
  return resource(`shot ${idOf(file)} ${turn}`, () => previewed(file, turn));
}

/** The picture of a task. `shape` is "square", or "whole" for its own proportions. */
export function image({ value, error }, alt = "", shape = "square") {
  if (!value) return h("span.square.blank", error && "No picture");
  return h(`img.${shape}`, { src: value.src, alt, width: value.width, height: value.height, draggable: "false" });
}

export function thumbnail({ thumbnail_url: url }, alt, shape) {
  return image(stored(url.slice(url.lastIndexOf("v1/"))), alt, shape);
}

/** A material or a match. It leads to the material's page, which the search key may not see. */
export function tile(item, ...notes) {
  const parts = [thumbnail(item), h("b", item.label), item.key && h("small", item.key), notes];
  if (access.role !== "full") return h(".tile", parts);
  return h("a.tile", { href: `#/materials/${item.class_id ?? item.id}` }, parts);
}

export const bar = (share, text) => [h("span.bar", { style: `--share: ${percent(share)}` }), h("small", text)];

export function alikeTiles(matches, none) {
  const alike = (match) => tile(match, bar(match.likeness, `${percent(match.likeness)} alike`));
  return matches.length ? h(".grid", matches.map(alike)) : h("p.soft", none);
}
