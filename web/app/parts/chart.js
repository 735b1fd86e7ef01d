// Line charts over time. Text and grid are placed in percent, so they fit any width unstretched.
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";

/**
 * @typedef {(number | null)[]} Values Oldest first, with a gap at each null.
 * @typedef {{name: string, values: Values, tone?: "error"}} Line
 * @typedef {{title: string, lines: Line[], format: (value: number) => string}} Chart
 * @typedef {{end: number, step_s: number}} Span
 */

const PLOT = {
  viewBox: "0 0 100 100",
  preserveAspectRatio: "none",
  width: "100%",
  height: "100%",
  "aria-hidden": "true",
};

/** The time that all charts give their values for, if not the latest. @type {number | null} */
let pointedAt = null;

/** @param {number | null} moment */
function pointAt(moment) {
  pointedAt = moment;
  redraw();
}

/** A round number that is at least every value, and whose half is whole. @param {Values} values */
function ceiling(values) {
  const most = Math.max(2, ...values.map(Number));
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * ([1, 2, 4, 6, 8].find((factor) => factor * unit >= most) ?? 10);
}

/** @param {Values} values @param {number} top */
function pathOf(values, top) {
  const points = values.map((value, index) => {
    if (value === null) return "";
    const x = (100 * index) / Math.max(1, values.length - 1);
    const point = `${x.toFixed(2)} ${(100 - (100 * value) / top).toFixed(2)}`;
    // A point between two gaps is drawn as a dot.
    return (values[index - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  return points.join("");
}

/** The second line is dashed, so colour need not tell them apart. @param {Line} line
 * @param {number} index */
const lookOf = ({ tone }, index) => `line ${tone ?? `series-${index}`}`;

/** It has no axis, so the area under it shows where zero is.
 * @param {Values} values @param {"error"} [tone] */
export function sparkline(values, tone) {
  const line = pathOf(values, ceiling(values));
  const area = line.replace(/M(\S+) ([^M]*)/g, "M$1 100L$1 $2V100z"); // Of each stretch.
  return h(
    "svg.sparkline",
    { ...PLOT, class: tone },
    h("path.area", { d: area }),
    h("path.line", { d: line }),
  );
}

/** @param {Chart} chart @param {Span} span */
export function chart({ title, lines, format }, { end, step_s }) {
  const last = Math.max(0, (lines[0]?.values.length ?? 0) - 1);
  const top = ceiling(lines.flatMap((line) => line.values));
  /** @param {number} index */
  const timeOf = (index) => end - (last - index) * step_s;
  /** @param {number} index */
  const within = (index) => Math.min(last, Math.max(0, Math.round(index)));
  const shown = within(last - (end - (pointedAt ?? end)) / step_s);
  const x = `${(100 * shown) / (last || 1)}%`;

  const legend = lines.map((line, index) => {
    const value = line.values[shown] ?? null;
    const swatch = h("path", { class: lookOf(line, index), d: "M1 4h16" });
    return h(
      "span",
      {},
      h("svg.swatch", { "aria-hidden": "true" }, swatch),
      `${line.name} `,
      h("b", {}, value === null ? "–" : format(value)),
    );
  });
  const plot = h(
    "svg.plot",
    {
      role: "img",
      tabindex: 0,
      "aria-label": `${title} over time. The arrow keys choose the time that the legend is for.`,
      ...pointing(
        (share) => timeOf(within(share * last)),
        (by) => timeOf(within(shown + by)),
      ),
    },
    axes(top, format, (share) => timeOf(share * last)),
    h(
      "svg",
      PLOT,
      lines.map((line, i) => h("path", { class: lookOf(line, i), d: pathOf(line.values, top) })),
    ),
    pointedAt !== null && h("line.cursor", { x1: x, x2: x, y1: 0, y2: "100%" }),
  );
  const moment = h("span.muted", {}, pointedAt === null ? "" : `at ${time(timeOf(shown))}`);
  const caption = h("figcaption", {}, h("h2", {}, title, " ", moment), h("div.legend", {}, legend));
  return h("figure.card.chart", { "aria-label": title }, caption, plot);
}

/**
 * @param {(share: number) => number} timeAt A share of the width.
 * @param {(steps: number) => number} timeAfter
 */
const pointing = (timeAt, timeAfter) => ({
  /** @param {PointerEvent & {currentTarget: Element}} event */
  onpointermove: ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    pointAt(timeAt((clientX - left) / width));
  },
  /** @param {KeyboardEvent} event */
  onkeydown: ({ key }) => {
    if (key === "ArrowLeft") pointAt(timeAfter(-1));
    if (key === "ArrowRight") pointAt(timeAfter(1));
  },
  onpointerleave: () => pointAt(null),
  onblur: () => pointAt(null),
});

/**
 * @param {number} top @param {(value: number) => string} format
 * @param {(share: number) => number} timeAt
 */
function axes(top, format, timeAt) {
  return ["start", "middle", "end"].map((anchor, index) => {
    const share = index / 2;
    const y = `${100 - 100 * share}%`;
    return [
      h("line.grid", { x1: 0, x2: "100%", y1: y, y2: y }),
      h("text", { x: -8, y, dy: 4, "text-anchor": "end" }, format(top * share)),
      h(
        "text",
        { x: `${100 * share}%`, y: "100%", dy: 18, "text-anchor": anchor },
        time(timeAt(share)),
      ),
    ];
  });
}
