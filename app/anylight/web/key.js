// Giving, changing and forgetting the key.
import { access, roleOf, useKey } from "./api.js";
import { action, form, input } from "./controls.js";
import { forgetQueries } from "./queries.js";
import { go, route } from "./router.js";
import { h } from "./view.js";

const state = {};

function standing() {
  if (access.role === "search") return ["This key may only search", "The catalogue needs the API key."];
  if (access.role === "full") return ["Change the key", "This tab keeps the key until it is closed."];
  if (access.key) return ["The key is no longer accepted", "Give the service's present key."];
  return ["This service needs a key", "It was shown when the service first started, or set as ANYLIGHT_API_KEY."];
}

export function keyScreen() {
  const give = action(state, "give", async () => {
    const key = state.key.trim().replace(/[^ -~]/g, ""); // a header can hold no more
    const role = await roleOf(key);
    if (role === "locked") throw new Error("That key was refused. Check it, and try again.");
    state.key = "";
    useKey(key, role);
    if (route.name === "key") go("#/search");
  });
  const forget = action(state, "forget", async () => {
    useKey("", "locked");
    await forgetQueries();
    location.hash = "#/search";
    location.reload(); // nothing that the key gave stays in the page
  });
  const [title, advice] = standing();
  const props = { type: "password", required: true, autocomplete: "current-password", mounted: (node) => node.focus() };
  return form(".card.stack.short", give.start,
    h("h1", title),
    h("p.soft", advice),
    h(".row", input("Key", state, "key", props)),
    give.outcome,
    h(".row", give.submit("Use this key"), access.key && forget.button("Forget the key")));
}
