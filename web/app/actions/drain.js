// Draining a node, and ending that.
import { h } from "../lib/dom.js";
import { V1 } from "../lib/http.js";
import { post } from "../lib/session.js";
import { preview } from "./plan.js";
import { ask } from "./question.js";

/** @param {string} node @param {string} action */
const routeOf = (node, action) => `${V1}/nodes/${encodeURIComponent(node)}/${action}`;

/** @param {string} command */
const leftToKubectl = (command) => [
  h("p", {}, "Kubernetes manages this node, and Muster follows it. Run:"),
  h("pre", {}, command),
];

/** @param {string} node @param {Api.Status} status */
export function askToDrain(node, status) {
  const title = `Drain node ${node}?`;
  const plan = preview({ drain: node });
  if (status.resource) {
    const command = `kubectl drain ${node} --ignore-daemonsets --delete-emptydir-data`;
    return ask({ title, body: () => [leftToKubectl(command), plan()] });
  }
  const deadline = { name: "deadline", type: "number", min: 0, step: "any", placeholder: "None" };
  ask({
    title,
    body: () => [
      h("p", {}, "It gets no new replica, and each of its own stops once it is replaced."),
      plan(),
      h("label", {}, "Deadline in seconds", h("input", deadline)),
      h("p.muted.small", {}, "At the deadline they stop even if there is no room for them."),
    ],
    answer: {
      label: "Drain",
      async act(form) {
        const seconds = form.get("deadline");
        await post(routeOf(node, "drain"), seconds ? { deadline_s: Number(seconds) } : {});
        return `Node ${node} is being drained.`;
      },
    },
  });
}

/** @param {string} node @param {Api.Status} status */
export function askToUndrain(node, status) {
  const title = `Undrain node ${node}?`;
  if (status.resource) return ask({ title, body: () => leftToKubectl(`kubectl uncordon ${node}`) });
  ask({
    title,
    body: () => h("p", {}, "It takes new replicas again. Those that have moved do not come back."),
    answer: {
      label: "Undrain",
      async act() {
        await post(routeOf(node, "undrain"));
        return `Node ${node} takes replicas again.`;
      },
    },
  });
}
