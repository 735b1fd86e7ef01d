// Polling. A feed lives for as long as each drawing of the page watches it, so only what is on
// the screen is asked for, and nothing while the tab is hidden.
import { asApiError } from "./http.js";
import { redraw } from "./redraw.js";

const PAUSE_MS = 2_000;
// However large a reply is, a feed keeps the service busy for a small share of the time.
const PAUSE_PER_WORK = 5;
const MAX_PAUSE_MS = 15_000;

/**
 * `data` is the last good reply, and stays when there is an `error`.
 * @template T
 * @typedef {{data?: T, error?: import("./http.js").ApiError}} Reading
 */

/** @template T */
class Feed {
  /** @type {Reading<T>} */
  reading = {};
  watched = true;
  #busy = false;
  #stopped = false;
  #timer = 0;

  /** @param {(previous: T | undefined) => Promise<T>} load @param {number} pauseMs */
  constructor(load, pauseMs) {
    this.load = load;
    this.pauseMs = pauseMs;
  }

  async poll() {
    clearTimeout(this.#timer);
    if (this.#busy || document.hidden) return;
    this.#busy = true;
    const start = performance.now();
    const before = this.reading;
    let pauseMs = PAUSE_MS;
    try {
      this.reading = { data: await this.load(this.reading.data) };
      pauseMs = Math.max(this.pauseMs, PAUSE_PER_WORK * (performance.now() - start));
    } catch (error) {
      this.reading = { ...this.reading, error: asApiError(error) };
    }
    this.#busy = false;
    if (this.#stopped) return;
    this.#timer = setTimeout(() => this.poll(), Math.min(pauseMs, MAX_PAUSE_MS));
    if (this.reading.data !== before.data || this.reading.error !== before.error) redraw();
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }
}

/** @type {Map<string, Feed<any>>} */
const feeds = new Map();

/**
 * @template T
 * @param {string} key @param {(previous: T | undefined) => Promise<T>} load
 * @returns {Reading<T>}
 */
export function watch(key, load, pauseMs = PAUSE_MS) {
  let feed = feeds.get(key);
  if (!feed) {
    feed = new Feed(load, pauseMs);
    feeds.set(key, feed);
    feed.poll();
  }
  feed.load = load;
  feed.watched = true;
  return feed.reading;
}

/** Ends the feeds that were not watched since the last call. */
export function dropUnwatched() {
  for (const [key, feed] of feeds) {
    if (!feed.watched) {
      feed.stop();
      feeds.delete(key);
    }
    feed.watched = false;
  }
}

export function pollNow() {
  for (const feed of feeds.values()) feed.poll();
}

document.addEventListener("visibilitychange", pollNow);
