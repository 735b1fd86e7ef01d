// Replicas as small squares that show their rank, framed by gang and grouped by deployment.
import { linkTo } from "../lib/address.js";
import { keyOf } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { count, fullName, number, words } from "../lib/format.js";

// What fits in one small card.
const GROUPS = 6;
const SQUARES = 72;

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

/**
 * @param {Api.ReplicaGroup[]} groups Of one node.
 * @param {Api.Summary} summary @param {number} room In small cards.
 */
export function replicaMap(groups, summary, room = 1) {
  const shown = groups.slice(0, room * GROUPS);
  const limit = Math.floor((room * SQUARES) / shown.length);
  const hidden = groups.length - shown.length;
  return h(
    "div.groups",
    {},
    shown.map((one) => group(one, limit, summary)),
    hidden > 0 && h("p.muted.small", {}, `And ${count(hidden, "more deployment")}.`),
    !groups.length && h("p.muted.small", {}, "No replica"),
  );
}

/** @param {Api.ReplicaGroup} one @param {number} limit @param {Api.Summary} summary */
function group(one, limit, { headcounts, status }) {
  const { cluster, app, deployment, replicas } = one;
  const size = headcounts.find((known) => keyOf(known) === keyOf(one))?.gang_size ?? 1;
  const role = status.clusters.find(({ id }) => id === cluster)?.role;
  const href = linkTo("deployment", { app, deployment, find: replicas[0]?.node ?? "" });
  return h(
    "div.group",
    { key: keyOf(one) },
    h(
      "div.small",
      {},
      h("a", { href }, fullName(one)),
      role !== "active" && h("span.muted", {}, ` in the ${role ?? "old"} cluster`),
    ),
    squares(replicas, size, limit),
  );
}

/** @param {Api.Replica[]} replicas Of one deployment. @param {number} size Of its gangs. */
export function squares(replicas, size, limit = SQUARES) {
  const gangs = Map.groupBy(replicas.slice(0, limit), ({ gang_id }) => gang_id);
  return h(
    "div.squares",
    {},
    [...gangs].map(([id, members]) => (id === null ? members.map(square) : gang(members, size))),
    replicas.length > limit && h("span.muted.small", {}, `+${number(replicas.length - limit)}`),
  );
}

/** @param {Api.Replica[]} members @param {number} size */
function gang(members, size) {
  const [first] = members;
  const name = first && `gang ${gangOf(first, size)}`;
  return h("span.gang", { key: first?.gang_id }, h("span", {}, name), members.map(square));
}

/** @param {Api.Replica} replica */
function square({ replica_id, rank, state, node, waiting }) {
  const label = `Rank ${rank}, ${words(state).toLowerCase()}`;
  const title = [label, node && `node ${node}`, waiting].filter(Boolean).join(" · ");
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
