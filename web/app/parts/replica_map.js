// Replicas as small squares that show their rank, framed by gang and grouped by deployment.
import { linkTo } from "../lib/address.js";
import { keyOf } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { count, fullName, number, words } from "../lib/format.js";

const MAX_GROUPS = 6;
const MAX_SQUARES = 72; // For a node, shared among its groups.

const STATES = ["RUNNING", "STARTING", "UPDATING", "PENDING_MIGRATION", "STOPPING"];

/** Gangs are numbered by their ranks. @param {Api.Replica} replica @param {number} size */
export const gangOf = ({ rank }, size) => Math.floor(rank / size);

/**
 * The groups cut up by node. Replicas that have none are under null.
 * @param {Api.ReplicaGroup[]} groups
 */
export function byNode(groups) {
  const parts = groups.flatMap((group) =>
    [...Map.groupBy(group.replicas, ({ node }) => node)].map(([node, replicas]) => ({
      ...group,
      node,
      replicas,
    })),
  );
  return Map.groupBy(parts, ({ node }) => node);
}

/** @param {Api.ReplicaGroup[]} groups Of one node. @param {Api.Summary} summary */
export function replicaMap(groups, summary) {
  const shown = groups.slice(0, MAX_GROUPS);
  return [
    shown.map((one) => group(one, Math.floor(MAX_SQUARES / shown.length), summary)),
    groups.length > MAX_GROUPS &&
      h("p.muted.small", {}, `And ${count(groups.length - MAX_GROUPS, "more deployment")}.`),
  ];
}

/** @param {Api.ReplicaGroup} one @param {number} limit @param {Api.Summary} summary */
function group(one, limit, { headcounts, status }) {
  const { cluster, app, deployment, replicas } = one;
  const size = headcounts.find((known) => keyOf(known) === keyOf(one))?.gang_size ?? 1;
  const role = status.clusters.find(({ id }) => id === cluster)?.role;
  const href = linkTo("deployment", { app, deployment, find: replicas[0]?.node ?? "" });
  const gangs = Map.groupBy(replicas.slice(0, limit), ({ gang_id }) => gang_id);
  return h(
    "div.group",
    { key: keyOf(one) },
    h(
      "div.small",
      {},
      h("a", { href }, fullName(one)),
      role !== "active" && h("span.muted", {}, ` in the ${role ?? "old"} cluster`),
    ),
    h(
      "div.squares",
      {},
      [...gangs].map(([id, members]) => (id === null ? members.map(square) : gang(members, size))),
      replicas.length > limit && h("span.muted.small", {}, `+${number(replicas.length - limit)}`),
    ),
  );
}

/** @param {Api.Replica[]} members @param {number} size */
function gang(members, size) {
  const [first] = members;
  const name = first && `gang ${gangOf(first, size)}`;
  return h("span.gang", { key: first?.gang_id }, h("span", {}, name), members.map(square));
}

/** @param {Api.Replica} replica */
function square({ replica_id, rank, state, waiting }) {
  const label = `Rank ${rank}, ${words(state).toLowerCase()}`;
  const title = [label, waiting].filter(Boolean).join(": ");
  const props = { key: replica_id, role: "img", "aria-label": label, title, "data-state": state };
  return h("span.square", props, rank);
}

export const mapLegend = () =>
  h(
    "p.map-legend.muted.small",
    { "aria-hidden": "true" },
    STATES.map((state) =>
      h("span", {}, h("span.square", { "data-state": state }, 0), words(state)),
    ),
  );
