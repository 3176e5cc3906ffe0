// Numbers and the service's messages, in the words of the screen.

const WORDS = {
  class: "material",
  classes: "materials",
  label: "name",
  labels: "names",
  sample: "picture",
  samples: "pictures",
  image: "picture",
  images: "pictures",
  mm_per_pixel: "millimetres per pixel",
};
// File names and quoted text are the user's own, and stay as they are.
const PARTS = /^.*?\.\w{2,4}(?=:| was | cannot )|\S+\.\w{2,4}\b|(?<!\w)(['"])(.*?)\1(?!\w)|`?(\w+)`?/g;

export function reworded(message) {
  return message.replace(/\b([Aa])n (?=image\b)/g, "$1 ").replace(PARTS, (part, quote, quoted, word) => {
    if (quote) return `“${quoted}”`;
    if (!word || !Object.hasOwn(WORDS, word.toLowerCase())) return word ?? part;
    const ours = WORDS[word.toLowerCase()];
    return word === word.toLowerCase() ? ours : capital(ours);
  });
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const count = (number) => number.toLocaleString("en");
export const plural = (number, one) => `${count(number)} ${one}${number === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const chance = (share) => (share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : percent(share));
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
