// The small pieces that every view is made of.
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { icon } from "./icons.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @typedef {"good" | "busy" | "idle" | Api.Severity} Tone
 */

/** @type {Record<string, Tone>} */
const TONES = {
  RUNNING: "good",
  HEALTHY: "good",
  ALIVE: "good",
  PENDING_MIGRATION: "warning",
  RESTARTING: "warning",
  UNHEALTHY: "error",
  DEPLOY_FAILED: "error",
  DEAD: "error",
  STOPPING: "idle",
  DELETING: "idle",
};

/** Each tone has an icon of its own, so colour is never the only signal.
 * @param {Tone} tone @param {string} text */
export const badge = (tone, text) => h("span.badge", { class: tone }, icon(tone), text);

/** @param {string} state Of an application, a deployment, a replica or an actor. */
export const stateBadge = (state) => badge(TONES[state.toUpperCase()] ?? "busy", words(state));

/** @param {Tone} tone @param {Child[]} content */
export const notice = (tone, ...content) =>
  h("div.notice", { class: tone }, icon(tone), h("div", {}, content));

/** @param {Child[]} content */
export const empty = (...content) => h("p.empty", {}, content);

/** @param {string} title @param {Child} subtitle @param {Child[]} actions */
export const heading = (title, subtitle, ...actions) =>
  h(
    "header.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p.muted", {}, subtitle)),
    h("div.actions", {}, actions),
  );

/** @param {string} title @param {Child} aside @param {Child[]} content */
export const card = (title, aside, ...content) =>
  h(
    "section.card",
    { key: title, "aria-label": title },
    h("header", {}, h("h2", {}, title), aside),
    content,
  );

/** @param {string} text @param {() => void} onclick @param {string} [label] Starts with `text`. */
export const button = (text, onclick, label) =>
  h("button", { type: "button", onclick, "aria-label": label }, text);

/** A bar that repeats what the text beside it says. @param {number} share @param {Tone} [tone] */
export const meter = (share, tone) =>
  h("span.meter", {
    class: tone,
    "aria-hidden": "true",
    vars: { share: Math.min(1, share || 0) },
  });

/** @param {Record<string, Child>} entries Those that are false are left out. */
export const facts = (entries) =>
  h(
    "dl.facts",
    {},
    Object.entries(entries).map(
      ([name, value]) => value !== false && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

/**
 * Shows a feed's data, or says why there is none or why it is old.
 * @template T
 * @param {import("../lib/feeds.js").Reading<T>} reading @param {(data: T) => Child} show
 * @returns {Child}
 */
export function loaded({ data, error }, show) {
  // If nothing answers, the frame says so once for all.
  const worthSaying = error && (error.status !== 0 || data === undefined);
  return [
    worthSaying && notice("warning", `This cannot be read just now: ${error.message}`),
    data === undefined ? !error && empty("Loading…") : show(data),
  ];
}
