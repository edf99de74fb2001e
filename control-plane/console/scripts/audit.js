// Every change and decision, a page at a time.

import { get } from "./api.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { empty, filter, heading } from "./parts.js";
import { linkHere } from "./route.js";

/** @import { AuditPage, Flag, Page, Rollout } from "./types.js" */

/** @type {Page} */
export const audit = {
  title: "Audit log",
  async load({ query: { subject = "", before } }) {
    /** @type {[AuditPage, { rollouts: Rollout[] }, { flags: Flag[] }]} */
    const [{ entries, next_before }, { rollouts }, { flags }] = await Promise.all([
      get(["audit"], { subject, before }),
      get(["rollouts"], {}, 30_000),
      get(["flags"], {}, 30_000),
    ]);
    const subjects = ["definitions", ...rollouts.map(({ name }) => name), ...flags.map(({ key }) => key)];

    return () => [
      heading("Audit log", "Who changed what, when and why.", filter("Everything", "subject", subjects, subject)),
      entries.length === 0
        ? empty("Nothing has been done to this", "Choose Everything to see the whole log.")
        : entryList(entries),
      h("p.controls", {},
        before && h("a.button", { href: linkHere({ before: "" }) }, "Newest"),
        next_before && h("a.button", { href: linkHere({ before: String(next_before) }) }, "Older")),
    ];
  },
};
