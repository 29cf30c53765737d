// The newest alerts of the topology's cep bolts.

import { h } from "../lib/dom.js";
import { moment, plural } from "../lib/format.js";
import { answer } from "../lib/live.js";
import { link, param, setParams } from "../lib/route.js";
import { card, empty, loaded, picker } from "../parts/basics.js";
import { fields } from "../parts/value.js";

/** @type {Record<string, string>} */
const TONES = { critical: "bad", fatal: "bad", error: "bad", high: "bad", warning: "warn", medium: "warn" };

export function alerts() {
  const policy = param("policy");
  /** @type {PolicyBolt[]} */
  const bolts = answer("policies", {}).data?.bolts ?? [];
  const names = new Set([...bolts.flatMap(({ policies }) => policies.map(({ name }) => name)), policy].filter(Boolean));
  /** @type {[string, string][]} */
  const choices = [...names].map((name) => [name, name]);
  const tools = picker("Policy", [["", "All policies"], ...choices], policy, (policy) => setParams({ policy }));
  const show = (/** @type {{alerts: Alert[]}} */ { alerts }) =>
    alerts.length ? h("ol.letters", alerts.map(entry)) : empty("No alerts", "What a policy finds will appear here, with the events that led to it.");
  const newest = answer("alerts", { policy }, { everyMs: 2000, raw: ["values"] });
  return card({ title: "Alerts", note: "The newest 100", tools, id: "alerts" }, loaded(newest, show));
}

/** @param {Alert} alert */
function entry({ component, raised, policy, severity, query, time, values, events }) {
  const tone = TONES[severity.toLowerCase()];
  const source = h("a.name", { href: link("policies", { component, name: policy }) }, policy);
  const event = (/** @type {Alert["events"][0]} */ { name, time, values }) => h("div.event", h("p.note", `${name} at ${time}`), fields(values));
  return h(
    "li",
    { key: `${raised} ${policy} ${time} ${values}` },
    h("div.cause", h("span.severity", { class: tone }, severity), source, h("span.note", query)),
    h("p.note", `raised ${moment(raised)} · for ${time}`),
    fields(values),
    events.length > 0 && h("details", h("summary", plural(events.length, "event")), events.map(event)),
  );
}
