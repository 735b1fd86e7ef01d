// Tasks and actors: what runs, what waits and why, and what had to be tried again.
import { sum } from "../lib/deployments.js";
import { h } from "../lib/dom.js";
import { number, time } from "../lib/format.js";
import { watchRoute } from "../lib/sources.js";
import { card, empty, heading, loaded, stateBadge } from "../parts/basics.js";
import { paged, table } from "../parts/table.js";

const PAGE_SIZE = 20;

export function tasksView() {
  return [
    heading("Tasks", "Remote functions and actors."),
    loaded(watchRoute("tasks"), ({ clusters }) =>
      clusters.length
        ? clusters.map((tasks) => cluster(tasks, clusters.length > 1))
        : empty("No cluster has reported on its tasks."),
    ),
  ];
}

/** @param {Api.ClusterTasks} tasks @param {boolean} named */
function cluster(tasks, named) {
  const { workers, running, waiting } = tasks;
  const figures = Object.entries({
    Running: number(sum(running.map(({ count }) => count))),
    Waiting: number(sum(waiting.map(({ count }) => count))),
    "Workers busy": `${number(workers.busy)} of ${number(workers.busy + workers.idle)}`,
    "Retries so far": number(tasks.retries_total),
  }).map(([name, value]) => h("div.card", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value))));
  return h(
    "div.view",
    { key: tasks.cluster },
    named && h("h2", {}, `Cluster ${tasks.cluster}`),
    h("dl.figures", {}, figures),
    list(
      "Tasks",
      "No task runs or waits.",
      [...waiting, ...running.map((task) => ({ ...task, reason: null }))],
      [
        { title: "Task", kind: "wide", cell: ({ name }) => h("b", {}, name) },
        {
          title: "State",
          cell: ({ reason }) => stateBadge(reason === null ? "RUNNING" : "WAITING"),
        },
        { title: "Count", cell: ({ count }) => number(count) },
        { title: "Why", kind: "wide", cell: ({ reason }) => reason },
      ],
    ),
    list(
      "Retries",
      "No task has been tried again.",
      tasks.retries.toSorted((a, b) => b.time - a.time),
      [
        { title: "Task", kind: "wide", cell: ({ name }) => h("b", {}, name) },
        { title: "Time", kind: "tight", cell: (retry) => time(retry.time) },
        { title: "Attempt", cell: ({ attempt }) => attempt },
        { title: "Failed on", cell: ({ failed_node }) => failed_node || "–" },
        { title: "Tried on", cell: ({ node }) => node || "–" },
        { title: "Why", kind: "wide", cell: ({ reason }) => reason },
      ],
    ),
    list("Actors", "There is no actor.", tasks.actors, [
      { title: "Actor", kind: "wide", cell: ({ name }) => h("b", {}, name) },
      { title: "State", cell: ({ state }) => stateBadge(state) },
      { title: "Node", cell: ({ node }) => node || "–" },
      { title: "Restarts", cell: ({ restarts }) => restarts },
      { title: "Why", kind: "wide", cell: ({ reason }) => reason },
    ]),
  );
}

/**
 * @template {{name: string, time?: number}} T
 * @param {string} title @param {string} ifNone @param {T[]} rows
 * @param {import("../parts/table.js").Column<T>[]} columns
 */
function list(title, ifNone, rows, columns) {
  /** @param {T[]} page */
  const show = (page) => table(page, (row) => `${row.name} ${row.time}`, columns);
  const content = rows.length ? paged(rows, PAGE_SIZE, show, title.toLowerCase()) : empty(ifNone);
  return card(title, null, content);
}
