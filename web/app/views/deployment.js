// One deployment: why it is unsettled, its traffic, and its replicas.
import { askToScale } from "../actions/scale.js";
import { linkTo, parameter } from "../lib/address.js";
import { deploymentsOf, keyOf, sameDeployment } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { count, fullName, number, words } from "../lib/format.js";
import { watchConcerns, watchRoster, watchRoute } from "../lib/sources.js";
import { button, card, empty, heading, loaded, stateBadge } from "../parts/basics.js";
import { concernList } from "../parts/concerns.js";
import { choiceFilter, filters, matcher, textFilter } from "../parts/filters.js";
import { gangOf, mapLegend, squares } from "../parts/replica_map.js";
import { paged, table } from "../parts/table.js";
import { trafficCharts } from "../parts/traffic.js";

/** @import { Row } from "../lib/deployments.js" */

const PAGE_SIZE = 50;

/** @param {Api.Summary} summary */
export function deploymentView(summary) {
  const place = { app: parameter("app"), deployment: parameter("deployment") };
  const row = deploymentsOf(summary).find((known) => sameDeployment(known, place));
  if (!row) return [heading(fullName(place), null), empty("There is no such deployment now.")];

  const concerns = (watchConcerns(summary).data?.concerns ?? []).filter(
    ({ app, deployment }) => app === row.app && ["", row.deployment].includes(deployment),
  );
  const roster = watchRoster(summary);
  const own = roster.data?.groups.find((group) => keyOf(group) === keyOf(row))?.replicas ?? [];
  return [
    heading(
      fullName(row),
      h("span.parts", {}, stateBadge(row.status), h("span", {}, headline(row))),
      h("a.button", { href: linkTo("events", place) }, "Events"),
      h("a.button", { href: linkTo("logs", place) }, "Logs"),
      button("Scale", () => askToScale(row, summary)),
    ),
    concernList(concerns, summary),
    own.length > 0 && card("Ranks", mapLegend(), squares(own, row.gang_size)),
    loaded(watchRoute("traffic"), (traffic) =>
      trafficCharts(
        traffic,
        traffic.deployments.filter((series) => sameDeployment(series, row)),
      ),
    ),
    card(
      "Replicas",
      filters(
        choiceFilter("State", "state", Object.keys(row.states), words),
        textFilter("Rank, node or id", "find"),
      ),
      loaded(roster, ({ groups }) =>
        replicaTable(
          groups.filter((group) => sameDeployment(group, row)),
          row,
        ),
      ),
    ),
  ];
}

/** @param {Row} row */
const headline = ({ running, target_num_replicas: target, gang_size, autoscales }) => [
  `${number(running)} of ${count(target, "replica")} running`,
  gang_size > 1 && `, in gangs of ${gang_size}`,
  autoscales && ", autoscaled",
];

/**
 * A whole rank or node name finds only its own replicas, though it is part of others' too.
 * @param {Api.ReplicaGroup[]} groups @returns {(replica: Api.Replica) => boolean}
 */
function replicaFinder(groups) {
  const [wanted, matches] = [parameter("find").trim(), matcher("find")];
  /** @param {Api.Replica} replica */
  const isNamed = ({ rank, node }) => String(rank) === wanted || node === wanted;
  if (groups.some(({ replicas }) => replicas.some(isNamed))) return isNamed;
  return ({ node, replica_id }) => matches(node ?? "", replica_id);
}

/** @param {Api.ReplicaGroup[]} groups One for each cluster. @param {Row} row */
function replicaTable(groups, { app, deployment, gang_size }) {
  const [state, isFound] = [parameter("state"), replicaFinder(groups)];
  const replicas = groups.flatMap(({ cluster, replicas }) =>
    replicas
      .filter((replica) => ["", replica.state].includes(state))
      .filter(isFound)
      .map((replica) => ({ ...replica, cluster })),
  );
  if (!replicas.length) return empty("There is no such replica.");

  /** @param {Api.Replica} replica */
  const id = ({ replica_id, pid }) => {
    const href = linkTo("logs", { app, deployment, replica: replica_id });
    return pid === null ? h("code", {}, replica_id) : h("a", { href }, h("code", {}, replica_id));
  };
  /** @param {Api.Replica} replica */
  const note = ({ waiting, outdated }) => waiting || (outdated && "Runs an earlier version.");
  return paged(replicas, PAGE_SIZE, (page) =>
    table(page, (replica) => replica.replica_id, [
      { title: "Rank", kind: "tight", cell: (replica) => replica.rank },
      gang_size > 1 && { title: "Gang", kind: "tight", cell: (one) => gangOf(one, gang_size) },
      { title: "State", kind: "tight", cell: (replica) => stateBadge(replica.state) },
      { title: "Node", cell: (replica) => replica.node ?? "–" },
      { title: "Replica", cell: id },
      groups.length > 1 && { title: "Cluster", cell: ({ cluster }) => h("code", {}, cluster) },
      { title: "Process", cell: (replica) => replica.pid ?? "–" },
      page.some(note) && { title: "Note", kind: "wide", cell: note },
    ]),
  );
}
