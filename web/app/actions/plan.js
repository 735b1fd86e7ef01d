// What `muster plan` says that a change would do.
import { h } from "../lib/dom.js";
import { amount, count, fullName, words } from "../lib/format.js";
import { asApiError } from "../lib/http.js";
import { redraw } from "../lib/redraw.js";
import { post } from "../lib/session.js";
import { badge, notice } from "../parts/basics.js";
import { withCode } from "../parts/concerns.js";

/** @import { Child } from "../lib/dom.js" */

const MAX_CHANGES = 50;
const HITCHES = ["wait", "gap", "fail"];

/**
 * Asks once, and returns what draws the answer.
 * @param {{drain: string} | {rollback: number}} change
 */
export function preview(change) {
  /** @type {Child} */
  let content = h("p.muted", {}, "Working out what would happen…");
  post("api/dashboard/plan", change)
    .then(describe, (error) => notice("warning", `There is no plan: ${asApiError(error).message}`))
    .then((answer) => {
      content = answer;
      redraw();
    });
  return () =>
    h("section.plan", { "aria-label": "What would happen", "aria-live": "polite" }, content);
}

/** @param {Api.Plan} plan @returns {Child} */
function describe({ summary, changes, spare, warnings }) {
  const room = Object.entries(spare).map(([name, value]) => `${amount(name, value)} ${name}`);
  return [
    h("p.strong", {}, summary),
    changes.length > 0 && h("ul", {}, changes.slice(0, MAX_CHANGES).map(change)),
    changes.length > MAX_CHANGES &&
      h("p.muted", {}, `And ${count(changes.length - MAX_CHANGES, "more change")}.`),
    room.length > 0 && h("p.muted", {}, `Spare room needed: ${room.join(", ")}.`),
    warnings.map((warning) => notice("warning", withCode(warning))),
  ];
}

/** @param {Api.Plan["changes"][number]} one */
function change(one) {
  const details = [one.ranks && `Rank${one.replicas === 1 ? "" : "s"} ${one.ranks}`, one.note];
  return h(
    "li",
    {},
    HITCHES.includes(one.action)
      ? badge("warning", words(one.action))
      : h("span.tag", {}, words(one.action)),
    h(
      "div",
      {},
      one.replicas > 0 && `${count(one.replicas, "replica")} of `,
      h("b", {}, fullName(one)),
      h("p.muted.small", {}, details.filter(Boolean).join(" · ")),
    ),
  );
}
