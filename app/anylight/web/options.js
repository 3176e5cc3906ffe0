// A search's options. They are in its address, and any that is not the default shows under the headline.
import { checkbox, fold, form, input, select } from "./controls.js";
import { chip, filterChips, filterForm, filtersOf } from "./filters.js";
import { rigSelect } from "./rigs.js";
import { reveal, route, setParams } from "./router.js";
import { h } from "./view.js";

const FROM_A_PAPER = "A published method, for comparison. It is less often right, and ignores colour.";
const METHODS = {
  "": ["Default", "For any photograph: any light, distance and rotation, with or without colour."],
  reciprocal: ["Reciprocal filtering", `${FROM_A_PAPER} The surface must be the same way up as in the catalogue.`],
  cooccurrence: ["Co-occurrence", `${FROM_A_PAPER} It is made for catalogues of photometric sets.`],
};

/** As the service's fields. */
export function optionsOf(params) {
  const texts = ["method", "colour", "rig", "encoding", "crop"].map((name) => [name, params.get(name) ?? ""]);
  return { ...filtersOf(params), ...Object.fromEntries(texts) };
}

export function setOptions(changes) {
  setParams({ ...optionsOf(route.params), ...changes });
  reveal(document.querySelector(".headline"));
}

export function optionChips(options) {
  const { method, colour, rig, encoding, crop } = options;
  const texts = {
    crop: crop && "cropped",
    method: method && `method: ${METHODS[method]?.[0] ?? method}`,
    colour: colour && "colour ignored",
    rig: rig && `rig: ${rig}`,
    encoding: encoding && "linear camera",
  };
  return h(".chips", filterChips(options, setOptions),
    Object.entries(texts).map(([name, text]) => text && chip(text, () => setOptions({ [name]: "" }))));
}

function moreOptions(state, { method, colour, rig, encoding, crop }) {
  const methods = Object.entries(METHODS).map(([name, [title]]) => [name, title]);
  const cropTyped = () => {
    setOptions({ crop: state.crop ?? crop });
    state.crop = null;
  };
  return [
    h(".row",
      !method && checkbox("Use colour", !colour, (on) => setOptions({ colour: on ? "" : "false" })),
      checkbox("The camera is linear", Boolean(encoding), (on) => setOptions({ encoding: on ? "linear" : "" }))),
    h(".stack.tight",
      select("Method", method, methods, (name) => setOptions({ method: name, colour: "" })),
      h("small", METHODS[method]?.[1])),
    rigSelect(rig, (name) => setOptions({ rig: name })),
    form(".row", cropTyped,
      input("Crop, in pixels", state, "crop", { fallback: crop, placeholder: "left,top,width,height" }),
      h("button", "Crop")),
  ];
}

export function optionsCard(state, options) {
  return h(".card.stack.snug.last",
    filterForm(state, options, setOptions),
    fold("More options", state, () => moreOptions(state, options)));
}
