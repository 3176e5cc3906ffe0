// Where the user is. Addresses come after the `#`, so links and Back work behind any path prefix.
import { tidy } from "./tasks.js";
import { redraw } from "./view.js";

const states = new Map();
const scrolls = JSON.parse(sessionStorage.getItem("scrolls")) ?? {}; // by history entry
let entry = null;
let wantedScroll = null;
let acted = false; // the user has done something since arriving

/** `state` is the screen's own, and is there again whenever the user returns to the same path. */
export const route = { name: "", id: "", path: "", params: new URLSearchParams(), state: {}, visit: 0 };

/** Empty values are left out, and an array repeats its name. */
export function pairs(fields) {
  return Object.entries(fields)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
}

export function address(path, fields = {}) {
  const query = String(new URLSearchParams(pairs(fields)));
  return query ? `${path}?${query}` : path;
}

function readAddress() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
  const [name, id = ""] = path.split("/");
  if (!states.has(path)) states.set(path, {});
  Object.assign(route, { name, id, path, params: new URLSearchParams(query), state: states.get(path) });
  redraw();
}

function noteScroll() {
  if (entry) scrolls[entry] = scrollY;
}

function arrive() {
  noteScroll();
  entry = history.state?.entry ?? String(Math.random());
  history.replaceState({ entry }, "");
  wantedScroll = scrolls[entry] ?? 0;
  acted = false;
  route.visit += 1;
  tidy();
  readAddress();
}

export function go(to, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  arrive();
}

/** Change the address's parameters without leaving the screen. */
export function setParams(fields) {
  history.replaceState({ entry }, "", address(`#/${route.path}`, fields));
  readAddress();
}

/** Call after each drawing: after a reload, the page grows to its height only as its data comes. */
export function restoreScroll() {
  if (wantedScroll === null) return;
  scrollTo(0, wantedScroll);
  if (Math.abs(scrollY - wantedScroll) < 2) wantedScroll = null;
}

/** Scroll to what an action brought up. On arriving, the user's place matters more. */
export function reveal(node) {
  if (acted) node.scrollIntoView({ block: "nearest" });
}

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
addEventListener("pagehide", () => {
  noteScroll();
  sessionStorage.setItem("scrolls", JSON.stringify(scrolls));
});
for (const name of ["wheel", "pointerdown", "keydown", "change", "drop"]) {
  addEventListener(name, () => ([acted, wantedScroll] = [true, null]), true);
}
arrive();
