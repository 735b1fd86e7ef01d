// Numbers, times and other people's text, as they are shown.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
const COLOUR_CODES = /\x1b\[[0-9;]*m/g;
const INVISIBLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Drops a terminal's colour codes, and spells out what would be invisible or reorder the text.
 * @param {string} text
 */
export function plain(text) {
  return text
    .replace(COLOUR_CODES, "")
    .replace(/\r\n?/g, "\n")
    .replace(INVISIBLE, (character) => {
      const code = character.charCodeAt(0).toString(16);
      return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
    });
}

/** @param {number} value */
export const number = (value) => (value >= 100 ? whole : rough).format(value);

/** "1 replica", "5,000 replicas". @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} ms */
export const latency = (ms) => (ms < 1000 ? `${number(ms)} ms` : `${number(ms / 1000)} s`);

/** @param {number} rate */
export const perSecond = (rate) => `${number(Math.round(rate * 100) / 100)}/s`;

/** @param {number} seconds */
export function duration(seconds) {
  const total = Math.floor(seconds);
  if (total < 60) return `${total} s`;
  return `${Math.floor(total / 60)} min${total % 60 ? ` ${total % 60} s` : ""}`;
}

/** An amount of a node's resource. @param {string} resource @param {number} value */
export function amount(resource, value) {
  return resource.endsWith("memory") ? `${number(value / 2 ** 30)} GiB` : number(value);
}

/** Local time, with the day unless that is today. @param {number} seconds Since 1970. */
export function time(seconds) {
  const date = new Date(seconds * 1000);
  const today = date.toDateString() === new Date().toDateString();
  return today ? clock.format(date) : `${day.format(date)}, ${clock.format(date)}`;
}

/** "DEPLOY_FAILED" and "UpgradeFailed" as a sentence would have them. @param {string} name */
export function words(name) {
  const spaced = name.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1).toLowerCase();
}

/** @param {{app: string, deployment: string}} place */
export const fullName = ({ app, deployment }) => [app, deployment].filter(Boolean).join(" / ");
