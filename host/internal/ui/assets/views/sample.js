// A live sample of one stream.

import { lines } from "../lib/api.js";
import { h, isSelected } from "../lib/dom.js";
import { clock, NONE, sentence } from "../lib/format.js";
import { change, kept } from "../lib/frame.js";
import { parseKeeping } from "../lib/json.js";
import { param, setParams } from "../lib/route.js";
import { button, card, empty, notice, picker } from "../parts/basics.js";
import { table } from "../parts/table.js";
import { memberColumns } from "../parts/value.js";

/** @typedef {Sample & {number: number}} Row */
/** @typedef {{rows: Row[], paused: boolean, held: boolean, error: string}} Tap */

const RATE = 4;
const MOST_ROWS = 40;
const RETRY_MS = 2000;

/** @param {Component} component @param {Status} status */
export function sample({ name, streams }, { edges }) {
  const received = new Set(edges.filter(({ to }) => to === name).map(({ stream }) => stream));
  const choices = [...streams.map((s) => ({ input: "false", stream: s.name })), ...[...received].map((stream) => ({ input: "true", stream }))];
  if (!choices.length) return card({ title: "Live sample" }, empty("It has no streams"));
  const place = Math.max(0, choices.findIndex(({ input, stream }) => input === (param("input") || "false") && stream === param("stream")));
  const query = { component: name, ...choices[place], rate: RATE };
  const tap = kept(["tap", query], () => /** @type {Tap} */ ({ rows: [], paused: false, held: false, error: "" }));
  if (!tap.paused && !document.hidden) kept(["tapping", query], (signal) => follow(tap, query, signal));
  const tools = [
    picker("Stream", choices.map(({ input, stream }, i) => [String(i), `${input === "true" ? "Receives" : "Emits"}: ${stream}`]), String(place), (i) => setParams(choices[Number(i)])),
    button(tap.paused ? "Resume" : "Pause", () => change(tap, { paused: !tap.paused })),
  ];
  const note = tap.paused ? "Paused" : tap.held ? "Held while you look at a value" : `Up to ${RATE} tuples a second, the newest first`;
  return card(
    { title: "Live sample", note, tools, id: "sample" },
    tap.error && notice("bad", tap.error),
    tap.rows.length ? rows(tap.rows) : empty("Waiting for a tuple", "None has passed on this stream since the sample began."),
  );
}

/** @param {Row[]} samples */
function rows(samples) {
  /** @type {(import("../parts/table.js").Column<Row> | false)[]} */
  const columns = [
    { title: "Time", kind: "text", cell: (row) => h("span.note", clock(row.time), row.abridged && h("small", "abridged")) },
    { title: "Task", cell: (row) => h("span.note", row.task) },
    ...memberColumns(samples, (row) => row.tuple),
    samples.some((row) => row.place) && { title: "Place", kind: "text", cell: (row) => h("span.note", row.place ?? NONE) },
  ];
  return table("Sampled tuples", columns, samples, (row) => row.number);
}

/** @param {Tap} tap @param {Query} query @param {AbortSignal} signal */
async function follow(tap, query, signal) {
  while (!signal.aborted) {
    try {
      for await (const line of lines("tap", query, signal)) {
        const shown = document.querySelector("#sample table");
        const held = !!shown && (isSelected(shown) || !!shown.querySelector("details:is([open], :hover)"));
        const row = { ...parseKeeping(line, ["tuple"]), number: (tap.rows[0]?.number ?? 0) + 1 };
        change(tap, { held, error: "", rows: held ? tap.rows : [row, ...tap.rows.slice(0, MOST_ROWS - 1)] });
      }
    } catch (error) {
      const { status, message } = /** @type {import("../lib/api.js").Failure} */ (error);
      if (status) change(tap, { error: sentence(message) });
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
