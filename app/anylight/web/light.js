// Drawing and dragging a light. Tilt runs anticlockwise from the right.
import { fill, h, onDrag } from "./dom.js";

const SIDES = ["right", "top right", "top", "top left", "left", "bottom left", "bottom", "bottom right"];
const side = (tilt) => SIDES[Math.round(tilt / 45) % 8];
export const overlay = () => h("svg", { viewBox: "-50 -50 100 100", "aria-hidden": "true" });

/** A lamp with its ray; two-headed when the light may be at either end. */
export function draw(svg, { tilt, period = 360, slant = null }) {
  if (tilt == null) return fill(svg);
  const out = slant == null ? 40 : 8 + (36 * slant) / 90;
  const ray = period === 180 ? "M-32 0H32M26-5l6 5-6 5M-26-5l-6 5 6 5" : `M${out - 7} 0H0M6-5 0 0l6 5`;
  const suns = (period === 180 ? [40, -40] : [out]).map((cx) => h("circle.sun", { cx, r: 4 }));
  return fill(svg, h("g", { transform: `rotate(${-tilt})` }, h("path.arrow", { d: ray }), suns));
}

export function inWords({ tilt, period, slant, confidence }) {
  if (tilt == null) return "The picture shows no direction of light.";
  const where = period === 180
    ? `${side(tilt)} or the ${side(tilt + 180)} (tilt ${Math.round(tilt)}° or ${Math.round(tilt) + 180}°)`
    : `${side(tilt)} (tilt ${Math.round(tilt)}°${slant == null ? "" : `, slant ${Math.round(slant)}°`})`;
  return `${confidence < 0.5 ? "A weak guess: lit" : "Lit"} from the ${where}.`;
}

/** A picture on which the light is dragged, with number fields for the keyboard. `light` is changed in place. */
export function dial(image, light, changed = () => {}, withSlant = false) {
  const svg = overlay();
  const stage = h(".stage.dragged", {}, image, svg);
  const fields = (withSlant ? ["tilt", "slant"] : ["tilt"]).map((name) => {
    const input = h("input", { type: "number", step: "any", required: true, ...(name === "slant" && { min: 0, max: 89 }) });
    input.addEventListener("input", () => input.checkValidity() && set({ [name]: input.valueAsNumber }, input));
    return { name, input };
  });
  function set(values, typedIn = null) {
    Object.assign(light, values);
    for (const { name, input } of fields) if (input !== typedIn) input.value = light[name];
    draw(svg, light);
    changed();
  }
  onDrag(stage, ([x, y]) => {
    const tilt = Math.round((Math.atan2(0.5 - y, x - 0.5) * 180) / Math.PI + 360) % 360;
    const slant = Math.round(Math.min(85, Math.max(0, ((Math.hypot(x - 0.5, y - 0.5) * 100 - 8) * 90) / 36)));
    set(withSlant ? { tilt, slant } : { tilt });
  });
  set({});
  const titled = ({ name, input }) => h("label.field", {}, h("span", {}, name === "tilt" ? "Tilt °" : "Slant °"), input);
  return h(".stack.tight", {}, stage, h(".row", {}, fields.map(titled)));
}
