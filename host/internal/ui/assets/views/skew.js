// How evenly a bolt's input falls on its tasks, and which keys are to blame.

import { h } from "../lib/dom.js";
import { count, duration, percent, plural, sum } from "../lib/format.js";
import { items } from "../lib/json.js";
import { answer } from "../lib/live.js";
import { bar, button, card, empty, loaded, notice } from "../parts/basics.js";
import { table } from "../parts/table.js";
import { value } from "../parts/value.js";

/** @template Row @typedef {import("../parts/table.js").Column<Row>} Column */

/** A task with this many times its even share is overloaded. */
const UNEVEN = 1.3;

/** @param {Component} component */
export function skew({ name }) {
  /** @type {import("../lib/live.js").Live<Skew>} */
  const measured = answer("skew", { component: name }, { raw: ["key"] });
  const { data, busy, reload } = measured;
  const note = data && `${plural(data.tuples, "tuple")} in ${duration(data.seconds)}`;
  const tools = button(busy ? "Watching…" : "Measure again", reload);
  const show = (/** @type {Skew} */ found) => (found.tuples ? [verdict(found), byTask(found)] : empty("No tuples arrived", "Measure again while the bolt has input."));
  return [
    card({ title: "Input by task", note, tools, id: "skew" }, loaded(measured, show, "Watching the bolt's input…")),
    data && data.tuples > 0 && card({ title: "Hot keys", note: data.fields.length > 0 && `By ${data.fields.join(", ")}`, id: "keys" }, hotKeys(data)),
  ];
}

/** @param {Skew} skew */
function verdict({ by_task }) {
  if (by_task.length === 1) return notice("info", "The bolt has one task, so there is no skew between tasks.");
  const most = Math.max(...by_task);
  const times = most / (sum(by_task, (n) => n) / by_task.length);
  if (times < UNEVEN) return notice("info", "The input is spread evenly.");
  return notice("warn", h("b", `Task ${by_task.indexOf(most)}`), ` gets ${times.toFixed(1)} times its even share.`);
}

/** @param {Skew} skew */
function byTask({ by_task }) {
  const total = sum(by_task, (n) => n);
  const isHot = (/** @type {number} */ n) => n * by_task.length >= UNEVEN * total;
  /** @type {Column<[number, number]>[]} */
  const columns = [
    { title: "Task", kind: "text", cell: ([task]) => h("b", task) },
    { title: "Tuples", cell: ([, n]) => count(n) },
    { title: "Share", kind: "text", cell: ([, n]) => shareBar(n / total, Math.max(...by_task) / total, isHot(n)) },
  ];
  return table("Input by task", columns, [...by_task.entries()]);
}

/** @param {Skew} skew */
function hotKeys({ fields, keys, by_task }) {
  if (!keys.length) return fields.length ? empty("No key stands out") : empty("Its input has no key", "Only a grouping by key can have hot keys.");
  /** @type {Column<Skew["keys"][0]>[]} */
  const keyColumns = fields.map((title, i) => ({ title, kind: "value", cell: ({ key }) => value(items(key)[i]) }));
  /** @type {Column<Skew["keys"][0]>[]} */
  const columns = [
    { title: "Task", cell: ({ task }) => task },
    { title: "Share", kind: "text", cell: ({ share }) => shareBar(share, keys[0].share, share * by_task.length > 1) },
  ];
  return table("Hot keys", [...keyColumns, ...columns], keys);
}

/** @param {number} share @param {number} most @param {boolean} isHot */
const shareBar = (share, most, isHot) => h("span.meter.wide", h("span", percent(share)), bar(share / most, isHot && "warn"));
