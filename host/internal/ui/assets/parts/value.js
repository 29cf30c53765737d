// Users' values, with every digit that the host sent.

import { h } from "../lib/dom.js";
import { count, NONE } from "../lib/format.js";
import { indented, members } from "../lib/json.js";

const LINE_LENGTH = 64;
/** A browser takes seconds to lay out megabytes. */
const MOST_SHOWN = 100_000;

/** Shows text without its quotes, and anything else as JSON in another colour. @param {Raw | undefined} raw */
export function value(raw) {
  if (raw === undefined) return NONE;
  const isText = raw[0] === '"' && raw !== '""';
  const text = isText ? JSON.parse(raw) : raw;
  const kind = isText ? "string" : "[{".includes(raw[0]) ? "nested" : "literal";
  if (text.length <= LINE_LENGTH && !text.includes("\n")) return h("code", { class: kind }, text);
  const whole = isText || text.length > MOST_SHOWN ? text : indented(raw);
  const rest = whole.length > MOST_SHOWN && h("span.note", ` and ${count(whole.length - MOST_SHOWN)} more characters`);
  return h("details.long", h("summary", h("code", { class: kind }, text.slice(0, LINE_LENGTH), "…")), h("pre", whole.slice(0, MOST_SHOWN), rest));
}

/** Shows an object's members side by side. @param {Raw} raw */
export const fields = (raw) => h("dl.fields", members(raw).map(([name, member]) => h("div", h("dt", name), h("dd", value(member)))));

/**
 * Makes a column of each member that any of the rows' objects has.
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => Raw} objectOf
 * @returns {import("./table.js").Column<Row>[]}
 */
export function memberColumns(rows, objectOf) {
  const parsed = new Map(rows.map((row) => [row, new Map(members(objectOf(row)))]));
  const names = new Set([...parsed.values()].flatMap((object) => [...object.keys()]));
  return [...names].map((name) => ({ title: name, kind: "value", cell: (row) => value(parsed.get(row)?.get(name)) }));
}
