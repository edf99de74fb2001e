// Every change goes through this dialog, which says what will happen and asks why.

import { Refusal } from "./api.js";
import { h, render } from "./dom.js";
import { prose } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Context } from "./types.js" */
/**
 * @typedef {object} Action
 * @property {string} verb
 * @property {string} subject
 * @property {"primary" | "danger" | ""} look
 * @property {Child} effect
 * @property {(why: string) => Promise<unknown>} perform
 */

/**
 * A button that only a token which may steer can press.
 * @param {Action} action
 * @param {Context} context
 */
export function actionButton(action, { caller, refresh }) {
  const { verb, subject, look } = action;
  const title = !caller.may_steer && `This needs an operator's token, and yours is a ${caller.role}'s.`;
  const props = { key: verb, class: look, title, "aria-label": `${verb} ${subject}` };
  return h("button", { ...props, disabled: !caller.may_steer, onclick: () => ask(action, refresh) }, verb);
}

/**
 * @param {Action} action
 * @param {() => void} refresh
 */
function ask({ verb, subject, look, effect, perform }, refresh) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.setAttribute("aria-label", `${verb} ${subject}`);
  dialog.onclose = () => dialog.remove();

  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const why = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("why"));
    draw(true, "");
    try {
      await perform(why.trim());
      dialog.close();
      // The button that had the focus is about to give way to another.
      document.querySelector("main")?.focus({ preventScroll: true });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      draw(false, error.message);
    }
    refresh();
  };
  const field = { name: "why", required: true, pattern: ".*\\S.*", maxlength: 500, autocomplete: "off" };
  const draw = (/** @type {boolean} */ isBusy, /** @type {string} */ problem) =>
    render(dialog, [
      h("form", { onsubmit },
        h("h2", {}, `${verb} `, h("code", {}, subject), "?"),
        h("div.effect", {}, effect),
        h("label", {}, "Why?", h("input", { ...field, placeholder: "It goes into the audit log" })),
        problem && h("p.alert", { role: "alert" }, prose(problem)),
        h("div.controls", {},
          h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
          h("button.solid", { class: look || "primary", disabled: isBusy }, verb))),
    ]);
  draw(false, "");
  dialog.showModal();
}
