// The query's picture, with what was found drawn on it. A drag crops it.
import { button, cross, figure, notice } from "./controls.js";
import { draggable } from "./drag.js";
import { picker } from "./files.js";
import { inWords, lamps } from "./light.js";
import { setOptions } from "./options.js";
import { image, own } from "./pictures.js";
import { searchWith } from "./queries.js";
import { h } from "./view.js";

const SMALLEST = 32; // pixels: the service takes no less
const MOST_PICTURES = 16; // nor more
const A_TAP = 0.03; // of the picture's side

function outline(name, box, { width, height }, content) {
  const edges = ["left", "top", "width", "height"];
  const style = edges.map((edge, n) => `${edge}: ${(100 * box[n]) / (n % 2 ? height : width)}%`).join("; ");
  return h(`.box${name}`, { style }, content);
}

function cropping(state, { width, height }) {
  const move = ([x, y], [x0, y0]) => {
    const span = (a, b, side) => [Math.min(a, b), Math.max(a, b)].map((at) => Math.round(at * side));
    const [[left, right], [top, bottom]] = [span(x, x0, width), span(y, y0, height)];
    state.box = Math.hypot(x - x0, y - y0) > A_TAP ? [left, top, right - left, bottom - top] : null;
  };
  return draggable(move, (finished) => {
    const box = finished && state.box;
    Object.assign(state, { box: null, tooSmall: box && Math.min(box[2], box[3]) < SMALLEST });
    if (!box || state.tooSmall) return;
    Object.assign(state, { crop: null, enlarged: false });
    setOptions({ crop: box.join() });
  });
}

/** `result` is null while there is none for this crop. Only a single picture is cropped by dragging. */
export function stage(state, files, crop, result) {
  const shown = own(files[0]);
  const size = shown.value;
  if (!size) return h(".stage", image(shown));
  const box = state.box ?? (crop && crop.split(","));
  const props = {
    style: `max-width: ${(62 * size.width) / size.height}vh`,
    ...(files.length === 1 && { class: "cropped", ...cropping(state, size) }),
  };
  const [, , width, height] = result?.region ?? [];
  const whole = width * height > 0.9 * size.width * size.height;
  return h(".stage", props,
    image(shown, "Your picture", "whole"),
    box && outline(".crop", box, size),
    result && !state.box && [
      outline(whole ? ".unseen" : ".used", result.region, size, lamps(result.light, { width, height })),
      result.others.map((other) => outline(".other", other.region, size, h("span", other.label))),
    ]);
}

function several(files, result) {
  const each = (file, n) => {
    const [shown, light] = [own(file), result?.lights[n]];
    return figure(
      h(".stage", image(shown, file.name), light && lamps(light, { width: 1, height: 1 }),
        cross(`Remove ${file.name}`, () => searchWith(files.filter((other) => other !== file)))),
      light ? inWords(light) : file.name);
  };
  return [
    h("p", `${files.length} pictures, searched as one material.`),
    h(".grid.small", files.slice(0, MOST_PICTURES).map(each)),
  ];
}

/** What stands under the picture. */
export function photoNotes(state, files, result) {
  const single = files.length === 1 && own(files[0]).value;
  const enlarge = () => {
    state.enlarged = !state.enlarged;
    scrollTo(0, 0);
  };
  return h(".stack.snug.notes",
    state.tooSmall && notice("That box is too small. Drag a larger one."),
    files.length > 1 && several(files, result),
    single && h(".stack.tight",
      result && h("p", inWords(result.light)),
      h("small", "Drag on the picture to crop. A dashed box is the part used.")),
    h(".row",
      picker("Another picture", searchWith, { multiple: true }),
      single && button(state.enlarged ? "Shrink" : "Enlarge", enlarge, { class: "narrow" }),
      picker("One more of it", (more) => searchWith([...files, ...more]), { multiple: true })));
}
