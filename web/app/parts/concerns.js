// What `muster explain` says: each thing that is unsettled, its cause and its cure.
import { linkTo } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { fullName, words } from "../lib/format.js";
import { badge } from "./basics.js";
import { paged } from "./table.js";

const PAGE_SIZE = 5;

/** @param {Api.Concern[]} concerns @param {Api.Summary} summary */
export function concernList(concerns, { status }) {
  if (!concerns.length) return null;
  /** @param {Api.Concern[]} page */
  const items = (page) => page.map((one) => concern(one, status.clusters.length > 1));
  return h(
    "section.concerns",
    { "aria-label": "Explanations" },
    paged(concerns, PAGE_SIZE, items, "concerns"),
  );
}

/** @param {Api.Concern} one @param {boolean} nameCluster */
function concern(one, nameCluster) {
  const { kind, severity, cluster, app, deployment, node, subject } = one;
  const places = [
    deployment
      ? h("a", { href: linkTo("deployment", { app, deployment }) }, fullName(one))
      : app && h("b", {}, app),
    node && h("a", { href: linkTo("nodes", { find: node }) }, `node ${node}`),
    subject && subject !== `node ${node}` && h("span", {}, subject),
    nameCluster && cluster && !subject.includes(cluster) && h("span", {}, `cluster ${cluster}`),
  ];
  const logs = app && one.detail && linkTo("logs", { app, deployment });
  return h(
    "article.concern",
    { key: JSON.stringify([kind, cluster, app, deployment, node]), class: severity },
    h(
      "header",
      {},
      badge(severity, words(severity)),
      h("span.parts", {}, places),
      logs && h("a.aside", { href: logs }, "Logs"),
    ),
    h("p.cause", {}, one.cause),
    one.cure && h("p.cure", {}, withCode(one.cure)),
    one.detail &&
      h("details", {}, h("summary", {}, "Details"), h("pre", { tabindex: 0 }, one.detail)),
  );
}

/** Sets what stands between backquotes as code. @param {string} text */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
