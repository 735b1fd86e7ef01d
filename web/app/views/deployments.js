// Every deployment, under the traffic of all that the filter lets through.
import { deploymentsOf, sameDeployment } from "../lib/deployments.js";
import { fullName } from "../lib/format.js";
import { watchRoute } from "../lib/sources.js";
import { card, empty, heading, loaded } from "../parts/basics.js";
import { deploymentTable } from "../parts/deployment_table.js";
import { filters, matcher, textFilter } from "../parts/filters.js";
import { paged } from "../parts/table.js";
import { trafficCharts } from "../parts/traffic.js";

const PAGE_SIZE = 25;

/** @param {Api.Summary} summary */
export function deploymentsView(summary) {
  const matches = matcher("find");
  const rows = deploymentsOf(summary).filter((row) => matches(fullName(row)));
  return [
    heading(
      "Deployments",
      "The charts add up all that are listed. Open one to see its own.",
      filters(textFilter("Find by name", "find")),
    ),
    loaded(watchRoute("traffic"), (traffic) =>
      trafficCharts(
        traffic,
        traffic.deployments.filter((series) => rows.some((row) => sameDeployment(row, series))),
      ),
    ),
    card(
      "All deployments",
      null,
      rows.length
        ? paged(rows, PAGE_SIZE, (page) => deploymentTable(page, summary))
        : empty("There is no such deployment."),
    ),
  ];
}
