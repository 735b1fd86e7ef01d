// Controls that narrow a view. Each is bound to a parameter of the address.
import { parameter, setParameters } from "../lib/address.js";
import { h } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/** @param {string} name */
const bound = (name) => ({
  name,
  value: parameter(name),
  /** @param {{target: HTMLInputElement}} event */
  oninput: ({ target }) => setParameters({ [name]: target.value, page: "" }),
});

/** @param {Child[]} controls */
export const filters = (...controls) => h("search.filters", {}, controls);

/** @param {string} label @param {string} name @param {import("../lib/dom.js").Props} props */
export const textFilter = (label, name, props = {}) =>
  h(
    "label",
    {},
    label,
    h("input", { type: "search", autocomplete: "off", ...props, ...bound(name) }),
  );

/**
 * @param {string} label @param {string} name @param {string[]} values
 * @param {(value: string) => string} describe
 */
export function choiceFilter(label, name, values, describe = String) {
  // What was chosen stays on offer, even if it is gone.
  const options = [...new Set(["", ...values, parameter(name)])].map((value) =>
    h("option", { key: value, value }, value ? describe(value) : "All"),
  );
  return h(
    "label",
    {},
    h("span", {}, label),
    h("select", { "aria-label": label, ...bound(name) }, options),
  );
}

/** By application, deployment and rank. @param {Api.Summary} summary */
export function placeFilters({ status, headcounts }) {
  const apps = status.clusters.flatMap((cluster) => Object.keys(cluster.applications));
  const deployments = headcounts
    .filter(({ app }) => ["", app].includes(parameter("app")))
    .map(({ deployment }) => deployment);
  return [
    choiceFilter("Application", "app", apps),
    choiceFilter("Deployment", "deployment", deployments),
    textFilter("Rank", "rank", { type: "number", min: 0 }),
  ];
}

/** What `placeFilters` are set to. */
export const chosenPlace = () => ({
  app: parameter("app"),
  deployment: parameter("deployment"),
  rank: parameter("rank"),
});

/** A test of whether any text has what was typed into that filter. @param {string} name */
export function matcher(name) {
  const wanted = parameter(name).trim().toLowerCase();
  return (/** @type {string[]} */ ...texts) =>
    texts.some((text) => text.toLowerCase().includes(wanted));
}
