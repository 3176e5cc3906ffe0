// The reason for a match.
import { facts, figure, loaded } from "./controls.js";
import { reveal } from "./router.js";
import { h } from "./view.js";
import { chance } from "./words.js";

function lead(label, { gap, runner_up: rival }) {
  if (gap == null) return {};
  const odds = Math.exp(Math.abs(gap));
  const times = odds > 1000 ? "over 1,000" : odds.toFixed(odds < 10 ? 1 : 0);
  return { [`Odds of ${label} to ${rival}`]: gap < 0 ? `1 to ${times}` : `${times} to 1` };
}

function explanation(found, label, method) {
  const captions = {
    query: "The part of yours that was compared",
    view: `${label}: ${found.description}`,
    map: "Bright where it was seen in yours",
    ...(method === "reciprocal" && {
      query_filtered: "Yours, filtered along that one's light",
      view_filtered: "That one, filtered along your light",
    }),
  };
  const picture = ([name, caption]) =>
    found[name] && figure(h("img.square.uncut", { src: found[name], alt: "" }), caption);
  const colour = found.colour_difference?.toFixed(1);
  return h(".reason",
    Object.entries(captions).map(picture),
    h(".stack.snug",
      h("p", found.summary),
      facts({
        "Same texture": `${chance(found.texture_score)} likely`,
        "Colour difference": colour && `${colour} (under 5 looks alike)`,
        ...lead(label, found),
      })));
}

/** `ask(path, fields, pictures)` gives a resource. Of several pictures, the first is explained. */
export function why(match, files, { tags, where, ...options }, ask) {
  const fields = { ...options, sample_id: match.sample_id, view: files.length === 1 ? match.view : null };
  return h("section.card.stack.snug.why", { key: `why ${match.class_id}`, mounted: reveal },
    h("h2", `Why ${match.label}?`),
    loaded(ask("v1/explain", fields, { image: files[0] }), (found) => explanation(found, match.label, options.method)));
}
