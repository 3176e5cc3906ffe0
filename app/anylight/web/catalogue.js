// The catalogue: a grid of materials. Its filters and its page are in the address.
import { read } from "./api.js";
import { checkbox, form, input, loaded, notice, pageOf, pager } from "./controls.js";
import { filterChips, filterForm, filtersOf } from "./filters.js";
import { tile } from "./pictures.js";
import { address, pairs, setParams } from "./router.js";
import { h } from "./view.js";
import { plural } from "./words.js";

const PAGE = 42;

function materialTile(material) {
  const { sample_count: pictures, tags } = material;
  return tile(material, h("small", [...(pictures > 1 ? [plural(pictures, "picture")] : []), ...tags].join(" · ")));
}

export function catalogueScreen({ params, state }) {
  const filters = { text: params.get("text"), ...filtersOf(params), discontinued: params.get("discontinued") };
  const page = pageOf(params);
  const list = read("v1/classes", { ...filters, limit: PAGE, offset: (page - 1) * PAGE });
  const apply = (changes) => {
    setParams({ ...filters, text: state.text ?? filters.text, ...changes });
    state.text = null;
  };
  const nothing = pairs(filters).length || page > 1
    ? notice("Nothing here. ", h("a", { href: "#/catalogue" }, "Show everything."))
    : notice("The catalogue is empty. ", h("a", { href: "#/add" }, "Add a photograph of each material."));
  const textProps = { type: "search", fallback: filters.text ?? "", changed: (text) => text || apply({}) };
  return h(".stack",
    h(".row.spread", h("h1", "Catalogue"),
      h("span.soft", { role: "status" }, list.value && plural(list.value.total, "material"))),
    h(".split.even.filters",
      h(".stack.snug",
        form(".row", () => apply({}),
          input("Name, key or detail", state, "text", textProps),
          h("button", "Find")),
        checkbox("Discontinued", Boolean(filters.discontinued), (on) => apply({ discontinued: on ? "true" : "" }))),
      filterForm(state, filters, apply)),
    h(".chips", filterChips(filters, apply)),
    loaded(list, ({ items, total }) => [
      items.length ? h(".grid", items.map(materialTile)) : nothing,
      pager(page, Math.ceil(total / PAGE), (to) => address("#/catalogue", { ...filters, page: to })),
    ]));
}
