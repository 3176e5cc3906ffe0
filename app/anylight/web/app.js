// The frame round every screen, and what the whole window listens for.
import { addScreen, hasDrafts, takeFiles } from "./add.js";
import { access, roleOf } from "./api.js";
import { catalogueScreen } from "./catalogue.js";
import { loaded } from "./controls.js";
import { dialog } from "./dialog.js";
import { takeDrop } from "./files.js";
import { groupsScreen } from "./groups.js";
import { keyScreen } from "./key.js";
import { mapScreen } from "./map.js";
import { materialScreen } from "./material.js";
import { searchWith } from "./queries.js";
import { queueBanner, unsent } from "./queue.js";
import { rigsScreen } from "./rigs.js";
import { restoreScroll, route } from "./router.js";
import { sampleScreen } from "./sample.js";
import { searchScreen } from "./search.js";
import { resource } from "./tasks.js";
import { h, mount, redraw } from "./view.js";
import { capital } from "./words.js";

const SECTIONS = {
  search: searchScreen,
  add: addScreen,
  catalogue: catalogueScreen,
  groups: groupsScreen,
  rigs: rigsScreen,
};
const IN_CATALOGUE = { materials: materialScreen, samples: sampleScreen, maps: mapScreen };
const SCREENS = { ...SECTIONS, ...IN_CATALOGUE, key: keyScreen };

const screenName = () => (Object.hasOwn(SCREENS, route.name) ? route.name : "search");
const sectionName = () => (screenName() in IN_CATALOGUE ? "catalogue" : screenName());

function screen() {
  if (!access.role) return loaded(resource("role", async () => (access.role = await roleOf(access.key))));
  const allowed = access.role === "full" || (access.role === "search" && screenName() === "search");
  return allowed ? SCREENS[screenName()](route) : keyScreen();
}

function header() {
  const sections = { full: Object.keys(SECTIONS), search: ["search"] }[access.role] ?? [];
  const link = (name) => h("a", { href: `#/${name}`, "aria-current": name === sectionName() && "page" }, capital(name));
  return h("header",
    h("a.brand", { href: "#/search", "aria-label": "anylight" },
      h("img", { src: "static/icon.svg", alt: "", width: 28, height: 28 }), h("span", "anylight")),
    h("nav", { "aria-label": "Pages" }, sections.map(link)));
}

function page() {
  document.title = `${capital(sectionName())} · anylight`;
  const mounted = (node) => { // so that a screen reader starts at the new screen
    if (route.visit > 1 && !node.contains(document.activeElement)) node.focus({ preventScroll: true });
  };
  return [
    header(),
    h("main", { key: route.path, tabindex: -1, mounted }, route.name !== "add" && queueBanner(), screen()),
    h("footer", access.key && h("a", { href: "#/key" }, "Change or forget the key"), h("a", { href: "docs" }, "API")),
    dialog(),
  ];
}

const take = (files) => (route.name === "add" && access.role === "full" ? takeFiles : searchWith)(files);
const carriesFiles = ({ dataTransfer, target }) => dataTransfer.types.includes("Files") || !target.matches?.("input");
const highlight = (on) => document.body.classList.toggle("over", on);

addEventListener("paste", ({ clipboardData: { files, types }, target }) => {
  const typing = target.matches?.("input") && types.includes("text/plain"); // a spreadsheet's cell is a picture too
  if (files.length && !typing) take([...files]);
  redraw();
});
addEventListener("dragover", (event) => {
  if (carriesFiles(event)) event.preventDefault();
  highlight(event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => highlight(false));
addEventListener("drop", () => highlight(false), true);
addEventListener("drop", (event) => carriesFiles(event) && takeDrop(event, take));
addEventListener("beforeunload", (event) => (unsent() || hasDrafts()) && event.preventDefault());
// The second click of a double click would press whatever the first one put under the pointer.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, label.button, label.tile")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

mount(document.querySelector("#page"), page, restoreScroll);
