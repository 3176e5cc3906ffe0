// The answer to a search.
import { access, catalogue, post } from "./api.js";
import { button, facts, failure, fold, loaded, notice } from "./controls.js";
import { optionChips, optionsCard, optionsOf } from "./options.js";
import { photoNotes, stage } from "./photo.js";
import { alikeTiles, bar, tile } from "./pictures.js";
import { address } from "./router.js";
import { resource } from "./tasks.js";
import { teach } from "./teach.js";
import { h } from "./view.js";
import { why } from "./why.js";
import { chance, reworded } from "./words.js";

const [SAME_TEXTURE, ANOTHER_COLOUR] = [0.75, 15]; // as in the service's explanations
const MOST_DETAILS = 6;
const IN_THE_HEADLINE = /left out by the filter|passes the filter\.$/;
const inAnotherColour = (match) => match.texture_score >= SAME_TEXTURE && match.colour_difference > ANOTHER_COLOUR;

function headline({ verdict, matches: [best], others, best_filtered_out: filteredOut }, { tags, where }) {
  const filtered = tags.length + where.length > 0;
  if (!best && filtered) return ["Nothing passes the filters", "Remove one to see more."];
  if (!best) return ["The catalogue is empty", "Add a photograph of each material first."];
  if (filteredOut) return ["The best match is filtered out", "These are the nearest that pass the filters."];
  if (verdict === "match") {
    const also = others.length > 0 && `The picture also shows ${others.map(({ label }) => label).join(", ")}.`;
    const alone = filtered ? "It passes the filters." : "It stands clear of the rest of the catalogue.";
    return [`This is ${best.label}`, also || alone];
  }
  if (inAnotherColour(best)) return [`Like ${best.label}, in another colour`, "The texture is the same."];
  if (verdict === "ambiguous") return [`Perhaps ${best.label}`, "Compare them by eye, or crop to the material."];
  return ["No match", "These are the nearest, but none is close. Try cropping to the material."];
}

function heading(state, search, options) {
  const waiting = [search.error ? "The search failed" : "Searching…"];
  const result = !search.busy && search.value;
  const [title, advice] = result ? headline(result, options) : waiting;
  return h(".headline.stack.tight",
    h(".stack.tight", { "aria-live": "polite" },
      h("h1", { class: result && result.verdict }, title),
      search.error ? failure(search.error, search.retry) : h("p.soft", advice ?? "\u00a0")),
    state.result?.verdict === "match" && facts(state.result.matches[0].metadata, MOST_DETAILS),
    optionChips(options));
}

function candidate(state, match, isBest) {
  const open = state.why === match.class_id;
  const props = { class: "link", "aria-expanded": String(open), "aria-label": `Why ${match.label}?` };
  return h(".candidate", { class: isBest && "best" },
    tile(match, bar(match.score, `${chance(match.score)} likely`),
      inAnotherColour(match) && h("small", "same texture, other colour")),
    access.role === "full" && button("Why?", () => (state.why = open ? null : match.class_id), props));
}

function findings({ state, files, options, ask }, result) {
  const { verdict, matches, others, warnings } = result;
  const explained = [...matches, ...others].find((match) => match.class_id === state.why);
  const otherColours = () => loaded(
    ask("v1/similar", { ...options, top_k: 8, other_colours: true }, { image: files[0] }),
    (found) => alikeTiles(found, "There are none."));
  return [
    h(".three.matches", matches.map((match, n) => candidate(state, match, !n && verdict === "match"))),
    explained && why(explained, files, options, ask),
    warnings.filter((text) => !IN_THE_HEADLINE.test(text)).map((text) => notice(reworded(text))),
    others.length > 0 && h(".stack.snug",
      h("h2", "Also in the picture"), h(".grid", others.map((other) => candidate(state, other)))),
    access.role === "full" && h(".card.stack.snug",
      fold("This is actually…", state, () => teach(state, files, options, result)),
      matches.length > 0 && fold("This texture in other colours", state, otherColours)),
  ];
}

export function answerScreen({ id, params, state }, files) {
  const options = optionsOf(params);
  const ask = (path, fields, pictures) =>
    resource(`${id} ${address(path, fields)}`, () => post(path, { ...fields, ...pictures }), catalogue.changes);
  const search = ask("v1/search", options, { images: files });
  // The last answer stays, dimmed, until the next one comes, so that nothing jumps under the pointer.
  if (!search.busy) state.result = search.value;
  const current = search.busy ? null : search.value;
  return h(".answer", { class: state.enlarged && "enlarged", "aria-busy": String(search.busy) },
    heading(state, search, options),
    h(".query.stack",
      stage(state, files, options.crop, current),
      photoNotes(state, files, current),
      optionsCard(state, options)),
    h(".findings.stack", state.result && findings({ state, files, options, ask }, state.result)));
}
