// Every change and decision, a page at a time.

import { get } from "./api.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { empty, filter, heading, prose } from "./parts.js";
import { link, linkHere } from "./route.js";

/** @import { AuditPage, Flag, Page, Rollout } from "./types.js" */

/** @type {Page} */
export const audit = {
  title: "Audit log",
  async load({ query: { subject = "", rollout, before } }) {
    /** @type {[AuditPage, { rollouts: Rollout[] }, { flags: Flag[] }]} */
    const [{ entries, next_before }, { rollouts }, { flags }] = await Promise.all([
      get(["audit"], { subject, rollout, before }),
      get(["rollouts"], {}, 30_000),
      get(["flags"], {}, 30_000),
    ]);
    const subjects = ["definitions", ...rollouts.map(({ name }) => name), ...flags.map(({ key }) => key)];

    return () => [
      rollout
        ? heading("Audit log", prose(`The history of \`${rollout}\`, with the kills of its flags.`),
            h("a.button", { href: link("audit") }, "Everything"))
        : heading("Audit log", "Who changed what, when and why.",
            filter("Everything", "subject", subjects, subject)),
      entries.length === 0
        ? empty(
            before ? "There is no older entry" : "Nothing has been done to this",
            "Choose Everything to see the whole log.",
          )
        : entryList(entries),
      h("p.controls", {},
        before && h("a.button", { href: linkHere({ before: "" }) }, "Newest"),
        next_before && h("a.button", { href: linkHere({ before: String(next_before) }) }, "Older")),
    ];
  },
};
