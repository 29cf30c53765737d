// One component: its heading, and the tabs that look into it.

import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { link, param } from "../lib/route.js";
import { button, empty, languageBadge, navigation, notice, picker } from "../parts/basics.js";
import { askRebalance } from "../parts/controls.js";
import { figures } from "./figures.js";
import { logCard } from "./logs.js";
import { sample } from "./sample.js";
import { skew } from "./skew.js";
import { trace } from "./trace.js";

/** @type {{id: string, text: string, show: (component: Component, status: Status) => import("../lib/dom.js").Child, role?: string}[]} */
const TABS = [
  { id: "", text: "Figures", show: figures },
  { id: "sample", text: "Sample", show: sample },
  { id: "skew", text: "Skew", show: skew, role: "bolt" },
  { id: "trace", text: "Trace", show: trace },
  { id: "errors", text: "Errors", show: ({ name }, status) => logCard("errors", status, name) },
  { id: "logs", text: "Logs", show: ({ name }, status) => logCard("logs", status, name) },
];

/** @param {Status} status */
export function component(status) {
  const name = param("name") || status.components[0]?.name;
  const found = status.components.find((c) => c.name === name);
  if (!found) return h("div.card", empty(`There is no component “${name}”`, h("a", { href: link("") }, "See the whole topology")));
  const tabs = TABS.filter(({ role }) => !role || role === found.role);
  const tab = tabs.find(({ id }) => id === param("tab")) ?? tabs[0];
  const open = (/** @type {string} */ name) => location.assign(link("component", { name, tab: tab.id }));
  const runs = found.language === "Go" ? `${found.kind} ${found.role}` : found.role;
  return [
    h(
      "header.subject",
      h("div.heading", h("h2", name), h("p.note", languageBadge(found), ` ${runs}, ${plural(found.tasks.length, "task")}`)),
      h("div.tools", picker("Component", status.components.map((c) => [c.name, c.name]), name, open), !status.cluster && button("Change tasks", () => askRebalance([found]))),
    ),
    navigation("segments", "Views of the component", tabs.map(({ id, text }) => ({ text, href: link("component", { name, tab: id }), current: id === tab.id }))),
    found.waiting_for && notice("warn", h("b", "Waiting"), ` for ${found.waiting_for}`),
    tab === TABS[0] && status.bottleneck?.component === name && notice("warn", h("b", "Bottleneck"), `: ${status.bottleneck.reason}`),
    h("div.stack", { key: `${tab.id} ${name}` }, tab.show(found, status)),
  ];
}
