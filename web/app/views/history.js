// The configs that a rollback can return to, and the times that all traffic moved.
import { askToRollBack } from "../actions/rollback.js";
import { h } from "../lib/dom.js";
import { time, words } from "../lib/format.js";
import { watchRoute } from "../lib/sources.js";
import { badge, button, card, empty, heading, loaded } from "../parts/basics.js";
import { table } from "../parts/table.js";

/** @param {Api.Summary} summary */
export function historyView({ status }) {
  return [
    heading("History", "Newest first."),
    card(
      "Revisions",
      null,
      loaded(watchRoute("history"), ({ revisions }) => revisionTable(revisions.toReversed())),
    ),
    card("Switches of traffic", null, switchTable(status.switches.toReversed())),
  ];
}

/** @param {Api.Revision[]} revisions */
function revisionTable(revisions) {
  if (!revisions.length) return empty("Nothing has been deployed yet.");
  /** @param {Api.Revision} one */
  const action = (one) =>
    one === revisions[0]
      ? badge("good", "In force")
      : button("Roll back", () => askToRollBack(one), `Roll back to revision ${one.revision}`);
  return table(revisions, (one) => one.revision, [
    { title: "Revision", kind: "tight", cell: (one) => h("b", {}, one.revision) },
    { title: "Time", kind: "tight", cell: (one) => time(one.time) },
    { title: "Cause", kind: "wide", cell: (one) => one.cause },
    { title: "Applications", kind: "wide", cell: (one) => one.applications.join(", ") || "None" },
    { title: "Action", kind: "number", cell: action },
  ]);
}

/** @param {Api.Status["switches"]} switches */
function switchTable(switches) {
  if (!switches.length) return empty("Traffic has never moved.");
  /** @param {string} id */
  const cluster = (id) => (id ? h("code", {}, id) : "–");
  return table(switches, (one) => one.time, [
    { title: "Kind", kind: "tight", cell: (one) => h("b", {}, words(one.kind)) },
    { title: "Time", kind: "tight", cell: (one) => time(one.time) },
    { title: "From", kind: "tight", cell: (one) => cluster(one.from) },
    { title: "To", kind: "tight", cell: (one) => cluster(one.to) },
    { title: "Why", kind: "wide", cell: (one) => one.reason },
  ]);
}
