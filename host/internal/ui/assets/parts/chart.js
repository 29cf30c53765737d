// A line chart over time. It is placed in percentages, so it needs no measuring and no redrawing to fit.

import { h } from "../lib/dom.js";
import { clock, day, moment } from "../lib/format.js";
import { change, kept } from "../lib/frame.js";

/** @typedef {{label: string, value: (point: Point) => number | undefined, tone?: string, hiddenAtZero?: boolean}} Series */
/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {Series[]} series
 * @property {(n: number | undefined) => string} format
 * @property {number} [least] The lowest top of its axis.
 * @property {(most: number) => number} [unit] What its axis counts in, if not in ones.
 */

const SIZE = 1000;
/** A latency is measured when tuples complete, which need not be in every step. A line goes on over this many without. */
const SHORT_GAP = 5;
const DAY_SECONDS = 86_400;
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];

/** @param {Chart} spec @param {Point[]} points At least two. */
export function chart({ title, series: all, format, least = 1, unit }, points) {
  const series = all.filter(({ value, hiddenAtZero }) => !hiddenAtZero || points.some(value));
  // Charts share the moment that is pointed at.
  const cursor = kept(["cursor"], () => ({ time: "" }));
  const times = points.map((point) => Date.parse(point.time));
  const [first, last] = [times[0], times[times.length - 1]];
  const most = Math.max(least, ...series.flatMap(({ value }) => points.map((point) => value(point) ?? 0)));
  const levels = valueTicks(most, unit?.(most) ?? 1);
  const x = (/** @type {number} */ time) => (time - first) / (last - first);
  const y = (/** @type {number} */ n) => 1 - Math.max(0, n) / levels[levels.length - 1];
  const pointed = points.findIndex((point) => point.time === cursor.time);
  const place = pointed < 0 ? points.length - 1 : pointed;
  const reading = (/** @type {Series} */ { value }) => points.slice(Math.max(0, place - SHORT_GAP), place + 1).map(value).findLast((n) => n !== undefined);
  const tone = (/** @type {number} */ i) => series[i].tone ?? `series-${i}`;

  /** @param {PointerEvent & {currentTarget: Element}} event */
  function point(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const distances = times.map((time) => Math.abs(x(time) - (event.clientX - box.left) / box.width));
    change(cursor, { time: points[distances.indexOf(Math.min(...distances))].time });
  }
  /** @param {KeyboardEvent} event */
  function step(event) {
    const next = points[place + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? NaN)];
    if (next) change(cursor, { time: next.time });
  }
  const leave = () => change(cursor, { time: "" });

  const lines = series.map(({ value }, i) => {
    const runs = unbrokenRuns(points.map(value), (n, at) => [x(times[at]), y(n)].map((share) => Math.round(share * SIZE)));
    const area = i === 0 && h("path.area", { d: runs.map((run) => `M${run[0][0]},${SIZE}L${run.join(" ")}V${SIZE}z`).join("") });
    return h("g", { class: tone(i) }, area, h("path.line", { d: runs.map((run) => `M${run.join(" ")}h0`).join("") }));
  });
  const cursorX = share(x(times[place]));
  const dots = series.map(({ value }, i) => {
    const n = value(points[place]);
    return n !== undefined && h("circle", { class: tone(i), cx: cursorX, cy: share(y(n)), r: 3.5 });
  });
  const isBlank = points.every((point) => series[0].value(point) === undefined);
  const plot = h(
    "svg.plot",
    { tabindex: 0, role: "img", "aria-label": `${title} over time`, onpointermove: point, onpointerdown: point, onpointerleave: leave, onblur: leave, onkeydown: step },
    levels.map((n) => [h("line.grid", { x2: "100%", y1: share(y(n)), y2: share(y(n)) }), h("text.level", { x: -8, y: share(y(n)), dy: 4 }, format(n))]),
    timeTicks(first, last).map(({ time, text }) => h("text.time", { x: share(x(time)), y: "100%", dy: 18 }, text)),
    h("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" }, lines.toReversed()),
    pointed >= 0 && [h("line.cursor", { x1: cursorX, x2: cursorX, y2: "100%" }), dots],
  );
  const legend = series.map((one, i) => h("li", h("span.swatch", { class: tone(i) }), one.label, h("b", format(reading(one)))));
  const caption = h("figcaption", h("h2", title), h("time.note", pointed < 0 ? "now" : moment(times[place])));
  return h("figure.card.chart", { key: title }, caption, isBlank ? h("p.blank.note", "Nothing measured in this window") : [h("ul.legend", legend), h("div.axes", plot)]);
}

/** @param {number} fraction */
export const share = (fraction) => `${(fraction * 100).toFixed(2)}%`;

/** Cuts a line where it has long had no value. @param {(number | undefined)[]} values @param {(n: number, at: number) => number[]} place */
function unbrokenRuns(values, place) {
  /** @type {number[][][]} */
  const runs = [];
  let last = -Infinity;
  values.forEach((n, at) => {
    if (n === undefined) return;
    if (at - last > SHORT_GAP + 1) runs.push([]);
    last = at;
    runs[runs.length - 1].push(place(n, at));
  });
  return runs;
}

/** Returns up to five round values, from 0 to most or beyond. @param {number} most @param {number} unit */
export function valueTicks(most, unit) {
  const power = unit * 10 ** Math.floor(Math.log10(most / unit / 4));
  const step = power * ([1, 2, 2.5, 5].find((factor) => factor * power * 4 >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

/** Returns up to four round times of the local clock. @param {number} first @param {number} last */
function timeTicks(first, last) {
  const least = (last - first) / 1000 / 4;
  const seconds = TIME_STEPS.find((step) => step > least) ?? Math.ceil(least / DAY_SECONDS) * DAY_SECONDS;
  const step = seconds * 1000;
  const zone = new Date(first).getTimezoneOffset() * 60_000;
  const ticks = [];
  for (let time = Math.ceil((first - zone) / step) * step + zone; time <= last - (last - first) / 25; time += step) {
    ticks.push({ time, text: seconds >= DAY_SECONDS ? day(time) : clock(time).slice(0, seconds < 60 ? 8 : 5) });
  }
  return ticks;
}
