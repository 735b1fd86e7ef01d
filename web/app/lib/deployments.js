// The summary's deployments as flat rows, and their traffic.

/**
 * @typedef {Api.Headcount & Api.Deployment & {role: string, running: number}} Row
 * @typedef {"rate" | "errors" | "p50_ms" | "p99_ms" | "queued" | "ongoing"} Measure
 */

/** @param {Api.Place | Api.Series} a @param {{app: string, deployment: string}} b */
export const sameDeployment = (a, b) => a.app === b.app && a.deployment === b.deployment;

/** @param {Api.Place} place */
export const keyOf = ({ cluster, app, deployment }) => JSON.stringify([cluster, app, deployment]);

/** Those of the active and the pending cluster. @param {Api.Summary} summary @returns {Row[]} */
export function deploymentsOf({ status, headcounts }) {
  return status.clusters.filter(isStaying).flatMap(({ id, role, applications }) =>
    headcounts.flatMap((headcount) => {
      const known = applications[headcount.app]?.deployments[headcount.deployment];
      if (headcount.cluster !== id || !known) return [];
      const { RUNNING = 0, PENDING_MIGRATION = 0, UPDATING = 0 } = headcount.states;
      return [{ ...headcount, ...known, role, running: RUNNING + PENDING_MIGRATION + UPDATING }];
    }),
  );
}

/** @param {Api.Cluster} cluster */
export const isStaying = ({ role }) => role === "active" || role === "pending";

/**
 * One value for each point in time, from those that the deployments have for it.
 * @param {Api.Series[]} series @param {Measure} measure @param {(values: number[]) => number} join
 */
export function combine(series, measure, join) {
  return (series[0]?.[measure] ?? []).map((_, index) => {
    const values = series.flatMap((one) => one[measure][index] ?? []);
    return values.length ? join(values) : null;
  });
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number[]} values */
export const highest = (values) => Math.max(...values);
