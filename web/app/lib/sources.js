// What the views watch.
import { watch } from "./feeds.js";
import { V1, withQuery } from "./http.js";
import { get } from "./session.js";

/** @import { Reading } from "./feeds.js" */

const SLOW_PAUSE_MS = 5_000;
const FOLLOWER_PAUSE_MS = 250; // For feeds that ask only when the summary gives them cause.
const MAX_CONCERN_AGE_S = 8;
export const MAX_EVENTS = 500;
export const MAX_LOG_LINES = 1_000;
const MAX_LINE_LENGTH = 4_000;

/** @returns {Reading<Api.Summary>} */
export const watchSummary = () => watch("summary", () => get("api/dashboard/summary"));

/**
 * The replicas, which are fetched only when the summary says that they have changed.
 * @param {Api.Summary} summary @returns {Reading<Api.Roster>}
 */
export function watchRoster({ roster_version: version }) {
  /** @param {Api.Roster | undefined} known */
  const load = async (known) => (known?.version === version ? known : get("api/dashboard/roster"));
  return watch("roster", load, FOLLOWER_PAUSE_MS);
}

/**
 * The service asks its controllers for these, so they are fetched when the summary has changed,
 * and otherwise only now and then.
 * @typedef {{concerns: Api.Concern[], stamp: string, time: number}} ConcernFeed
 * @param {Api.Summary} summary @returns {Reading<ConcernFeed>}
 */
export function watchConcerns({ status, roster_version, time }) {
  /** @param {ConcernFeed | undefined} known */
  const load = async (known) => {
    const stamp = JSON.stringify([status, roster_version]);
    if (known?.stamp === stamp && Math.abs(time - known.time) < MAX_CONCERN_AGE_S) return known;
    return { ...(await get(`${V1}/explain`)), stamp, time };
  };
  return watch("explain", load, FOLLOWER_PAUSE_MS);
}

/**
 * @template {keyof Api.Replies} R
 * @param {R} route @param {Record<string, string>} filters @returns {Reading<Api.Replies[R]>}
 */
export function watchRoute(route, filters = {}) {
  const path = withQuery(`${V1}/${route}`, filters);
  return watch(path, () => get(path), route === "logs" ? SLOW_PAUSE_MS : undefined);
}

/**
 * The latest events, newest first. Each has an `id` that it keeps.
 * @typedef {{events: (Api.Event & {id: number})[], cursor: string}} EventFeed
 * @param {Record<string, string>} filters @returns {Reading<EventFeed>}
 */
export function watchEvents(filters = {}, limit = MAX_EVENTS) {
  const query = { ...filters, tail: String(limit) };
  return watch(withQuery("events", query), async (/** @type {EventFeed=} */ known) => {
    /** @type {{events: Api.Event[], cursor: string}} */
    const reply = await get(withQuery(`${V1}/events`, { ...query, after: known?.cursor ?? "" }));
    const first = (known?.events[0]?.id ?? 0) + 1;
    const added = reply.events.map((event, index) => ({ ...event, id: first + index })).reverse();
    return { events: [...added, ...(known?.events ?? [])].slice(0, limit), cursor: reply.cursor };
  });
}

/**
 * The end of one log. The last line is the one that is still being written, often empty, and
 * `dropped` counts the lines that have left at the top.
 * @typedef {{lines: string[], dropped: number, cursor: string}} LogFeed
 * @param {string} replica @returns {Reading<LogFeed>}
 */
export function watchLog(replica) {
  const path = `${V1}/logs/${encodeURIComponent(replica)}`;
  const tail = () => get(withQuery(path, { tail: String(MAX_LOG_LINES) }));
  return watch(path, async (/** @type {LogFeed=} */ known) => {
    if (!known) return extended({ lines: [], dropped: 0, cursor: "" }, await tail());
    const piece = await get(withQuery(path, { cursor: known.cursor }));
    if (!piece.more) return extended(known, piece);
    // It is written faster than we read, so skip to its end.
    const dropped = known.dropped + known.lines.length;
    return extended({ lines: [], dropped, cursor: "" }, await tail());
  });
}

/** @param {LogFeed} known @param {{text: string, cursor: string}} piece @returns {LogFeed} */
function extended(known, { text, cursor }) {
  const added = ((known.lines.at(-1) ?? "") + text)
    .split("\n")
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line));
  const lines = [...known.lines.slice(0, -1), ...added];
  const excess = Math.max(0, lines.length - MAX_LOG_LINES - 1);
  return { lines: lines.slice(excess), dropped: known.dropped + excess, cursor };
}
