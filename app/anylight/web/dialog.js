// A question before something is lost.
import { button } from "./controls.js";
import { route } from "./router.js";
import { h, redraw } from "./view.js";

const DOUBLE_TAP_MS = 600;
let question = null;

/** Resolves to whether the user agreed. Leaving the screen is a no. */
export function ask(title, text, yes) {
  return new Promise((resolve) => {
    const asked = (question = { title, text, yes, resolve, visit: route.visit, ready: false });
    setTimeout(() => {
      asked.ready = true;
      redraw();
    }, DOUBLE_TAP_MS);
    redraw();
  });
}

function answer(agreed) {
  question?.resolve(agreed);
  question = null;
}

export function dialog() {
  if (question?.visit !== route.visit) answer(false);
  if (!question) return null;
  const { title, text, yes, ready } = question;
  const close = ({ target }, value) => ready && target.closest("dialog").close(value);
  const props = {
    "aria-label": title,
    mounted: (node) => node.showModal(),
    onclose: ({ target }) => answer(target.returnValue === "yes"),
  };
  return h("dialog.card", props,
    h(".stack", h("h2", title), h("p", text),
      h(".row",
        button("Cancel", (event) => close(event, "no"), { "aria-disabled": String(!ready) }),
        button(yes, (event) => close(event, "yes"), { class: "danger", disabled: !ready }))));
}
