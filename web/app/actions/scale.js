// Changing how many replicas a deployment has.
import { h } from "../lib/dom.js";
import { count, fullName } from "../lib/format.js";
import { V1 } from "../lib/http.js";
import { redraw } from "../lib/redraw.js";
import { post } from "../lib/session.js";
import { notice } from "../parts/basics.js";
import { withCode } from "../parts/concerns.js";
import { ask } from "./question.js";

const AUTOSCALED =
  "It autoscales, so its load decides how many replicas it has. To change the range, deploy " +
  "other `min_replicas` and `max_replicas` in its `autoscaling_config`.";

/** @param {import("../lib/deployments.js").Row} row @param {Api.Summary} summary */
export function askToScale(row, { status }) {
  const title = `Scale ${fullName(row)}?`;
  if (row.autoscales) return ask({ title, body: () => h("p", {}, withCode(AUTOSCALED)) });

  const { target_num_replicas: present, gang_size: step } = row;
  const capacity = status.target_capacity ?? 100;
  let wanted = present;
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    wanted = target.validity.valid ? target.valueAsNumber : present;
    redraw();
  };
  const field = { name: "replicas", type: "number", min: 0, step, required: true, value: present };
  ask({
    title,
    body: () => [
      h(
        "p",
        {},
        `Its target is ${count(present, "replica")}`,
        step > 1 && `, in gangs of ${step}`,
        ".",
      ),
      h("label", {}, "Replicas", h("input", { ...field, autofocus: true, oninput })),
      h("p.plan.strong", { "aria-live": "polite" }, outcome(wanted - present)),
      capacity < 100 &&
        notice(
          "warning",
          withCode(`With \`target_capacity\`, ${capacity}% of a config's count run.`),
        ),
      h("p.muted.small", {}, "It becomes a new revision. Deploying your file again can undo it."),
    ],
    answer: {
      label: "Scale",
      async act(form) {
        const replicas = Number(form.get("replicas"));
        const [app, deployment] = [row.app, row.deployment].map(encodeURIComponent);
        const route = `${V1}/applications/${app}/deployments/${deployment}/scale`;
        const { revision } = await post(route, { num_replicas: replicas });
        return `Revision ${revision} gives ${fullName(row)} ${count(replicas, "replica")}.`;
      },
    },
  });
}

/** @param {number} added */
function outcome(added) {
  if (added === 0) return "Nothing would change.";
  return added > 0
    ? `${count(added, "replica")} would start, as far as there is room.`
    : `${count(-added, "replica")} would finish serving and stop.`;
}
