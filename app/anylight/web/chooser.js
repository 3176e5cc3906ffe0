// Choosing one material out of a catalogue of any size.
import { read } from "./api.js";
import { input, loaded } from "./controls.js";
import { thumbnail } from "./pictures.js";
import { h, redraw } from "./view.js";

const [SHOWN, PAUSE_MS] = [6, 250];

/** Sets `state.chosen` to `{ id, label }`, where a new material has no id. `offered` shows until a search. */
export function chooser(title, state, { except, allowNew = false, offered = [] } = {}) {
  const changed = (text) => {
    state.chosen = null;
    clearTimeout(state.timer);
    state.timer = setTimeout(() => {
      Object.assign(state, { text: text.trim(), chosen: null });
      redraw();
    }, PAUSE_MS);
  };
  const option = ({ id, label, key }, picture) => {
    const checked = Boolean(state.chosen) && state.chosen.id === id;
    const onchange = () => (state.chosen = { id, label });
    return h("label.option", { key: id ?? "new" },
      h("input", { type: "radio", name: title, checked, onchange }),
      picture, h("span", id ? label : `A new material, “${label}”`, key && h("small", key)));
  };
  const options = (materials) => {
    const shown = materials.filter(({ id }) => id !== except).slice(0, SHOWN);
    const isNew = allowNew && state.text && !materials.some(({ label }) => label === state.text);
    return h(".options",
      shown.map((material) => option(material, thumbnail(material))),
      isNew && option({ label: state.text }),
      state.text && !isNew && !shown.length && h("p.soft", "No other material has that name or key."));
  };
  const found = state.text && read("v1/classes", { text: state.text, limit: 50 });
  const exact = ({ label, key }) => [label, key].some((text) => text?.toLowerCase() === state.text.toLowerCase());
  return h(".stack.snug",
    input(title, state, "typed", { type: "search", placeholder: "Its name or key", changed }),
    found ? loaded(found, ({ items }) => options(items.toSorted((a, b) => exact(b) - exact(a)))) : options(offered));
}

export function chosen(state) {
  if (!state.chosen) throw new Error("Choose a material from the list first.");
  return state.chosen;
}

/** The fields that send a picture to the chosen material. */
export const destination = ({ id, label }) => (id ? { class_id: id } : { label });
