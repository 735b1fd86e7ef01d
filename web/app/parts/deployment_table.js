// One row for each deployment, with its latest traffic.
import { askToScale } from "../actions/scale.js";
import { linkTo } from "../lib/address.js";
import { keyOf, sameDeployment } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { fullName, latency, number, perSecond } from "../lib/format.js";
import { watchRoute } from "../lib/sources.js";
import { button, meter, stateBadge } from "./basics.js";
import { sparkline } from "./chart.js";
import { table } from "./table.js";

/** @import { Measure, Row } from "../lib/deployments.js" */

/** @param {Row[]} rows @param {Api.Summary} summary */
export function deploymentTable(rows, summary) {
  const traffic = watchRoute("traffic").data?.deployments ?? [];
  const active = summary.headcounts.filter(({ cluster }) => cluster === summary.status.cluster);
  /** It is measured for all clusters together, and shown with the active one. @param {Row} row */
  const seriesOf = (row) =>
    row.role === "active" || !active.some((other) => sameDeployment(other, row))
      ? traffic.find((series) => sameDeployment(series, row))
      : undefined;
  /** @param {Measure} measure @param {(value: number) => string} format */
  const latest = (measure, format) => (/** @type {Row} */ row) => {
    const value = seriesOf(row)?.[measure].at(-1) ?? null;
    return value === null ? "–" : format(value);
  };
  /** @param {Row} row */
  const rate = (row) =>
    h(
      "span.trend",
      {},
      sparkline(seriesOf(row)?.rate ?? []),
      h("span", {}, latest("rate", perSecond)(row)),
    );
  /** @param {Row} row */
  const scale = (row) => button("Scale", () => askToScale(row, summary), `Scale ${fullName(row)}`);

  return table(rows, keyOf, [
    { title: "Deployment", kind: "wide", cell: name },
    { title: "Status", cell: (row) => stateBadge(row.status) },
    { title: "Replicas", cell: replicas },
    { title: "Requests", kind: "number", cell: rate },
    { title: "p99", kind: "number", cell: latest("p99_ms", latency) },
    { title: "Errors", kind: "number", cell: latest("errors", perSecond) },
    { title: "Queued", kind: "number", cell: latest("queued", number) },
    { title: "Action", kind: "number", cell: scale },
  ]);
}

/** @param {Row} row */
function name({ app, deployment, role }) {
  return [
    h("a.strong", { href: linkTo("deployment", { app, deployment }) }, deployment),
    h("div.muted.small", {}, app, role === "pending" && ", in the pending cluster"),
  ];
}

/** @param {Row} row */
function replicas({ running, target_num_replicas: target }) {
  const text = `${number(running)} of ${number(target)}`;
  return h(
    "span.gauge.short",
    {},
    text,
    meter(running / target, running < target ? "warning" : "good"),
  );
}
