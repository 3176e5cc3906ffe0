// Drawing, dragging and editing lights. Tilt runs anticlockwise from the right, and slant from the camera's axis.
import { button, failure, number } from "./controls.js";
import { draggable } from "./drag.js";
import { reveal } from "./router.js";
import { h } from "./view.js";

const SIDES = ["right", "top right", "top", "top left", "left", "bottom left", "bottom", "bottom right"];
const side = (tilt) => SIDES[Math.round(tilt / 45) % 8];
const towards = (tilt) => [Math.cos((tilt * Math.PI) / 180), -Math.sin((tilt * Math.PI) / 180)];

export function inWords({ tilt, period, slant, confidence }) {
  if (tilt == null) return "The picture shows no direction of light.";
  const degrees = Math.round(tilt);
  const where = period === 180
    ? `${side(tilt)} or the ${side(tilt + 180)} (tilt ${degrees}° or ${degrees + 180}°)`
    : `${side(tilt)} (tilt ${degrees}°${slant == null ? "" : `, slant ${Math.round(slant)}°`})`;
  return `${confidence < 0.5 ? "A weak guess: lit" : "Lit"} from the ${where}.`;
}

/** A small lamp that points at the middle, from `out` of the way to the edge of a picture of this size. */
function lamp(tilt, out, { width, height }) {
  const [x, y] = towards(tilt);
  const reach = out / Math.max(Math.abs(x) / width, Math.abs(y) / height);
  const at = (share) => `calc(50% + ${share.toFixed(3)} * (50% - var(--lamp-size) / 2))`;
  const style = `left: ${at((reach * x) / width)}; top: ${at((reach * y) / height)}; rotate: ${-tilt}deg`;
  return h("svg.lamp", { viewBox: "-10 -10 20 20", style, "aria-hidden": "true" },
    h("path.arrow", { d: "M0 0H-9M-6-3-9 0l3 3" }), h("circle.sun", { cx: 5, r: 4 }));
}

/** At the picture's edge, where they hide nothing. There are two when the light may be at either end. */
export function lamps({ tilt, period }, size) {
  return tilt != null && (period === 180 ? [tilt, tilt + 180] : [tilt]).map((each) => lamp(each, 1, size));
}

export function angleFields(light, changed) {
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault(); // more angles are to come
  const props = { required: true, changed, onkeydown };
  return h(".row.pair", number("Tilt °", light, "tilt", props), number("Slant °", light, "slant", props));
}

/** A picture on which `light` is dragged: round it for the tilt and, `withSlant`, outwards for the slant. */
export function dial(picture, size, light, changed, withSlant = false) {
  const { width, height } = size ?? { width: 1, height: 1 };
  const move = ([x, y]) => {
    light.tilt = Math.round((Math.atan2((0.5 - y) * height, (x - 0.5) * width) * 180) / Math.PI + 360) % 360;
    if (withSlant) light.slant = Math.round(Math.min(85, 180 * Math.max(Math.abs(x - 0.5), Math.abs(y - 0.5))));
    changed?.();
  };
  const out = withSlant ? Math.min(1, light.slant / 90) : 1;
  const drag = draggable(move);
  // A finger must start on the lamp, so that scrolling past changes nothing.
  const onpointerdown = (event) => {
    if (event.pointerType !== "touch" || event.target.closest(".lamp")) drag.onpointerdown(event);
  };
  return h(".stage.dial", { ...drag, onpointerdown }, picture, lamp(Number(light.tilt) || 0, out, { width, height }));
}

/** Numbered lamps as the camera sees them: overhead in the middle, the horizon at the rim. */
export function dome(lights) {
  const dot = ({ tilt, slant }, n) => {
    const [x, y] = towards(tilt).map((along) => (along * 44 * slant) / 90 || 0);
    return h("g", h("circle.sun", { cx: x, cy: y, r: lights.length > 16 ? 3.5 : 5.5 }), h("text", { x, y }, n + 1));
  };
  return h("svg.dome", { viewBox: "-50 -50 100 100", role: "img", "aria-label": "The lamps, seen from the camera" },
    [44, 22].map((r) => h("circle.ring", { r })), h("path.ring", { d: "M-44 0H44M0-44V44" }), lights.map(dot));
}

/** False while an angle is blank or half typed. */
export function isComplete({ tilt, slant }) {
  return [tilt, slant].every((angle) => angle !== "" && Number.isFinite(Number(angle)));
}

export function angles(lights) {
  return { tilts: lights.map(({ tilt }) => Number(tilt)), slants: lights.map(({ slant }) => Number(slant)) };
}

/** An error; if it is a wrong order of `lights`, with a button that puts them right and calls `applied`. */
export function lightsFailure(error, lights, applied) {
  const found = error.message.match(/tilts=([-\d.,]+) and slants=([-\d.,]+)/);
  if (!found) return failure(error);
  const [tilts, slants] = found.slice(1).map((list) => list.split(",").map(Number));
  const apply = () => {
    lights.forEach((light, n) => Object.assign(light, { tilt: tilts[n], slant: slants[n] }));
    applied();
  };
  const fits = tilts.length === lights.length;
  return h(".notice.error", { mounted: reveal },
    h("p", { role: "alert" }, "These lights do not fit these pictures: the order is wrong, or an axis is mirrored. ",
      fits ? "Another order does fit." : "Remove the pictures that have no light, and try again."),
    fits && button("Use the suggested order", apply));
}
