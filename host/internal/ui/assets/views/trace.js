// One tuple's tree, as a waterfall.

import { h } from "../lib/dom.js";
import { count, millis, plural } from "../lib/format.js";
import { answer } from "../lib/live.js";
import { param, setParams } from "../lib/route.js";
import { button, card, componentLink, facts, loaded, notice, picker } from "../parts/basics.js";
import { share, valueTicks } from "../parts/chart.js";
import { fields } from "../parts/value.js";

/** Deeper spans, as in a cycle, are indented no further. */
const MOST_INDENTS = 8;

/** @param {Component} component @param {Status} status */
export function trace({ name }, status) {
  const starts = startsFor(name, status);
  const start = starts.includes(param("from")) ? param("from") : starts[0];
  /** @type {import("../lib/live.js").Live<Trace>} */
  const traced = answer("trace", { component: start }, { raw: ["tuple"] });
  const { data, busy, reload } = traced;
  const tools = [
    starts.length > 1 && picker("Where the trace starts", starts.map((s) => [s, `From ${s}`]), start, (from) => setParams({ from })),
    button(busy ? "Tracing…" : "Trace another", reload),
  ];
  const note = data && `${millis(data.total_ms)} in all${data.place ? `, for ${data.place}` : ""}`;
  return card({ title: "One tuple's tree", note, tools, id: "trace" }, loaded(traced, (found) => waterfall(found, name), `Waiting for ${start} to emit a tuple…`));
}

/** Returns the components whose tuples can reach this one, spouts first. @param {string} name @param {Status} status */
function startsFor(name, { components, edges }) {
  const upstream = new Set([name]);
  for (const reached of upstream) for (const { from, to } of edges) if (to === reached) upstream.add(from);
  return components.filter((c) => c.streams.length > 0 && upstream.has(c.name)).map((c) => c.name);
}

/** @param {Trace} trace @param {string} subject The component to mark. */
function waterfall({ spans, finished, total_ms }, subject) {
  const ticks = valueTicks(Math.max(total_ms, 0.001, ...spans.map((span) => span.ended_ms)), 1);
  const x = (/** @type {number} */ ms) => share(Math.max(0, ms) / ticks[ticks.length - 1]);
  const children = Map.groupBy(spans.keys(), (i) => spans[i].parent);
  /** @type {(parent: number, depth: number) => import("../lib/dom.js").View[]} */
  const rows = (parent, depth) => (children.get(parent) ?? []).flatMap((i) => [row(spans[i], depth), ...rows(i, depth + 1)]);

  /** @param {Span} span @param {number} depth */
  function row(span, depth) {
    const indents = Array.from({ length: Math.min(depth, MOST_INDENTS) }, () => h("span.indent"));
    const track = h(
      "svg.track",
      { "aria-hidden": "true" },
      ticks.map((ms) => h("line.grid", { x1: x(ms), x2: x(ms), y2: "100%" })),
      h("rect.queued", { x: x(span.began_ms - span.queued_ms), width: x(span.queued_ms), y: 14, height: 6 }),
      h("rect.worked", { x: x(span.began_ms), width: x(Math.max(span.ended_ms - span.began_ms, ticks[1] / 100)), y: 9, height: 16, rx: 3, class: span.error && "bad" }),
    );
    const who = h("span.who", indents, h("span.name", { title: span.component }, span.component), h("span.note", `#${span.task}`));
    const took = h("span.took", { class: span.error && "bad" }, span.parent < 0 ? "emitted" : millis(span.ended_ms - span.began_ms));
    return h("details.span", { class: span.component === subject && "subject-span", open: span.parent < 0 || !!span.error }, h("summary", who, track, took), spanDetail(span));
  }

  const legend = h("ul.legend", h("li", h("span.swatch.queued"), "Queued"), h("li", h("span.swatch.series-0"), "In the bolt"));
  const axis = h("svg.track", ticks.map((ms, i) => h("text", { x: x(ms), y: 22, class: i === ticks.length - 1 && "end" }, millis(ms))));
  return [
    !finished && notice("warn", "The time ran out while a bolt still had some of this tuple's tree."),
    !spans.some((span) => span.component === subject) && notice("info", `This tuple did not reach ${subject}.`),
    h("div.waterfall", h("div.axis", legend, axis), rows(-1, 0)),
  ];
}

/** @param {Span} span */
function spanDetail(span) {
  const isBolt = span.parent >= 0;
  return h(
    "div.detail",
    span.error && h("pre.bad", span.error),
    isBolt &&
      facts([
        ["Bolt", [componentLink(span.component), `, task ${span.task}`]],
        ["Received", `${plural(span.received, "tuple")}, in a batch of ${count(span.batch)}`],
        ["Queued for", millis(span.queued_ms)],
        ["Emitted", plural(span.emitted, "tuple")],
      ]),
    span.samples?.map((sample) => fields(sample.tuple)),
  );
}
