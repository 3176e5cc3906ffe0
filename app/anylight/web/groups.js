// Proposals to merge materials that seem to be one.
import { change, get } from "./api.js";
import { action, button, form, input, notice, select } from "./controls.js";
import { thumbnail } from "./pictures.js";
import { h } from "./view.js";
import { plural } from "./words.js";

const AT_ONCE = 10;
const SEARCHES = {
  usual: ["One material", {}],
  strict: ["One material: only the surest", { strictness: 0.8 }],
  loose: ["One material: doubtful ones too", { strictness: 0.2 }],
  copies: ["Copies of one picture", { duplicates: true }],
};
// As cameras and phones name their files: IMG_0101, DSC01234, 20270102_1200.
const FROM_A_CAMERA = /^(_?[A-Z]{1,5}|img|image|photo|pxl|scan|screenshot)?[-_ ]?\d{3,}/;

/** The material whose name was most likely given by a person. */
function bestNamed(materials) {
  const merit = ({ key, label, merges, sample_count: pictures }) =>
    8 * Boolean(key) + 4 * !FROM_A_CAMERA.test(label) + 2 * Boolean(merges) + (1 - 1 / pictures);
  return materials.toSorted((a, b) => merit(b) - merit(a) || a.id - b.id)[0];
}

function proposal(group) {
  const ticked = group.classes.filter((material) => !material.unticked);
  const suggested = bestNamed(ticked.length ? ticked : group.classes);
  const merge = action(group, "merge", async () => {
    if (ticked.length < 2) throw new Error("Tick two or more to merge.");
    const label = (group.name ?? suggested.label).trim();
    const { id } = ticked.find((material) => material.label === label) ?? suggested;
    group.merged = await change("POST", `v1/classes/${id}/merge`, { class_ids: ticked.map((each) => each.id), label });
  });
  const undo = action(group, "undo", async () => {
    await change("POST", `v1/classes/${group.merged.id}/unmerge`);
    group.merged = null;
  });
  if (group.merged) {
    const { id, label, sample_count: pictures } = group.merged;
    const link = h("a", { href: `#/materials/${id}` }, label);
    return h(".card.stack.snug",
      h(".row.spread",
        h("p.done", { role: "status" }, `Merged: ${plural(pictures, "picture")} in `, link, "."), undo.button("Undo")),
      undo.outcome);
  }
  const tile = (material) => {
    const onchange = ({ target }) => (material.unticked = !target.checked);
    return h(".stack.tight",
      h("label.tile", thumbnail(material),
        h("b", h("input", { type: "checkbox", checked: !material.unticked, onchange }), material.label)),
      h("small", h("a", { href: `#/materials/${material.id}` }, plural(material.sample_count, "picture"))));
  };
  return form(".card.stack", merge.start,
    h(".grid", group.classes.map(tile)),
    h(".row",
      input("Name of the merged material", group, "name", { fallback: suggested.label, required: true }),
      merge.submit("Merge the ticked")),
    merge.outcome);
}

export function groupsScreen({ state }) {
  const { groups, shown, search = "usual" } = state;
  const find = action(state, "find", async () => {
    Object.assign(state, { groups: await get("v1/groups", SEARCHES[search][1]), shown: AT_ONCE });
  });
  const searches = Object.entries(SEARCHES).map(([name, [title]]) => [name, title]);
  return h(".stack",
    h("h1", "Sort a pile of pictures"),
    h("p.soft", "anylight proposes which materials are really one. Nothing changes until you merge them."),
    form(".row.short", find.start,
      select("Look for", search, searches, (to) => (state.search = to)), find.submit("Find groups")),
    find.outcome,
    find.task.busy ? h("p.soft", "Looking for alike pictures. A large catalogue takes minutes…") : groups && [
      groups.length
        ? h("p", `${plural(groups.length, "proposal")}. Untick what does not belong.`)
        : notice("No two materials look like one."),
      groups.slice(0, shown).map(proposal),
      groups.length > shown && button("Show more", () => (state.shown += AT_ONCE)),
    ]);
}
