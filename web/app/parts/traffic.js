// Rate, latency, errors and queue over time, of one deployment or of several together.
import { combine, highest, sum } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { latency, number, perSecond } from "../lib/format.js";
import { empty } from "./basics.js";
import { chart } from "./chart.js";

/** @param {Api.Traffic} traffic @param {Api.Series[]} series */
export function trafficCharts(traffic, series) {
  if (!series[0]?.rate.length) return h("div.card", {}, empty("No traffic has been measured yet."));
  /** @type {import("./chart.js").Chart[]} */
  const charts = [
    {
      title: "Requests",
      format: perSecond,
      lines: [{ name: "Answered", values: combine(series, "rate", sum) }],
    },
    {
      // Percentiles cannot be added up.
      title: series.length > 1 ? "Latency of the slowest" : "Latency",
      format: latency,
      lines: [
        { name: "p50", values: combine(series, "p50_ms", highest) },
        { name: "p99", values: combine(series, "p99_ms", highest) },
      ],
    },
    {
      title: "Errors",
      format: perSecond,
      lines: [{ name: "Failed", values: combine(series, "errors", sum), tone: "error" }],
    },
    {
      title: "Queue",
      format: number,
      lines: [
        { name: "Ongoing", values: combine(series, "ongoing", sum) },
        { name: "Queued", values: combine(series, "queued", sum) },
      ],
    },
  ];
  return h(
    "div.charts",
    {},
    charts.map((one) => chart(one, traffic)),
  );
}
