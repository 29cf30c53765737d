// The whole topology: headline figures, the graph, and Storm UI's tables.

import { h } from "../lib/dom.js";
import { bytes, count, duration, millis, moment, NONE, percent, plural, rate, sentence, short, sum } from "../lib/format.js";
import { link } from "../lib/route.js";
import { card, componentLink, facts, languageBadge, notice, tile } from "../parts/basics.js";
import { COLUMNS, STORM_COLUMNS } from "../parts/columns.js";
import { graph } from "../parts/graph.js";
import { CHARTS, history } from "../parts/history.js";
import { hosts } from "../parts/hosts.js";
import { topologyConfig } from "../parts/options.js";
import { table } from "../parts/table.js";
import { followLog } from "./logs.js";

/** A narrow column has room for only the cause. */
const LETTER_AND_ORIGIN = /^dead letter: (tuple \d+ of .*?: |.*?:\d+: )?/;

/** @type {import("../parts/table.js").Column<Component>} */
const NAME = { title: "Name", kind: "text", cell: (c) => [componentLink(c.name), h("small", languageBadge(c))] };

/** @param {Status} status */
export function overview(status) {
  const spouts = status.components.filter(({ role }) => role === "spout");
  const bolts = status.components.filter(({ role }) => role === "bolt");
  const errors = followLog("errors", status, "", 6000).data ?? [];
  const covered = `Over ${duration(Math.round(status.window_seconds))}`;
  return [
    headlines(status, spouts),
    status.cluster && hosts(status.cluster),
    card({ title: "Topology", note: limit(status), id: "topology" }, graph(status, room()), waits(status)),
    history([CHARTS.intake, CHARTS.complete, CHARTS.cpu]),
    card({ title: "Spouts", note: covered, id: "spouts" }, components("spout", spouts, errors)),
    bolts.length > 0 && card({ title: "Bolts", note: covered, id: "bolts" }, components("bolt", bolts, errors)),
    card({ title: "Resources", note: "CPU and memory are the subprocesses'. Built-in components run in the host", id: "resources" }, resources(status)),
    h("div.columns", card({ title: "Totals", note: covered }, totals(status, spouts)), card({ title: "This run" }, run(status))),
    topologyConfig(),
  ];
}

/** The width within a card. */
const room = () => (document.querySelector("main")?.clientWidth ?? innerWidth) - 2;

/** @param {Status} status @param {Component[]} spouts */
function headlines({ components, host, dead_letters }, spouts) {
  const [slowest] = spouts.flatMap((spout) => spout.complete_latency_ms ?? []).sort((a, b) => b.p50 - a.p50);
  const failed = sum(components, (c) => c.failed);
  const children = components.flatMap((c) => c.child ?? []);
  return h(
    "dl.tiles",
    tile("Throughput", rate(sum(spouts, (c) => c.out_rate)), `${short(sum(spouts, (c) => c.emitted))} from the spouts`),
    tile("Complete latency", millis(slowest?.p50), slowest ? `median; p99 ${millis(slowest.p99)}` : "none completed"),
    tile("Failed", count(failed), plural(sum(components, (c) => c.restarts), "restart"), failed > 0 && "bad"),
    tile("Dead letters", count(dead_letters), h("a", { href: link("dead") }, "made in this run"), dead_letters > 0 && "bad"),
    tile("CPU", percent(sum([host, ...children], (p) => p.cpu)), `${percent(host.cpu)} in the host`),
    tile("Memory", bytes(sum([host, ...children], (p) => p.memory_bytes)), `${bytes(host.memory_bytes)} in the host`),
  );
}

/** @param {Status} status */
function limit({ bottleneck }) {
  if (!bottleneck) return "No bottleneck";
  return h("span.limit", h("b.warn", "Bottleneck "), componentLink(bottleneck.component), `: ${bottleneck.reason}`);
}

/** @param {Status} status */
const waits = ({ components }) =>
  components.map(({ name, waiting_for }) => waiting_for && notice("warn", componentLink(name), ` is waiting for ${waiting_for}`));

/** @param {Component["role"]} role @param {Component[]} rows @param {LogEntry[]} errors Newest first. */
function components(role, rows, errors) {
  const lastError = (/** @type {Component} */ { name }) => {
    const error = errors.find(({ component }) => component === name);
    if (!error) return NONE;
    const [headline] = error.message.split("\n");
    return [h("a.last-error", { href: link("errors", { component: name }), title: headline }, headline.replace(LETTER_AND_ORIGIN, "")), h("small", moment(error.time))];
  };
  /** @type {import("../parts/table.js").Column<Component>[]} */
  const columns = [
    NAME,
    { title: "Tasks", help: "Each task is its own executor", cell: (c) => c.tasks.length },
    role === "spout" ? COLUMNS.outRate : COLUMNS.inRate,
    ...STORM_COLUMNS[role],
    { title: "Last error", kind: "text", cell: lastError },
  ];
  return table(`The ${role}s`, columns, rows, (c) => c.name);
}

/** @param {Status} status */
function resources({ components }) {
  const { queued, lag, child, restarts, cpu, memory } = COLUMNS;
  const onEventTime = components.some((c) => c.watermark_lag_seconds !== undefined);
  return table("Resources", [{ ...NAME, cell: (c) => componentLink(c.name) }, queued, onEventTime && lag, child, restarts, cpu, memory], components, (c) => c.name);
}

/** Storm UI's "topology stats". @param {Status} status @param {Component[]} spouts */
function totals({ components }, spouts) {
  const timed = spouts.filter((c) => c.complete_latency_ms);
  const completed = sum(timed, (c) => c.acked);
  return facts([
    ["Emitted", count(sum(components, (c) => c.emitted))],
    ["Transferred", count(sum(components, (c) => c.transferred))],
    ["Mean complete latency", completed ? millis(sum(timed, (c) => c.acked * (c.complete_latency_ms?.mean ?? 0)) / completed) : NONE],
    ["Acked at the spouts", count(sum(spouts, (c) => c.acked))],
    ["Failed at the spouts", count(sum(spouts, (c) => c.failed))],
  ]);
}

/** @param {Status} status */
function run({ started, uptime_seconds, components, host, checkpoints, last_checkpoint, guarantees }) {
  return facts([
    ["Uptime", `${duration(uptime_seconds)}, since ${moment(started)}`],
    ["Tasks", `${sum(components, (c) => c.tasks.length)} in ${plural(components.length, "component")}`],
    ["Host", `Process ${host.pid}`],
    ["Checkpoints", [count(checkpoints), last_checkpoint && `, the last at ${moment(last_checkpoint)}`]],
    ["Guarantee", guarantees.map((guarantee) => h("p", sentence(guarantee)))],
  ]);
}
