// What surrounds every view: the navigation, the state of the connection, and any question.
import { question, receipt } from "../actions/question.js";
import { linkTo, viewName } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { signOut } from "../lib/session.js";
import { watchConcerns, watchSummary } from "../lib/sources.js";
import { otherTheme, toggleTheme } from "../lib/theme.js";
import { deploymentView } from "../views/deployment.js";
import { deploymentsView } from "../views/deployments.js";
import { eventsView } from "../views/events.js";
import { historyView } from "../views/history.js";
import { logsView } from "../views/logs.js";
import { nodesView } from "../views/nodes.js";
import { serviceView } from "../views/service.js";
import { tasksView } from "../views/tasks.js";
import { empty, notice } from "./basics.js";
import { icon } from "./icons.js";
import { brand } from "./sign_in.js";

/**
 * @typedef {object} Page
 * @property {string} name In the address.
 * @property {string} title
 * @property {import("./icons.js").IconName} section The entry of the navigation that it is under.
 * @property {(summary: Api.Summary) => import("../lib/dom.js").Child} show
 */

/** @type {Page} */
const HOME = { name: "service", title: "Service", section: "service", show: serviceView };

/** @type {Page[]} */
const PAGES = [
  HOME,
  { name: "deployments", title: "Deployments", section: "deployments", show: deploymentsView },
  { name: "deployment", title: "Deployment", section: "deployments", show: deploymentView },
  { name: "nodes", title: "Nodes", section: "nodes", show: nodesView },
  { name: "events", title: "Events", section: "events", show: eventsView },
  { name: "logs", title: "Logs", section: "logs", show: logsView },
  { name: "tasks", title: "Tasks", section: "tasks", show: tasksView },
  { name: "history", title: "History", section: "history", show: historyView },
];

/** @type {Page | undefined} */
let drawn;

export function frame() {
  const page = PAGES.find(({ name }) => name === viewName()) ?? HOME;
  const { data: summary, error } = watchSummary();
  if (error?.refusesCredential) signOut("Your session has ended.");
  const concerns = (summary && watchConcerns(summary).data?.concerns) ?? [];
  const troubles = concerns.filter(({ severity }) => severity !== "info").length;
  document.title = `${troubles ? `(${troubles}) ` : ""}${page.title} · Muster`;

  /** Only going to another view moves the focus. @param {HTMLElement} main */
  const arrive = (main) => {
    if (drawn && drawn !== page) {
      main.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    drawn = page;
  };
  const skip = () => document.querySelector("main")?.focus();
  return h(
    "div.frame",
    {},
    h("button.skip", { type: "button", onclick: skip }, "Skip to the content"),
    h("header.side", {}, brand(), navigation(page, troubles), tools(!error)),
    h(
      "main",
      { tabindex: -1, after: arrive },
      h("div.outage", { role: "alert" }, error && outage(error, summary)),
      h("div.view", { key: page.name }, summary ? page.show(summary) : !error && empty("Loading…")),
    ),
    question(),
    receipt(),
  );
}

/** @param {Page} current @param {number} troubles */
function navigation(current, troubles) {
  const links = PAGES.filter(({ name, section }) => name === section).map((page) =>
    h(
      "a",
      { href: linkTo(page.name), "aria-current": page.section === current.section && "page" },
      icon(page.section),
      page.title,
      page === HOME &&
        troubles > 0 &&
        h("span.tally", {}, troubles, h("span.unseen", {}, " stuck or failing")),
    ),
  );
  return h("nav", { "aria-label": "Views" }, links);
}

/** @param {boolean} live */
function tools(live) {
  /** @param {import("./icons.js").IconName} name @param {string} label @param {() => void} onclick */
  const tool = (name, label, onclick) =>
    h("button.quiet", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
  return h(
    "div.tools",
    {},
    h("span.link-state", { class: live ? "good" : "error" }, live ? "Live" : "Offline"),
    tool(otherTheme(), `Use the ${otherTheme()} theme`, toggleTheme),
    tool("leave", "Sign out", () => signOut()),
  );
}

/** @param {Error} error @param {Api.Summary | undefined} summary */
function outage(error, summary) {
  return notice(
    "error",
    h("b", {}, `No connection: ${error.message}. `),
    summary && `This is how it was at ${time(summary.time)}. `,
    "The page keeps trying.",
  );
}
