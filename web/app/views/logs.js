// The output of replicas, imports and task workers, dead ones too.
import { linkHere, parameter } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { fullName, number, time, words } from "../lib/format.js";
import { MAX_LOG_LINES, watchLog, watchRoute } from "../lib/sources.js";
import { badge, empty, heading, loaded, notice } from "../parts/basics.js";
import {
  choiceFilter,
  chosenPlace,
  filters,
  matcher,
  placeFilters,
  textFilter,
} from "../parts/filters.js";
import { paged } from "../parts/table.js";

const PAGE_SIZE = 8;

/** The log that is shown if none is chosen. It stays when a newer one appears. */
let fallback = "";

/** The outputs that the reader has scrolled up in. @type {WeakSet<Element>} */
const scrolledUp = new WeakSet();

/** @param {Api.Summary} summary */
export function logsView(summary) {
  const state = parameter("state");
  return [
    heading("Logs", `The last ${number(MAX_LOG_LINES)} lines of each, and what follows.`),
    filters(
      placeFilters(summary),
      choiceFilter("State", "state", ["running", "ended"], words),
      textFilter("Find in the output", "find"),
    ),
    loaded(watchRoute("logs", chosenPlace()), ({ logs }) =>
      browser(
        logs.filter(({ exit }) => ["", exit ? "ended" : "running"].includes(state)).reverse(),
      ),
    ),
  ];
}

/** @param {Api.Log[]} logs Newest first. */
function browser(logs) {
  /** @param {string} id */
  const find = (id) => logs.find(({ replica_id }) => replica_id === id);
  const chosen = find(parameter("replica")) ?? find(fallback) ?? logs[0];
  if (!chosen) return h("div.card", {}, empty("There is no such log."));
  fallback = chosen.replica_id;
  /** @param {Api.Log[]} page */
  const entries = (page) => page.map((log) => entry(log, log === chosen));
  return h(
    "div.logs",
    {},
    h("nav.card", { "aria-label": "Logs" }, paged(logs, PAGE_SIZE, entries)),
    reader(chosen),
  );
}

/** @param {Api.Log} log */
const nameOf = ({ kind, rank, deployment }) =>
  kind === "replica" ? `${deployment}, rank ${rank}` : words(kind);

/** @param {Api.Log} log */
function stateOf({ exit }) {
  if (!exit) return badge("good", "Running");
  if (exit.out_of_memory) return badge("error", "Out of memory");
  return exit.failed ? badge("error", "Failed") : badge("idle", "Ended");
}

/** @param {Api.Log} log @param {boolean} chosen */
function entry(log, chosen) {
  const { replica_id: replica, app, started_time_s: started } = log;
  return h(
    "a",
    { key: replica, href: linkHere({ replica }), "aria-current": chosen && "true" },
    h("span.pair", {}, h("b", {}, nameOf(log)), stateOf(log)),
    h("span.muted.small", {}, [app, replica, started && time(started)].filter(Boolean).join(" · ")),
  );
}

/** @param {Api.Log} log */
function reader(log) {
  const { replica_id: replica, node, cluster, exit } = log;
  const places = [fullName(log), replica, node && `node ${node}`, `cluster ${cluster}`];
  return h(
    "section.card",
    { key: replica, "aria-label": "Output" },
    h(
      "header",
      {},
      h("h2", {}, nameOf(log)),
      h("span.muted.small", {}, places.filter(Boolean).join(" · ")),
    ),
    exit &&
      notice(
        exit.failed ? "error" : "idle",
        h("b", {}, `Ended at ${time(exit.time)}: `),
        exit.reason,
      ),
    loaded(watchLog(replica), output),
  );
}

/** It follows the end only while the reader is there, and has selected nothing in it.
 * @param {import("../lib/sources.js").LogFeed} feed */
function output({ lines, dropped }) {
  const matches = matcher("find");
  const found = lines.flatMap((line, index) =>
    matches(line) && (line || index < lines.length - 1)
      ? h("div", { key: dropped + index }, line)
      : [],
  );
  if (!found.length) return empty(lines.some(Boolean) ? "No line has that text." : "No output.");
  /** @param {{target: Element}} event */
  const onscroll = ({ target }) => {
    const atEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 8;
    if (atEnd) scrolledUp.delete(target);
    else scrolledUp.add(target);
  };
  /** @param {Element} element */
  const after = (element) => {
    const selection = getSelection();
    const selected = !selection?.isCollapsed && element.contains(selection?.anchorNode ?? null);
    if (!scrolledUp.has(element) && !selected) element.scrollTop = element.scrollHeight;
  };
  const props = { role: "log", "aria-label": "Lines", "aria-live": "off", tabindex: 0 };
  return h("pre.output", { ...props, onscroll, after }, found);
}
