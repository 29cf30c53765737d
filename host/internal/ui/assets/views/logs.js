// The host's recent messages, and its errors with their tracebacks.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { kept } from "../lib/frame.js";
import { live } from "../lib/live.js";
import { param, setParams } from "../lib/route.js";
import { card, componentLink, empty, loaded, picker } from "../parts/basics.js";

/** @typedef {"logs" | "errors"} Route */

const MOST_ENTRIES = 1000;
const LEVELS = ["info", "warning", "error"];

/** Entries never change, so each is described once. @type {WeakMap<LogEntry, import("../lib/dom.js").View>} */
const described = new WeakMap();

/**
 * Returns the entries, newest first, asking only for those that are new.
 * @param {Route} route @param {Status} status @param {string} component @param {number} everyMs
 * @returns {import("../lib/live.js").Live<LogEntry[]>}
 */
export function followLog(route, { started }, component, everyMs) {
  /** @param {AbortSignal} signal @param {LogEntry[]} known */
  async function load(signal, known = []) {
    const { entries } = JSON.parse(await get(route, { component, after: known[0]?.number }, signal));
    return [...(entries ?? []).reverse(), ...known].slice(0, MOST_ENTRIES);
  }
  return live([route, component, started], load, everyMs);
}

/** @param {Status} status */
export function componentFilter({ components }) {
  const chosen = param("component");
  const names = new Set([...components.map(({ name }) => name), chosen].filter(Boolean));
  /** @type {[string, string][]} */
  const choices = [...names].map((name) => [name, name]);
  return picker("Component", [["", "All components"], ...choices], chosen, (component) => setParams({ component }));
}

/** @param {Route} route @param {Status} status @param {string} [only] A component, in place of the choice of one. */
export function logCard(route, status, only) {
  const [text, level] = [param("text"), param("level")];
  const oninput = (/** @type {{target: HTMLInputElement}} */ event) => setParams({ text: event.target.value });
  const tools = [
    h("input", { type: "search", placeholder: "Search", "aria-label": "Search", value: text, oninput }),
    route === "logs" && picker("Level", [["", "All levels"], ["warning", "Warnings and errors"], ["error", "Errors"]], level, (level) => setParams({ level })),
    !only && componentFilter(status),
  ];
  const matches = (/** @type {LogEntry} */ entry) =>
    LEVELS.indexOf(entry.level) >= LEVELS.indexOf(level) && entry.message.toLowerCase().includes(text.toLowerCase());
  const show = (/** @type {LogEntry[]} */ entries) => {
    const shown = entries.filter(matches);
    // Later ones come folded, so that they move the list by only a line.
    const unfolded = route === "errors" && kept(["unfolded", only], () => shown[0]);
    if (shown.length) return h("ol.log", shown.map((entry) => line(entry, entry === unfolded)));
    if (entries.length) return empty("Nothing matches", "Try other words, or another level.");
    return route === "errors" ? empty("No errors", "Those of this run will appear here, with their tracebacks.") : empty("Nothing has been logged", "What components print or log will appear here.");
  };
  const entries = followLog(route, status, only ?? param("component"), 2000);
  return card({ title: route === "logs" ? "Logs" : "Errors", note: "The newest first", tools, id: route }, loaded(entries, show));
}

/** @param {LogEntry} entry @param {boolean} open */
function line(entry, open) {
  const known = described.get(entry);
  if (known) return known;
  const [headline, ...traceback] = entry.message.trimEnd().split("\n");
  const source = entry.component ? [componentLink(entry.component), entry.task !== undefined && h("span.note", `#${entry.task}`)] : h("span.note", "host");
  const view = h(
    "li",
    { key: entry.number },
    h("time.note", { datetime: entry.time }, moment(entry.time)),
    h("span.level", { class: entry.level }, entry.level),
    h("span.who", source),
    traceback.length ? h("details.message", { open }, h("summary", headline), h("pre", traceback.join("\n"))) : h("span.message", headline),
  );
  described.set(entry, view);
  return view;
}
