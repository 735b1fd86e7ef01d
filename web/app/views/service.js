// The first screen: what is wrong, if anything is, and then the whole service in brief.
import { askToRollBack } from "../actions/rollback.js";
import { linkTo } from "../lib/address.js";
import { combine, deploymentsOf, highest, sum } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { latency, number, perSecond } from "../lib/format.js";
import { watchConcerns, watchEvents, watchRoute } from "../lib/sources.js";
import { button, card, empty, heading, loaded, meter, notice } from "../parts/basics.js";
import { sparkline } from "../parts/chart.js";
import { clustersCard } from "../parts/clusters.js";
import { concernList, withCode } from "../parts/concerns.js";
import { deploymentTable } from "../parts/deployment_table.js";
import { eventList } from "../parts/event_list.js";

const MAX_DEPLOYMENTS = 8;
const MAX_EVENTS = 5;

/** @param {Api.Summary} summary */
export function serviceView(summary) {
  const { resource, http, revision } = summary.status;
  const earlier = watchRoute("history").data?.revisions.at(-2);
  const rows = deploymentsOf(summary);
  const unsettledFirst = rows.toSorted(
    (a, b) => Number(a.status === "HEALTHY") - Number(b.status === "HEALTHY"),
  );
  return [
    heading(
      "Service",
      `${resource || `${http.host}:${http.port}`} · revision ${revision}`,
      earlier && button("Roll back", () => askToRollBack(earlier)),
    ),
    loaded(watchConcerns(summary), ({ concerns }) =>
      concerns.length
        ? concernList(concerns, summary)
        : notice("good", h("b", {}, "All is settled. "), "Nothing fails, and nothing waits."),
    ),
    figures(rows.filter(({ role }) => role === "active")),
    card(
      "Deployments",
      h("a", { href: linkTo("deployments") }, "All deployments"),
      rows.length
        ? deploymentTable(unsettledFirst.slice(0, MAX_DEPLOYMENTS), summary)
        : empty(withCode("There is none. `muster deploy` adds an application.")),
    ),
    h(
      "div.halves",
      {},
      clustersCard(summary.status),
      card(
        "Latest events",
        h("a", { href: linkTo("events") }, "All events"),
        loaded(watchEvents({}, MAX_EVENTS), ({ events }) => eventList(events)),
      ),
    ),
  ];
}

/** @param {import("../lib/deployments.js").Row[]} rows */
function figures(rows) {
  const series = watchRoute("traffic").data?.deployments ?? [];
  const running = sum(rows.map((row) => row.running));
  const target = sum(rows.map((row) => row.target_num_replicas));
  return h(
    "dl.figures",
    {},
    trend("Requests", combine(series, "rate", sum), perSecond),
    trend("Errors", combine(series, "errors", sum), perSecond, "error"),
    trend("Slowest p99", combine(series, "p99_ms", highest), latency),
    figure(
      "Replicas running",
      `${number(running)} of ${number(target)}`,
      meter(running / target, running < target ? "warning" : "good"),
    ),
  );
}

/**
 * @param {string} name @param {import("../parts/chart.js").Values} values
 * @param {(value: number) => string} format @param {"error"} [tone] For when it is not all zero.
 */
function trend(name, values, format, tone) {
  const latest = values.at(-1) ?? null;
  const line = sparkline(values, values.some(Boolean) ? tone : undefined);
  return figure(name, latest === null ? "–" : format(latest), line);
}

/** @param {string} name @param {string} value @param {import("../lib/dom.js").Child} picture */
const figure = (name, value, picture) =>
  h("div.card", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), picture));
