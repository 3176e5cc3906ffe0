// "This is actually…": the query joins the right material, so that the next search finds it.
import { catalogue, change, post } from "./api.js";
import { chooser, chosen, destination } from "./chooser.js";
import { action, form } from "./controls.js";
import { h } from "./view.js";

export function teach(screen, files, { crop, rig, encoding }, { region, matches }) {
  const state = ((screen.lessons ??= {})[crop] ??= {}); // another crop may show another material
  const choice = (state.choice ??= {});
  const add = action(state, "teach", async () => {
    // Only the part that was searched, or the table under a swatch would be learnt too.
    const fields = { image: files[0], crop: crop || region.join(), rig, encoding };
    state.taught = await post("v1/exemplars", { ...fields, ...destination(chosen(choice)) });
    catalogue.changes += 1;
  });
  const undo = action(state, "undo", async () => {
    await change("DELETE", `v1/samples/${state.taught.id}`);
    Object.assign(state, { taught: null, choice: {} });
  });
  if (state.taught) {
    const { created, class_id: id, label } = state.taught;
    const link = h("a", { href: `#/materials/${id}` }, label);
    return [
      h(".row",
        h("p.done", { role: "status" }, created ? "Added to " : "Already in ", link, "."),
        created && undo.button("Undo")),
      undo.outcome,
    ];
  }
  const offered = matches.map((match) => ({ ...match, id: match.class_id }));
  const picture = files.length > 1 ? "first picture" : "picture";
  return form(".stack.snug", add.start,
    chooser("The right material", choice, { allowNew: true, offered }),
    h("small", `The part of your ${picture} that was used is added to it, so that the next search finds it.`),
    h(".row", add.submit("Add the picture to it")),
    add.outcome);
}
