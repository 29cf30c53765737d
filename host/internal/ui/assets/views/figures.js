// A component's figures, tasks, streams and options.

import { h } from "../lib/dom.js";
import { bytes, count, duration, exact, millis, NONE, percent, plural, rate, short } from "../lib/format.js";
import { link } from "../lib/route.js";
import { capacityTone, card, componentLink, facts, tile } from "../parts/basics.js";
import { COLUMNS, STORM_COLUMNS } from "../parts/columns.js";
import { groupingText } from "../parts/graph.js";
import { CHARTS, history } from "../parts/history.js";
import { componentOptions } from "../parts/options.js";
import { table } from "../parts/table.js";

/** @template Row @typedef {import("../parts/table.js").Column<Row>} Column */

/** @param {Component} c @param {Status} status */
export function figures(c, status) {
  const covered = `Over ${duration(Math.round(status.window_seconds))}`;
  const charts = c.role === "bolt" ? [CHARTS.throughput, CHARTS.process, CHARTS.capacity, CHARTS.queue] : [CHARTS.emitted, CHARTS.complete];
  return [
    headlines(c),
    history([...charts, c.watermark_lag_seconds !== undefined && CHARTS.lag, !!c.child && CHARTS.cpu, !!c.child && CHARTS.memory], c.name),
    card({ title: "Tasks", note: covered, id: "tasks" }, tasks(c)),
    c.role === "bolt" && card({ title: "Inputs", note: covered, id: "inputs" }, inputs(status.edges.filter(({ to }) => to === c.name))),
    c.streams.length > 0 && card({ title: "Outputs", note: covered, id: "outputs" }, outputs(c, status.edges)),
    h(
      "div.columns",
      card({ title: "Latency", note: covered, id: "latency" }, latencies(c)),
      c.metrics && card({ title: "Own metrics", id: "metrics" }, facts(c.metrics.map((metric) => [metric.name, [exact(metric.value), h("span.note", ` ${metric.kind ?? ""}`)]]))),
      componentOptions(c.name),
    ),
  ];
}

/** @param {Component} c */
function headlines(c) {
  const isBolt = c.role === "bolt";
  const latency = isBolt ? c.process_latency_ms : c.complete_latency_ms;
  const lag = c.watermark_lag_seconds;
  return h(
    "dl.tiles",
    isBolt ? tile("In", rate(c.in_rate), `${rate(c.out_rate)} out`) : tile("Out", rate(c.out_rate), `${short(c.emitted)} emitted`),
    tile(isBolt ? "Process latency" : "Complete latency", millis(latency?.p50), latency ? `median; p99 ${millis(latency.p99)}` : "none measured"),
    isBolt && tile("Capacity", percent(c.capacity), c.child ? `${millis(c.child_seconds * 1000)} in the child` : "of its busiest task", capacityTone(c.capacity)),
    isBolt && tile("Queued", count(c.queued), "tuples waiting"),
    tile("Failed", count(c.failed), plural(c.restarts, "restart"), c.failed > 0 && "bad"),
    lag !== undefined && tile("Watermark lag", duration(lag), "behind the clock"),
    c.child && tile("CPU", percent(c.child.cpu), `${bytes(c.child.memory_bytes)} of memory`),
  );
}

/** @param {Component} c */
function tasks(c) {
  const isBolt = c.role === "bolt";
  const about = (/** @type {Task} */ task) => `id ${task.id}${task.child?.pid ? `, pid ${task.child.pid}` : ""}`;
  /** @type {(Column<Task> | false)[]} */
  const columns = [
    { title: "Task", kind: "text", cell: (task) => [h("b", task.index), h("small", about(task))] },
    { title: "Uptime", cell: (task) => duration(Math.floor(task.uptime_seconds)) },
    isBolt ? COLUMNS.inRate : COLUMNS.outRate,
    ...STORM_COLUMNS[c.role],
    isBolt && COLUMNS.queued,
    c.watermark_lag_seconds !== undefined && COLUMNS.lag,
    ...(c.child || c.restarts || c.child_seconds ? [COLUMNS.child, COLUMNS.restarts, COLUMNS.cpu, COLUMNS.memory] : []),
  ];
  return table("Tasks", columns, c.tasks, (task) => task.index);
}

/** @param {Component} c */
function latencies(c) {
  const rows = Object.entries(c.role === "bolt" ? { Execute: c.execute_latency_ms, Process: c.process_latency_ms } : { Complete: c.complete_latency_ms });
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = /** @type {const} */ (["mean", "p50", "p90", "p99", "max"]).map((title) => ({ title, cell: ([, latency]) => millis(latency?.[title]) }));
  return table("Latency percentiles", [{ title: "Of", kind: "text", cell: ([name]) => name }, ...columns], rows);
}

/** @param {Edge[]} edges */
function inputs(edges) {
  /** @type {Column<Edge>[]} */
  const columns = [
    { title: "From", kind: "text", cell: (edge) => componentLink(edge.from) },
    { title: "Stream", kind: "text", cell: (edge) => sampleLink(edge.from, edge.stream) },
    { title: "Grouping", kind: "text", cell: groupingText },
    { title: "Rate", cell: (edge) => rate(edge.rate) },
    COLUMNS.executed,
    COLUMNS.acked,
    COLUMNS.failed,
  ];
  return table("Inputs", columns, edges);
}

/** @param {Component} c @param {Edge[]} edges */
function outputs(c, edges) {
  const readers = (/** @type {string} */ stream) => edges.filter((edge) => edge.from === c.name && edge.stream === stream).map((edge) => h("div", componentLink(edge.to)));
  /** @type {Column<Component["streams"][0]>[]} */
  const columns = [
    { title: "Stream", kind: "text", cell: ({ name }) => sampleLink(c.name, name) },
    { title: "Fields", kind: "text", cell: ({ fields }) => h("code.wrapped", fields.join(", ")) },
    COLUMNS.emitted,
    ...(c.role === "spout" ? [COLUMNS.acked, COLUMNS.failed] : []),
    { title: "Read by", kind: "text", cell: ({ name }) => (readers(name).length ? readers(name) : NONE) },
  ];
  return table("Outputs", columns, c.streams.map((stream) => ({ acked: 0, failed: 0, ...stream })));
}

/** @param {string} name @param {string} stream */
const sampleLink = (name, stream) => h("a", { href: link("component", { name, tab: "sample", stream }), title: "See a live sample" }, stream);
