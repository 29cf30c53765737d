// Local tables, and components' state.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { answer } from "../lib/live.js";
import { param, setParams } from "../lib/route.js";
import { card, empty, loaded, picker, submitting } from "../parts/basics.js";
import { paged, UNTIL_FILLED } from "../parts/paging.js";
import { table } from "../parts/table.js";
import { memberColumns, value } from "../parts/value.js";

/** @import { Live } from "../lib/live.js" */
/** @typedef {{row: Raw, cells: Raw}} Row */
/** @typedef {{key: Raw, subkey?: Raw, state: Raw}} Entry */
/** @typedef {{component: string, key: string[], entries: number}} Holder */

const MOST_NAMES = 1000;

export function tables() {
  /** @type {Live<Page<{table: string}>>} */
  const listed = answer("tables", { limit: MOST_NAMES }, UNTIL_FILLED);
  const names = listed.data?.items.map(({ table }) => table) ?? [];
  if (!names.length) return card({ title: "Tables" }, loaded(listed, () => empty("No local tables", "A table bolt with a local store writes them.")));
  const name = names.includes(param("table")) ? param("table") : names[0];
  const prefix = param("prefix");
  const show = (/** @type {Row[]} */ rows) => {
    if (!rows.length) return empty(prefix ? `No row begins with “${prefix}”` : "No rows yet");
    return table("Rows", [{ title: "Row", kind: "value", cell: ({ row }) => value(row) }, ...memberColumns(rows, (row) => row.cells)], rows);
  };
  const tools = [
    picker("Table", names.map((n) => [n, n]), name, (table) => setParams({ table, prefix: "" })),
    search([{ name: "prefix", hint: "Row begins with" }]),
  ];
  return card({ title: "Tables", note: "As of the last checkpoint", tools, id: "tables" }, paged("rows", { table: name, prefix }, { raw: ["row", "cells"] }, show).view);
}

export function state() {
  /** @type {Live<Page<Holder>>} */
  const listed = answer("state", { limit: MOST_NAMES }, UNTIL_FILLED);
  const holders = listed.data?.items ?? [];
  if (!holders.length) return card({ title: "State" }, loaded(listed, () => empty("No state", "No component has saved any yet.")));
  const holder = holders.find(({ component }) => component === param("component")) ?? holders.find(({ key }) => key.length) ?? holders[0];
  const inputs = holder.key.map((hint, i) => ({ name: `key${i}`, hint }));
  const typed = inputs.map(({ name }) => param(name));
  const key = typed.includes("") ? typed.slice(0, typed.indexOf("")) : typed;
  const choose = (/** @type {string} */ component) => setParams({ component, ...Object.fromEntries(inputs.map(({ name }) => [name, ""])) });
  const show = (/** @type {Entry[]} */ entries) => (entries.length ? stateTable(entries) : empty(key.length ? "Nothing has this key" : "No entries"));
  const tools = [picker("Component", holders.map((c) => [c.component, c.component]), holder.component, choose), inputs.length > 0 && search(inputs)];
  const note = `${count(holder.entries)} ${holder.entries === 1 ? "entry" : "entries"} in no order, as of the last checkpoint`;
  const { view } = paged("state", { component: holder.component, key }, { raw: ["key", "subkey", "state"] }, show);
  return card({ title: "State", note, tools, id: "state" }, view);
}

/** @param {Entry[]} entries */
function stateTable(entries) {
  /** @type {(name: "subkey" | "state", title: string) => import("../parts/table.js").Column<Entry>} */
  const whole = (name, title) => ({ title, kind: "value", cell: (entry) => value(entry[name]) });
  const parts = entries.every(({ state }) => state[0] === "{") ? memberColumns(entries, ({ state }) => state) : [];
  // A map whose keys are data would make a column of each.
  const fewParts = parts.length > 0 && parts.length <= 12;
  const columns = [...memberColumns(entries, ({ key }) => key), entries.some(({ subkey }) => subkey) && whole("subkey", "Subkey"), ...(fewParts ? parts : [whole("state", "State")])];
  return table("State", columns, entries);
}

/** A form for some of the URL's parameters. @param {{name: string, hint: string}[]} inputs */
function search(inputs) {
  const onsubmit = submitting((form) => setParams(/** @type {Query} */ (Object.fromEntries(form))));
  const boxes = inputs.map(({ name, hint }) => h("input", { key: hint, type: "search", name, placeholder: hint, "aria-label": hint, value: param(name) }));
  return h("form.tools", { role: "search", onsubmit }, boxes, h("button", "Find"));
}
