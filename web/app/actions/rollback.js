// Deploying an earlier revision again.
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { V1 } from "../lib/http.js";
import { post } from "../lib/session.js";
import { preview } from "./plan.js";
import { ask } from "./question.js";

/** @param {Api.Revision} earlier */
export function askToRollBack({ revision, cause, time: when }) {
  const plan = preview({ rollback: revision });
  ask({
    title: `Roll back to revision ${revision}?`,
    body: () => [h("p", {}, `Its config (${cause}, ${time(when)}) is deployed again.`), plan()],
    answer: {
      label: "Roll back",
      async act() {
        const reply = await post(`${V1}/rollback`, { revision });
        const done = `Revision ${reply.revision} has the config of revision ${revision}.`;
        return [done, ...reply.warnings].join(" ");
      },
    },
  });
}
