// The map: each node with what is free on it and which ranks it holds.
import { askToDrain, askToUndrain } from "../actions/drain.js";
import { linkTo } from "../lib/address.js";
import { sum } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { amount, count, time } from "../lib/format.js";
import { watchConcerns, watchRoster, watchRoute } from "../lib/sources.js";
import { badge, button, empty, heading, loaded, meter } from "../parts/basics.js";
import { concernList } from "../parts/concerns.js";
import { filters, matcher, textFilter } from "../parts/filters.js";
import { byNode, mapLegend, replicaMap } from "../parts/replica_map.js";
import { paged } from "../parts/table.js";

const PAGE_SIZE = 12;
const MAX_LABELS = 4;

/** @param {Api.Summary} summary */
export function nodesView(summary) {
  const reading = watchRoute("nodes");
  const placed = byNode(watchRoster(summary).data?.groups ?? []);
  const concerns = (watchConcerns(summary).data?.concerns ?? []).filter(
    ({ node, severity }) => node && severity !== "info",
  );
  const matches = matcher("find");
  /** @param {Api.Node[]} page */
  const cards = (page) => {
    // Few nodes share the room of a full page, so a lone machine shows all that it runs.
    const room = Math.floor(PAGE_SIZE / page.length);
    return h(
      "div.nodes",
      {},
      unplaced(placed.get(null), summary),
      page.map((node) =>
        nodeCard(node, replicaMap(placed.get(node.name) ?? [], summary, room), summary),
      ),
    );
  };
  return [
    heading(
      "Nodes",
      reading.data && totals(reading.data.nodes),
      filters(textFilter("Find by name or label", "find")),
    ),
    concernList(concerns, summary),
    loaded(reading, ({ nodes }) => {
      const found = nodes.filter((node) => matches(node.name, ...labelsOf(node)));
      return found.length ? paged(found, PAGE_SIZE, cards) : empty("There is no such node.");
    }),
    mapLegend(),
  ];
}

/** @param {Api.Node} node */
const labelsOf = ({ labels }) => Object.entries(labels).map(([name, value]) => `${name}=${value}`);

/** @param {Api.Node} node @param {string} resource */
const freeOn = ({ resources, used }, resource) =>
  Math.max(0, (resources[resource] ?? 0) - (used[resource] ?? 0));

/** @param {Api.Node[]} nodes */
function totals(nodes) {
  const open = nodes.filter(({ draining }) => !draining);
  const free = ["CPU", "GPU"]
    .filter((resource) => nodes.some(({ resources }) => resources[resource]))
    .map((name) => `${amount(name, sum(open.map((node) => freeOn(node, name))))} ${name} free`);
  const draining = nodes.length - open.length;
  return [count(nodes.length, "node"), draining && `${draining} draining`, ...free]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Api.ReplicaGroup[] | undefined} groups @param {Api.Summary} summary */
function unplaced(groups, summary) {
  if (!groups) return null;
  const total = count(sum(groups.map(({ replicas }) => replicas.length)), "replica");
  return h(
    "section.card.node.unplaced",
    { "aria-label": "Without a node" },
    h("header", {}, h("h2", {}, "Without a node"), badge("busy", total)),
    replicaMap(groups, summary),
    h("a.small", { href: linkTo("service") }, "Why they wait"),
  );
}

/** @param {Api.Node} node @param {import("../lib/dom.js").Child} map @param {Api.Summary} summary */
function nodeCard(node, map, summary) {
  const { name, draining } = node;
  const [verb, ask] = draining ? ["Undrain", askToUndrain] : ["Drain", askToDrain];
  const labels = labelsOf(node);
  return h(
    "section.card.node",
    { key: `node ${name}`, class: draining && "draining", "aria-label": `Node ${name}` },
    h(
      "header",
      {},
      h("h2", {}, name),
      state(node),
      button(verb, () => ask(name, summary.status), `${verb} ${name}`),
    ),
    labels.length > 0 &&
      h(
        "p.tags",
        {},
        labels.slice(0, MAX_LABELS).map((label) => h("span.tag", {}, label)),
        labels.length > MAX_LABELS &&
          h("span.tag", { title: labels.join("\n") }, `+${labels.length - MAX_LABELS}`),
      ),
    h(
      "div.resources",
      {},
      Object.entries(node.resources).map(([kind, total]) =>
        resource(kind, freeOn(node, kind), total),
      ),
    ),
    map,
  );
}

/** @param {Api.Node} node */
function state({ draining, replicas, drain_deadline: deadline }) {
  if (!draining) return badge("good", "Ready");
  if (!replicas) return badge("idle", "Drained");
  return badge("warning", deadline === null ? "Draining" : `Draining until ${time(deadline)}`);
}

/** @param {string} name @param {number} free @param {number} total */
const resource = (name, free, total) =>
  h(
    "div.gauge.small",
    { key: name },
    h(
      "span.pair",
      {},
      h("span", {}, name),
      h("span.muted", {}, h("b", {}, amount(name, free)), ` of ${amount(name, total)} free`),
    ),
    meter(1 - free / total),
  );
