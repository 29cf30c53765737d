// The columns of the tables of components and of tasks.

import { h } from "../lib/dom.js";
import { bytes, count, duration, millis, percent, rate } from "../lib/format.js";
import { capacityMeter } from "./basics.js";

/** @typedef {import("./table.js").Column<Measures>} Column */

/** @param {number | undefined} n */
const trouble = (n) => h("span", { class: !!n && "bad" }, count(n));

/** @param {string} title @param {string} help @param {(m: Measures) => Latency | undefined} of @returns {Column} */
function latency(title, help, of) {
  const cell = (/** @type {Measures} */ m) => {
    const found = of(m);
    return [millis(found?.mean), found && h("small", `p99 ${millis(found.p99)}`)];
  };
  return { title, help: `${help}: the mean, and the 99th percentile`, cell };
}

/** @satisfies {Record<string, Column>} */
export const COLUMNS = {
  inRate: { title: "In", help: "Tuples received a second, now", cell: (m) => rate(m.in_rate) },
  outRate: { title: "Out", help: "Tuples emitted a second, now", cell: (m) => rate(m.out_rate) },
  emitted: { title: "Emitted", help: "Tuples emitted", cell: (/** @type {{emitted: number}} */ m) => count(m.emitted) },
  transferred: { title: "Transferred", help: "Copies of them delivered to bolts", cell: (m) => count(m.transferred) },
  executed: { title: "Executed", help: "Tuples given to the bolt", cell: (/** @type {{executed: number}} */ m) => count(m.executed) },
  acked: { title: "Acked", cell: (/** @type {{acked?: number}} */ m) => count(m.acked) },
  failed: { title: "Failed", cell: (/** @type {{failed?: number}} */ m) => trouble(m.failed) },
  capacity: { title: "Capacity", help: "The share of the time at work. Near 100%, it cannot go faster", cell: (m) => capacityMeter(m.capacity) },
  complete: latency("Complete latency", "From a tuple's emit until it is fully processed", (m) => m.complete_latency_ms),
  execute: latency("Execute latency", "The work on one tuple", (m) => m.execute_latency_ms),
  process: latency("Process latency", "From a tuple's receipt to its ack", (m) => m.process_latency_ms),
  queued: { title: "Queued", help: "Tuples waiting, now", cell: (m) => count(m.queued) },
  lag: { title: "Watermark lag", help: "How far event time is behind the clock", cell: (m) => duration(m.watermark_lag_seconds) },
  child: { title: "In child", help: "Time that the subprocess spent on tuples", cell: (m) => millis(m.child || m.child_seconds ? m.child_seconds * 1000 : undefined) },
  restarts: { title: "Restarts", cell: (m) => trouble(m.restarts) },
  cpu: { title: "CPU", help: "Of one core, now", cell: (m) => percent(m.child?.cpu) },
  memory: { title: "Memory", cell: (m) => bytes(m.child?.memory_bytes) },
};

/** Storm UI's columns for each role, in its order. @type {Record<Component["role"], Column[]>} */
export const STORM_COLUMNS = {
  spout: [COLUMNS.emitted, COLUMNS.transferred, COLUMNS.complete, COLUMNS.acked, COLUMNS.failed],
  bolt: [COLUMNS.emitted, COLUMNS.transferred, COLUMNS.capacity, COLUMNS.execute, COLUMNS.executed, COLUMNS.process, COLUMNS.acked, COLUMNS.failed],
};
