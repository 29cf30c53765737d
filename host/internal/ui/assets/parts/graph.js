// The topology as a drawing.

import { h } from "../lib/dom.js";
import { count, percent, plural, rate, short } from "../lib/format.js";
import { kept } from "../lib/frame.js";
import { layOut } from "../lib/layers.js";
import { link } from "../lib/route.js";
import { capacityTone, languageClass } from "./basics.js";

/** @import { Path, Place } from "../lib/layers.js" */

const NODE = { width: 156, height: 72, padding: 12 };
const MARGIN = 18;
const CAPTION_WIDTH = 84;
const SIDEWAYS = { node: { along: NODE.width, across: NODE.height }, label: { along: 128, across: 34 }, gap: 22 };
const DOWNWARDS = { node: { along: NODE.height, across: NODE.width }, label: { along: 84, across: 96 }, gap: 14 };
const PHONE_WIDTH = 700;
/** Below this scale the text cannot be read, so the drawing scrolls. */
const LEAST_SCALE = 0.72;

/** @param {Status} status @param {number} room The width that it may take. */
export function graph({ components, edges, bottleneck }, room) {
  const names = components.map(({ name }) => name);
  const links = edges.map(({ from, to }) => ({ from, to }));
  const { layout, sideways } = kept(["layout", names, links, room], () => chooseLayout(names, links, room));
  const xy = (/** @type {Place} */ { along, across }) => (sideways ? [along, across] : [across, along]);
  const [width, height] = xy(layout.extent).map((size) => size + 2 * MARGIN);
  const scale = Math.max(LEAST_SCALE, Math.min(1, room / width));
  const at = (/** @type {Place} */ place) => `translate(${xy(place)})`;
  const drawing = h(
    "svg.graph",
    { viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`, width: Math.floor(width * scale), height: Math.ceil(height * scale) },
    h("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" }, h("path", { d: "M0 .5 8 4 0 7.5z" })),
    edges.map((edge, i) => line(edge, layout.paths[i], xy)),
    edges.map((edge, i) => h("g.label", { class: edge.cut && "cut", transform: at(layout.paths[i].label) }, label(edge))),
    components.map((c) => h("g", { key: c.name, transform: at(/** @type {Place} */ (layout.nodes.get(c.name))) }, node(c, c.name === bottleneck?.component))),
  );
  // A drawing that does not fit opens at the bottleneck, or else at the first spout.
  const [left] = xy(/** @type {Place} */ (layout.nodes.get(bottleneck?.component ?? names[0])));
  const centre = (/** @type {Element} */ canvas) => canvas.scrollTo((MARGIN + left) * scale - canvas.clientWidth / 2, 0);
  return [
    h("div.canvas", { role: "group", "aria-label": "The topology's graph", mounted: centre }, drawing),
    width * scale > room + MARGIN && h("p.note.wider", "Scroll sideways for the rest of the graph"),
  ];
}

/** Prefers left to right, unless top to bottom fits better. @param {string[]} names @param {import("../lib/layers.js").Link[]} links @param {number} room */
function chooseLayout(names, links, room) {
  const [wide, tall] = [SIDEWAYS, DOWNWARDS].map((sizes) => layOut(names, links, sizes));
  const fits = (wide.extent.along + 2 * MARGIN) * LEAST_SCALE <= room;
  const sideways = room > PHONE_WIDTH && (fits || wide.extent.along < tall.extent.across);
  return { layout: sideways ? wide : tall, sideways };
}

/** @param {Edge} edge @param {Path} path @param {(place: Place) => number[]} xy */
function line(edge, { points, backward }, xy) {
  const curves = points.slice(1).map((to, i) => {
    const from = points[i];
    const along = (from.along + to.along) / 2;
    return `C${xy({ along, across: from.across })} ${xy({ along, across: to.across })} ${xy(to)}`;
  });
  const weight = 1.25 + Math.min(5, Math.floor(Math.log10(1 + edge.rate))) * 0.25;
  const d = `M${xy(points[0])}${curves.join("")}`;
  return h("path.edge", { d, "stroke-width": weight, "marker-end": "url(#arrow)", class: [edge.rate > 0 && "flowing", backward && "backward", edge.cut && "cut"] });
}

/** @param {Edge} edge */
export const groupingText = ({ grouping, fields }) => (fields?.length ? `${grouping} (${fields.join(", ")})` : grouping);

/** @param {Edge} edge */
function label(edge) {
  const named = edge.stream !== "default";
  const [key, ...more] = edge.fields ?? [];
  const grouping = edge.grouping === "fields" ? `by ${key}${more.length ? ` +${more.length}` : ""}` : edge.grouping;
  const caption = cut(named ? edge.stream : grouping, CAPTION_WIDTH, "10.5px");
  const width = Math.max(56, caption.width + 12);
  return [
    h("title", `${edge.from} → ${edge.to}\nStream: ${edge.stream}\nGrouping: ${groupingText(edge)}\n${edge.cut ? "Crosses hosts, through a topic\n" : ""}${plural(edge.tuples, "tuple")} in this window`),
    h("rect", { x: -width / 2, y: -17, width, height: 34, rx: 8 }),
    h("text.rate", { y: -2, class: !edge.rate && "still" }, rate(edge.rate)),
    h("text.caption", { y: 11, class: named && "stream" }, caption.text),
    edge.cut && h("text.crossing", { y: -22 }, "via Kafka"),
  ];
}

/** @param {Component} component @param {boolean} isBottleneck */
function node(component, isBottleneck) {
  const { name, role, kind, language, tasks, capacity, failed, waiting_for } = component;
  const { width, height, padding } = NODE;
  const inner = width - 2 * padding;
  const runs = language === "Go" ? `Go · ${kind}` : language;
  const flag = isBottleneck ? "Bottleneck" : waiting_for ? "Waiting" : failed > 0 && `${short(failed)} failed`;
  const tone = isBottleneck || waiting_for ? "warn" : "bad";
  return h(
    "a.node",
    { href: link("component", { name }), class: [role, isBottleneck && "bottleneck"], transform: `translate(${-width / 2} ${-height / 2})` },
    h("title", `${name}\n${language} ${role}, ${plural(tasks.length, "task")}${waiting_for ? `\nWaiting for ${waiting_for}` : ""}`),
    h("rect.box", { width, height, rx: 10 }),
    h("text.title", { x: padding, y: 23 }, cut(name, inner, "600 14px").text),
    h("circle", { cx: padding + 4, cy: 37, r: 4, class: languageClass(language) }),
    h("text", { x: padding + 13, y: 41 }, cut(runs, inner - 38, "12px").text),
    h("text.end", { x: width - padding, y: 41 }, `×${count(tasks.length)}`),
    role === "spout"
      ? [h("text.role", { x: padding, y: 60 }, "Spout"), h("text.end", { x: width - padding, y: 60 }, rate(component.out_rate))]
      : [
          h("rect.track", { x: padding, y: 54, width: inner - 40, height: 4, rx: 2 }),
          h("rect.filled", { x: padding, y: 54, width: Math.round((inner - 40) * Math.min(1, capacity)), height: 4, rx: 2, class: capacityTone(capacity) }),
          h("text.end", { x: width - padding, y: 60 }, percent(capacity)),
        ],
    flag && h("g.flag", { class: tone }, h("rect", { x: width - 84, y: -11, width: 76, height: 17, rx: 8.5 }), h("text", { x: width - 46, y: 1.5 }, flag)),
  );
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** Cuts the middle out of a text that is too wide, as long names often differ only at their ends. @param {string} text @param {number} width @param {string} font */
function cut(text, width, font) {
  return kept(["cut", text, width, font], () => {
    ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
    const letters = [...text];
    let shown = text;
    for (let keep = Math.min(letters.length, 40); keep > 2 && ruler.measureText(shown).width > width; keep--) {
      const tail = Math.floor(keep / 3);
      shown = `${letters.slice(0, keep - tail - 1).join("")}…${letters.slice(letters.length - tail).join("")}`;
    }
    return { text: shown, width: Math.ceil(ruler.measureText(shown).width) };
  });
}
