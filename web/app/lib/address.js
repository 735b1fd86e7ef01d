// The view and its filters live in the address, as in "#/logs?app=chat", so that a reload keeps
// them and a link carries them.
import { withQuery } from "./http.js";
import { redraw } from "./redraw.js";

const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

export const viewName = () => /^#\/(\w*)/.exec(location.hash)?.[1] ?? "";

/** @param {string} name */
export const parameter = (name) => parameters().get(name) ?? "";

/** @param {string} view @param {Record<string, string>} query */
export const linkTo = (view, query = {}) => withQuery(`#/${view}`, query);

/** This view, with some parameters changed. @param {Record<string, string>} changes */
export const linkHere = (changes) =>
  linkTo(viewName(), { ...Object.fromEntries(parameters()), ...changes });

/** Leaves no entry in the browser's history. @param {Record<string, string>} changes */
export function setParameters(changes) {
  history.replaceState(null, "", linkHere(changes));
  redraw();
}
