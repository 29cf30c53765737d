// A table that scrolls sideways within its card.

import { h } from "../lib/dom.js";

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => import("../lib/dom.js").Child, help?: string, kind?: "text" | "value"}} Column
 * Without a kind, its cells are numbers.
 */

/**
 * @template Row
 * @param {string} label @param {(Column<Row> | false)[]} columns @param {Row[]} rows
 * @param {(row: Row) => string | number} [key]
 */
export function table(label, columns, rows, key) {
  const shown = columns.filter((column) => column !== false);
  const head = shown.map(({ title, help, kind }) => h("th", { scope: "col", title: help, class: kind }, title));
  const body = rows.map((row) => h("tr", { key: key?.(row) }, shown.map(({ cell, kind }) => h("td", { class: kind }, cell(row)))));
  return h("div.scroller", { tabindex: 0, role: "region", "aria-label": label }, h("table", h("thead", h("tr", head)), h("tbody", body)));
}
