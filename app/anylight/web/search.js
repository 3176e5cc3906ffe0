// The search page. The query is kept here, so that the back button returns to it.
import { get, picture, post, preview } from "./api.js";
import { failure, field, figure, fill, form, h, notice, onDrag, show } from "./dom.js";
import { droppable, picker } from "./files.js";
import { draw, inWords, overlay } from "./light.js";

const queries = new Map();
const options = { colour: true, tags: "", method: "invariant" };

export function searchWith([file]) {
  if (!file) return;
  const id = String(Date.now());
  queries.set(id, { file, crop: "" });
  location.hash = `#/search?query=${id}`;
}

export function matchTile(match, best = false) {
  const percent = match.score > 0.99 ? "over 99%" : match.score < 0.01 ? "under 1%" : `${Math.round(match.score * 100)}%`;
  return h(`a.tile${best ? ".best" : ""}`, { href: `#/samples/${match.sample_id}` },
    picture(match.sample_id), h("b", {}, match.label),
    h(".bar", { style: `--share: ${match.score * 100}%` }), h("small", {}, `${percent} likely`));
}

function headline({ verdict, matches: [best] }) {
  if (!best && options.tags.trim()) return ["Nothing has those tags", "Remove a tag and try again."];
  if (!best) return ["The catalogue is empty", h("a", { href: "#/add" }, "Add a photograph of each material first.")];
  return {
    match: [`This is ${best.label}`, "It stands well clear of everything else in the catalogue."],
    ambiguous: [`Perhaps ${best.label}`, "It is not certain. Compare them by eye, crop to the material, or take a sharper photograph."],
    no_match: ["No match", "These are the nearest, but none is close. Crop to the material, or add it to the catalogue."],
  }[verdict];
}

function why(query, result) {
  const [{ sample_id, view, label }] = result.matches;
  const body = h(".four");
  const explain = async () => {
    const fields = { image: query.file, sample_id, view, method: options.method, crop: result.region.join() };
    const pictures = await post("v1/explain", fields);
    return Object.entries({
      query: "Your picture",
      view: `${label}: ${pictures.description}`,
      query_filtered: "Yours, filtered along that one's light",
      view_filtered: "That one, filtered along your light",
    }).map(([name, caption]) => figure(h("img.square", { src: pictures[name], alt: "" }), caption));
  };
  const hint = "Filtering each picture along the other's light takes the light away: one material then looks alike.";
  return h("details.card", { ontoggle: () => body.hasChildNodes() || show(body, explain) },
    h("summary", {}, "Why this match?"), h(".stack", {}, body, h("small", {}, hint)));
}

async function answerPage(query) {
  const image = h("img", { alt: "Your query" });
  const size = await preview(image, query.file).catch((error) => error);
  if (size instanceof Error) return startPage(failure(size));
  const [arrow, used, cropped] = [overlay(), h(".box", { hidden: true }), h(".box.crop", { hidden: true })];
  const stage = h(".stage", { style: `max-width: ${(65 * size.width) / size.height}vh` }, image, cropped, used, arrow);
  const [answer, lightText] = [h(".stack", { "aria-live": "polite" }), h("p")];
  const crop = h("input", { value: query.crop, placeholder: "left,top,width,height" });
  const wholeButton = h("button", { type: "button", onclick: () => { crop.value = ""; run(); } }, "Clear the crop");

  function place(node, box) {
    node.hidden = box?.length !== 4;
    ["left", "top", "width", "height"].forEach((edge, n) => {
      node.style[edge] = `${(100 * box?.[n]) / (n % 2 ? size.height : size.width)}%`;
    });
  }

  function run() {
    query.crop = crop.value;
    wholeButton.hidden = !crop.value;
    place(cropped, crop.value.split(","));
    const turn = (query.turn = Symbol());
    show(answer, async () => {
      const result = await post("v1/search", { image: query.file, crop: query.crop, ...options });
      if (turn !== query.turn) return null;
      place(used, result.region);
      draw(arrow, result.light);
      fill(lightText, inWords(result.light));
      const [title, advice] = headline(result);
      return [
        h(".stack.tight", {}, h(`h1.${result.verdict}`, {}, title), h("p.soft", {}, advice)),
        result.warnings.map(notice),
        h(".three", {}, result.matches.map((match, n) => matchTile(match, !n && result.verdict === "match"))),
        result.matches.length > 0 && why(query, result),
      ];
    }, "Searching…");
  }

  let box = null;
  onDrag(stage, ([x, y], [x0, y0]) => {
    const [left, right] = [x, x0].map((at) => Math.round(at * size.width)).sort((a, b) => a - b);
    const [top, bottom] = [y, y0].map((at) => Math.round(at * size.height)).sort((a, b) => a - b);
    box = Math.min(right - left, bottom - top) >= 32 ? [left, top, right - left, bottom - top] : null;
    place(cropped, box);
  }, (finished) => {
    if (!finished || !box) return place(cropped, crop.value.split(","));
    crop.value = box.join();
    run();
  });

  const option = (name, read = (input) => input.value) => ({ target }) => { options[name] = read(target); run(); };
  const methods = ["invariant", "reciprocal", "cooccurrence"].map((name) => h("option", { selected: name === options.method }, name));
  const colour = h("input", { type: "checkbox", checked: options.colour, onchange: option("colour", (input) => input.checked) });
  crop.addEventListener("change", run);
  run();
  return h(".split", {},
    h(".stack", {}, stage,
      h(".stack.tight", {}, lightText, h("small", {}, "The dashed box is the part that was used. Drag on the picture to crop.")),
      h(".row", {}, picker("Another picture", searchWith), wholeButton)),
    h(".stack", {}, answer, form(".card.stack", () => {},
      h(".row", {},
        field("Only with these tags", h("input", { value: options.tags, placeholder: "linen, matt", onchange: option("tags") })),
        h("label.button", {}, colour, "Use colour")),
      h("details", {}, h("summary", {}, "Method and exact crop"),
        h(".row", {}, field("Method", h("select", { onchange: option("method") }, methods)), field("Crop, in pixels", crop))))));
}

async function suggestions() {
  const [demo, { total }] = await Promise.all([get("demo-queries"), get("v1/classes", { limit: 1 })]);
  if (!total) return notice(["The catalogue is empty. ", h("a", { href: "#/add" }, "Add a photograph of each material"), " first."]);
  const tiles = Object.entries(demo).map(([name, data]) => {
    const file = new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name);
    return h("button.tile", { onclick: () => searchWith([file]) }, h("img.square", { src: `data:image/jpeg;base64,${data}`, alt: `Search with ${name}` }));
  });
  return tiles.length > 0 && [h("h2", {}, "Or try one, lit from a side that the catalogue has never seen"), h(".grid", {}, tiles)];
}

function startPage(problem = null) {
  const more = h(".stack");
  show(more, () => suggestions().catch(() => null)); // a search-only key may not list
  return h(".stack", {}, problem,
    h(".drop.stack", {},
      h("h1", {}, "Which material is this?"),
      h("p.soft", {}, "Drop or paste a photograph of a surface, under any light."),
      h(".row", {}, picker("Choose a picture", searchWith, {}, ".primary"), picker("Take a photo", searchWith, { capture: "environment", accept: "image/*" }))),
    more);
}

export async function searchPage(parameters) {
  const query = queries.get(parameters.get("query"));
  return droppable(query ? await answerPage(query) : startPage(), searchWith);
}
