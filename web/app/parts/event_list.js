// Events, newest first.
import { h } from "../lib/dom.js";
import { fullName, time, words } from "../lib/format.js";
import { badge, empty } from "./basics.js";

/** @param {import("../lib/sources.js").EventFeed["events"]} events */
export function eventList(events) {
  if (!events.length) return empty("There are no such events.");
  return h("ol.events", {}, events.map(event));
}

/** @param {Api.Event & {id: number}} one */
function event(one) {
  const [first = "", ...rest] = one.message.trimEnd().split("\n");
  // A colon introduces a traceback or output, whose last line is the one that names the cause.
  const gist = first.endsWith(":") ? `${first} ${rest.at(-1) ?? ""}` : first;
  const places = [words(one.kind), fullName(one), one.cluster && `cluster ${one.cluster}`];
  return h(
    "li",
    { key: one.id },
    h("time.muted", {}, time(one.time)),
    badge(one.severity, words(one.severity)),
    h(
      "div",
      {},
      h("p", {}, gist),
      h("p.muted.small", {}, places.filter(Boolean).join(" · ")),
      rest.length > 0 &&
        h("details", {}, h("summary", {}, "Details"), h("pre", { tabindex: 0 }, rest.join("\n"))),
    ),
  );
}
