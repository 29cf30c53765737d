// The charts of a topology or of one component.

import { h } from "../lib/dom.js";
import { bytes, duration, millis, percent, rate, short } from "../lib/format.js";
import { answer } from "../lib/live.js";
import { chosenWindow } from "../lib/route.js";
import { empty, loaded } from "./basics.js";
import { chart } from "./chart.js";

/** @import { Chart, Series } from "./chart.js" */

/** @type {Series} */
const FAILED = { label: "Failed", value: (p) => p.fail_rate, tone: "bad", hiddenAtZero: true };
/** @type {Series[]} */
const PERCENTILES = [
  { label: "p50", value: (p) => p.latency_ms?.p50 },
  { label: "p99", value: (p) => p.latency_ms?.p99 },
];

/** @satisfies {Record<string, Chart>} */
export const CHARTS = {
  intake: { title: "Throughput", format: rate, least: 4, series: [{ label: "From the spouts", value: (p) => p.in_rate }, FAILED] },
  emitted: { title: "Throughput", format: rate, least: 4, series: [{ label: "Emitted", value: (p) => p.out_rate }, FAILED] },
  throughput: { title: "Throughput", format: rate, least: 4, series: [{ label: "In", value: (p) => p.in_rate }, { label: "Out", value: (p) => p.out_rate }, FAILED] },
  complete: { title: "Complete latency", format: millis, least: 0.001, series: PERCENTILES },
  process: { title: "Process latency", format: millis, least: 0.001, series: PERCENTILES },
  capacity: { title: "Capacity", format: percent, series: [{ label: "At work", value: (p) => p.capacity }] },
  queue: { title: "Queue", format: short, least: 4, series: [{ label: "Tuples", value: (p) => p.queued }] },
  cpu: { title: "CPU", format: percent, least: 0.04, series: [{ label: "Of one core", value: (p) => p.cpu }] },
  memory: { title: "Memory", format: bytes, unit: (most) => 1024 ** Math.floor(Math.log2(most) / 10), series: [{ label: "Resident", value: (p) => p.memory_bytes }] },
  lag: {
    title: "Watermark lag",
    format: duration,
    unit: (most) => [31_536_000, 86_400, 3600, 60].find((unit) => most >= 4 * unit) ?? 1,
    series: [{ label: "Behind the clock", value: (p) => p.watermark_lag_seconds }],
  },
};

/** @param {(Chart | false)[]} charts @param {string} [component] */
export function history(charts, component) {
  const window = chosenWindow().seconds;
  const found = answer("history", { component, window }, { everyMs: window === 600 ? 5000 : 10_000 });
  const show = (/** @type {{points: Point[]}} */ { points }) =>
    points.length < 2
      ? h("div.card.whole", empty("No history yet", "Charts begin once there are two readings."))
      : charts.map((spec) => spec && chart(spec, points));
  return h("div.charts", loaded(found, show));
}
