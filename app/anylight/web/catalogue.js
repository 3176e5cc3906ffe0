// The catalogue's grid, and proposals to merge its classes.
import { get, picture, write } from "./api.js";
import { field, fill, form, h, notice, plural, show } from "./dom.js";

const PAGE = 42;

function pager(page, pages, link) {
  const step = (to, text) => (to >= 1 && to <= pages ? h("a.button", { href: link({ page: to }) }, text) : h("span"));
  return pages > 1 && h(".row.spread", {}, step(page - 1, "Newer"), h("span.soft", {}, `Page ${page} of ${pages.toLocaleString("en")}`), step(page + 1, "Older"));
}

export async function cataloguePage(parameters) {
  const { page: asked, ...filters } = Object.fromEntries(parameters);
  const page = Math.max(1, Math.floor(Number(asked)) || 1);
  const { items, total } = await get("v1/samples", { ...filters, limit: PAGE, offset: (page - 1) * PAGE });
  const link = (changes) => `#/catalogue?${new URLSearchParams({ ...filters, ...changes })}`;
  const [text, tags] = [h("input", { type: "search", value: filters.text }), h("input", { value: filters.tags })];
  const tile = (sample) => h("a.tile", { href: `#/samples/${sample.id}` },
    picture(sample.id), h("b", {}, sample.label), h("small", {}, [sample.kind === "set" && "set", ...sample.tags].filter(Boolean).join(" · ")));
  const nothing = total || Object.values(filters).some(Boolean)
    ? ["Nothing here. ", h("a", { href: "#/catalogue" }, "Show everything.")]
    : ["The catalogue is empty. ", h("a", { href: "#/add" }, "Add a photograph of each material.")];
  return h(".stack", {},
    h(".row.spread", {}, h("h1", {}, "Catalogue"), h("span.soft", {}, plural(total, "sample"))),
    form(".row", () => (location.hash = `#/catalogue?${new URLSearchParams({ text: text.value, tags: tags.value })}`),
      field("Name or file", text), field("Tags", tags), h("button", {}, "Filter")),
    items.length ? h(".grid", {}, items.map(tile)) : notice(nothing),
    pager(page, Math.ceil(total / PAGE), link));
}

function proposal({ classes }) {
  const boxes = classes.map(() => h("input", { type: "checkbox", checked: true }));
  const [name, outcome] = [h("input", { value: classes[0].label, required: true }), h(".stack", { role: "status" })];
  const merge = () => show(outcome, async () => {
    const chosen = classes.filter((_, n) => boxes[n].checked);
    if (chosen.length < 2) throw new Error("Tick two or more to merge.");
    const { id } = chosen.find(({ label }) => label === name.value.trim()) ?? chosen[0];
    const { label } = await write("PATCH", `v1/classes/${id}`, { label: name.value });
    const { sample_count } = await write("POST", `v1/classes/${id}/merge`, { class_ids: chosen.map((each) => each.id) });
    fill(card, outcome);
    return h("p", {}, `Merged: ${plural(sample_count, "sample")} in `, h("a", { href: `#/catalogue?class_id=${id}` }, label), ".");
  });
  const tile = (each, n) => h("label.tile", {}, picture(each.thumbnail_url.split("/").at(-2)), h("b", {}, boxes[n], each.label));
  const card = form(".card.stack", merge,
    h(".grid", {}, classes.map(tile)), h(".row", {}, field("Name of the merged material", name), h("button.primary", {}, "Merge the ticked")), outcome);
  return card;
}

export async function groupsPage() {
  const list = h(".stack", { "aria-live": "polite" });
  const find = () => show(fill(list), async () => {
    const groups = await get("v1/groups");
    const more = h("button", { onclick: () => next() }, "Show more");
    const next = () => {
      more.before(...groups.splice(0, 10).map(proposal));
      more.hidden = !groups.length;
    };
    if (!groups.length) return notice("No two classes look like one material. Add more pictures and try again.");
    const shown = h(".stack", {}, h("p", {}, `${plural(groups.length, "proposal")}. Untick what does not belong.`), more);
    next();
    return shown;
  }, "Looking for alike pictures. A large catalogue takes minutes…");
  return h(".stack", {}, h("h1", {}, "Sort a pile of pictures"),
    h("p.soft", {}, "anylight proposes which classes show the same material. Nothing changes until you merge them."),
    h(".row", {}, h("button.primary", { onclick: find }, "Find groups")), list);
}
