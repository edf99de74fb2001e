// Every change goes through this dialog, which says what will happen and asks why.

import { Refusal } from "./api.js";
import { h, render } from "./dom.js";
import { notify } from "./notice.js";
import { prose } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Context } from "./types.js" */
/**
 * @typedef {object} Action
 * @property {string} verb
 * @property {string} subject
 * @property {"primary" | "danger" | ""} look
 * @property {Child} effect
 * @property {(why: string) => Promise<string | void>} perform A string says how the outcome differs from `effect`.
 */

const SENT = "It has been sent, and cannot be called back. If you close this, the page will say how it ended.";
const UNCERTAIN = "It may have gone through all the same: the audit log will say.";
const STALE = "Your reason is kept for the next try.";

/** @type {Map<string, string>} */
const unusedReasons = new Map();

/**
 * A button that only a token which may steer can press.
 * @param {Action} action
 * @param {Context} context
 */
export function actionButton(action, context) {
  const { caller } = context;
  const { verb, subject, look } = action;
  const title = !caller.may_steer && `This needs an operator's token, and yours is a ${caller.role}'s.`;
  const props = { key: verb, class: look, title, "aria-label": `${verb} ${subject}` };
  return h("button", { ...props, disabled: !caller.may_steer, onclick: () => ask(action, context) }, verb);
}

/**
 * @param {Action} action
 * @param {Context} context
 */
function ask({ verb, subject, look, effect, perform }, { refresh, redraw }) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const title = `${verb} ${subject}`;
  const value = unusedReasons.get(title);
  let isStale = false;
  dialog.setAttribute("aria-label", title);
  dialog.onclose = () => dialog.remove();

  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const why = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("why"));
    draw(true, "");
    try {
      const surprise = await perform(why.trim());
      unusedReasons.delete(title);
      if (surprise) notify("warn", surprise);
      else if (!dialog.open) notify("good", `${verb} \`${subject}\` has gone through.`);
      dialog.close();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const problem = error.isUncertain ? `${error.message} ${UNCERTAIN}` : error.message;
      isStale = error.isStale;
      unusedReasons.set(title, why);
      if (dialog.open) draw(false, isStale ? `${problem}. ${STALE}` : problem);
      else notify("bad", `${verb} \`${subject}\` has failed: ${problem}`);
    }
    redraw();
    refresh();
  };
  const field = { name: "why", required: true, pattern: ".*\\S.*", maxlength: 500, autocomplete: "off" };
  const draw = (/** @type {boolean} */ isBusy, /** @type {string} */ problem) =>
    render(dialog, [
      h("form", { onsubmit },
        h("h2", {}, `${verb} `, h("code", {}, subject), "?"),
        h("div.effect", {}, effect),
        h("label", {}, "Why?", h("input", { ...field, value, placeholder: "It goes into the audit log" })),
        problem && h("p.alert", { role: "alert" }, prose(problem)),
        isBusy && h("p.muted.small", { role: "status" }, SENT),
        h("div.controls", {},
          h("button", { type: "button", onclick: () => dialog.close() }, isBusy || isStale ? "Close" : "Cancel"),
          h("button.solid", { class: look || "primary", disabled: isBusy || isStale }, verb))),
    ]);
  draw(false, "");
  dialog.showModal();
}
