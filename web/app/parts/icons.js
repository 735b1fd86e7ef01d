// Line icons on a grid of 16. They only ever stand beside words.
import { h } from "../lib/dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const PATHS = {
  good: `${RING}M5.4 8.2l1.8 1.8l3.4-3.8`,
  busy: `${RING}M8 4.75V8l2.2 1.4`,
  info: `${RING}M8 7.5V11M8 5.1v.01`,
  idle: `${RING}M5.5 8h5`,
  warning: "M8 2l6.4 11.5H1.6zM8 6.5v3M8 11.5v.01",
  error: "M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM6 6l4 4M10 6l-4 4",
  service: "M1.5 8h3l2-5l3 10l2-5h3",
  deployments: "M8 2l6 3l-6 3l-6-3zM2 8l6 3l6-3M2 11l6 3l6-3",
  nodes: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75v.01M4.5 11.25v.01",
  events: "M6 4h8M6 8h8M6 12h8M2.5 4v.01M2.5 8v.01M2.5 12v.01",
  logs: "M1.75 2.75h12.5v10.5H1.75zM4.5 6l2 2l-2 2M8.5 10.25h3",
  tasks: "M2 4.5L3.5 6L6 3M2 11.5L3.5 13L6 10M8.5 4.5H14M8.5 11.5H14",
  history: "M2.4 6a6 6 0 1 1-.2 3.5M2 2.5V6h3.5M8 5v3l2 1.5",
  dark: "M13.5 9.5a6 6 0 1 1-7-7a5 5 0 0 0 7 7",
  light: `M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1
    M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7`,
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3l-3 3",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: PATHS[name] }));
