// What came of an action, for when its dialog cannot say. It stays until it is dismissed.

import { h } from "./dom.js";
import { prose } from "./parts.js";

/** @type {{ tone: "bad" | "warn" | "good", text: string }[]} */
const notices = [];

/**
 * @param {"bad" | "warn" | "good"} tone
 * @param {string} text
 */
export function notify(tone, text) {
  notices.push({ tone, text });
}

/** @param {() => void} redraw */
export function noticeList(redraw) {
  return notices.map(({ tone, text }, index) => {
    const onclick = () => {
      notices.splice(index, 1);
      redraw();
    };
    return h("div.alert.notice", { class: tone, role: "alert" },
      h("p", {}, prose(text)),
      h("button", { onclick }, "Dismiss"));
  });
}
