// Pages have addresses after the `#`, so links and the back button work behind any path prefix.
import { addPage } from "./add.js";
import { cataloguePage, groupsPage } from "./catalogue.js";
import { failure, h, show } from "./dom.js";
import { samplePage } from "./sample.js";
import { searchPage, searchWith } from "./search.js";

const PAGES = { search: searchPage, add: addPage, catalogue: cataloguePage, samples: samplePage, groups: groupsPage };
const main = document.querySelector("main");

async function route(event) {
  const [path, query] = location.hash.slice(2).split("?");
  const [asked, id] = path.split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "search";
  const section = name === "samples" ? "catalogue" : name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  document.title = `${section[0].toUpperCase()}${section.slice(1)} · anylight`;
  const lost = (error) => h(".stack", {}, h("h1", {}, "This page could not be shown"), failure(error), h("a", { href: "#/catalogue" }, "Go to the catalogue"));
  await show(main, () => PAGES[name](new URLSearchParams(query), Number(id)).catch(lost));
  if (event) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

addEventListener("hashchange", route);
addEventListener("paste", (event) => location.hash.startsWith("#/add") || searchWith(event.clipboardData.files));
// A file dropped beside a drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();
