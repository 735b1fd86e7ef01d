// The service's clusters: the traffic split, health timers and conditions.
import { isStaying } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { duration, time, words } from "../lib/format.js";
import { badge, card, empty, facts, meter, notice, stateBadge } from "./basics.js";

const MAX_APPS = 8;

/** @type {Record<string, import("./basics.js").Tone>} */
const CONDITION_TONES = {
  UpgradeFailed: "error",
  FailoverAttemptsSpent: "error",
  FailoverInProgress: "warning",
  RollbackInProgress: "warning",
  Suspended: "idle",
};

/** @param {Api.Status} status */
export function clustersCard(status) {
  const { clusters, failover_attempts: attempts, max_failover_attempts: allowed } = status;
  const holding = status.conditions.filter(({ holds }) => holds);
  const others = holding.filter(({ type }) => type !== "Ready");
  return card(
    "Clusters",
    h(
      "span.parts",
      {},
      attempts > 0 && h("span.muted.small", {}, `${attempts} of ${allowed} failover attempts used`),
      others.length < holding.length ? badge("good", "Serving") : badge("warning", "Not serving"),
    ),
    h("ul.conditions", { "aria-label": "Conditions" }, others.map(condition)),
    clusters.length ? h("div.clusters", {}, clusters.map(cluster)) : empty("There is no cluster."),
  );
}

/** @param {Api.Status["conditions"][number]} condition */
function condition({ type, message }) {
  const label = badge(CONDITION_TONES[type] ?? "busy", words(type));
  return h("li", { key: type }, label, h("span.muted", {}, message));
}

/** @param {Api.Cluster} one */
function cluster(one) {
  const { id, role, traffic_percent: traffic } = one;
  // The active one serves whether or not all of it is up.
  const lacking = role === "active" ? "Unsettled" : "Not ready";
  const readiness = one.ready ? badge("good", "Ready") : badge("busy", lacking);
  return h(
    "article.cluster",
    { key: id, "aria-label": `${words(role)} cluster ${id}` },
    h("header", {}, h("h3", {}, words(role)), h("code", {}, id), isStaying(one) && readiness),
    h(
      "div.gauge",
      {},
      h("span", {}, h("b", {}, `${traffic}%`), " of traffic"),
      meter(traffic / 100),
    ),
    facts({
      Capacity: `${one.capacity_percent}%`,
      Made: time(one.created_time_s),
      Purpose: one.purpose !== "first" && words(one.purpose),
      Applications: applications(one),
    }),
    one.message && h("p.muted.small.brief", {}, one.message),
    one.controller_error && notice("warning", `This may be out of date: ${one.controller_error}`),
    one.timers.slice(0, MAX_APPS).map(timer),
  );
}

/** How many run, and the names of those that do not. @param {Api.Cluster} cluster */
function applications(cluster) {
  const all = Object.entries(cluster.applications);
  const others = all.filter(([, { status }]) => status !== "RUNNING");
  return [
    `${all.length - others.length} of ${all.length} running`,
    others
      .slice(0, MAX_APPS)
      .map(([name, { status }]) => h("div.pair", { key: name }, name, stateBadge(status))),
  ];
}

/** @param {Api.HealthTimer} timer */
function timer({ application, elapsed_s, limit_s, paused }) {
  const what = application === null ? "Controller silent" : `${application} unhealthy`;
  const progress = `${duration(elapsed_s)} of ${duration(limit_s)}${paused ? ", paused" : ""}`;
  return h(
    "div.gauge",
    { key: what, role: "timer" },
    h("span.pair", {}, h("span", {}, what), h("b", {}, progress)),
    meter(elapsed_s / limit_s, paused ? "idle" : "warning"),
  );
}
