// The first screen: it takes a picture to search with.
import { answerScreen } from "./answer.js";
import { access, get, read } from "./api.js";
import { button, failure, loaded, notice } from "./controls.js";
import { picker } from "./files.js";
import { filesOf, searchWith } from "./queries.js";
import { resource } from "./tasks.js";
import { h } from "./view.js";

function demoTile([name, data]) {
  const file = () => new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name);
  const picture = h("img.square", { src: `data:image/jpeg;base64,${data}`, alt: `Search with ${name}` });
  return button(picture, () => searchWith([file()]), { class: "tile" });
}

function suggestions() {
  if (read("v1/classes", { limit: 1 }).value?.total === 0) {
    return notice("The catalogue is empty. ", h("a", { href: "#/add" }, "Add a photograph of each material."));
  }
  const demo = Object.entries(resource("demo", () => get("demo-queries")).value ?? {});
  return demo.length > 0 && [
    h("h2", "Or try one, lit from a side that the catalogue has never seen"),
    h(".grid", demo.map(demoTile)),
  ];
}

function startScreen(problem) {
  return h(".stack",
    problem && failure({ message: problem }),
    h(".drop.stack",
      h("h1", "Which material is this?"),
      h("p.soft", "Drop or paste a photograph of a surface, under any light. Several of one material give one answer."),
      h(".row",
        picker("Choose a picture", searchWith, { multiple: true, primary: true }),
        picker("Take a photo", searchWith, { capture: "environment", accept: "image/*" }))),
    access.role === "full" && suggestions());
}

export function searchScreen(route) {
  if (!route.id) return startScreen(route.params.has("nothing") && "There was no picture file in that. Choose one.");
  const gone = "The picture of that search is not in this browser. Choose it again.";
  return loaded(filesOf(Number(route.id)), (files) => (files.length ? answerScreen(route, files) : startScreen(gone)));
}
