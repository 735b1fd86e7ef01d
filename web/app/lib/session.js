// The credential of this browser. It is no cookie: those ignore ports, so the applications on this
// host would get it, and a browser would send it on another site's behalf.
import { ApiError, asApiError, request, V1 } from "./http.js";
import { redraw } from "./redraw.js";

// Behind a proxy, several services may share an origin.
const STORED = `muster.session ${location.pathname}`;

/** Why the user is asked to sign in, or empty. */
export let signInProblem = "";

export const session = () => localStorage.getItem(STORED) ?? "";

/** @param {string} path */
export const get = (path) => request("GET", path, session());

/** @param {string} path @param {object} [body] */
export const post = (path, body) => request("POST", path, session(), body);

/**
 * Trades the token or a ticket for a session. Neither is kept.
 * @param {string} secret @param {string} ifRefused
 */
export async function signIn(secret, ifRefused) {
  try {
    // No header could carry it.
    if (!/^[ -~]+$/.test(secret)) throw new ApiError(403, "");
    localStorage.setItem(STORED, (await request("POST", `${V1}/sessions`, secret)).session);
    signInProblem = "";
  } catch (thrown) {
    const error = asApiError(thrown);
    signInProblem = error.refusesCredential ? ifRefused : `Cannot sign in: ${error.message}.`;
  }
  redraw();
}

export function signOut(reason = "") {
  localStorage.removeItem(STORED);
  signInProblem = reason;
  redraw();
}

/** Signs in by the link of `muster dashboard`, if that is the address. */
export async function takeTicket() {
  const ticket = /^#ticket=(\w+)$/.exec(location.hash)?.[1];
  if (!ticket) return;
  history.replaceState(null, "", "#/");
  await signIn(ticket, "That link has been used, or has expired.");
}
