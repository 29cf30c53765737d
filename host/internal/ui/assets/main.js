// The page around the views: its bar, its tabs, and how the connection to the host stands.

import { h } from "./lib/dom.js";
import { clock, duration, sentence } from "./lib/format.js";
import { kept, mount, redraw } from "./lib/frame.js";
import { answer, reloadAll } from "./lib/live.js";
import { chosenWindow, link, linkHere, param, viewName, WINDOWS } from "./lib/route.js";
import { actions, overlays } from "./parts/actions.js";
import { empty, navigation, notice } from "./parts/basics.js";
import { controls } from "./parts/controls.js";
import { hosts } from "./parts/hosts.js";
import { alerts } from "./views/alerts.js";
import { component } from "./views/component.js";
import { deadLetters } from "./views/dead.js";
import { login, takeTokenFromLink } from "./views/login.js";
import { logCard } from "./views/logs.js";
import { overview } from "./views/overview.js";
import { policies } from "./views/policies.js";
import { state, tables } from "./views/stored.js";

/** @import { Failure } from "./lib/api.js" */

const STATUS_EVERY_MS = 2000;
const UNAUTHORIZED = 401;
const UNAVAILABLE = 503;

/** @type {{id: string, text: string, show: (status: Status) => import("./lib/dom.js").Child, windowed?: boolean, needs?: string}[]} */
const VIEWS = [
  { id: "", text: "Overview", show: overview, windowed: true },
  { id: "component", text: "Components", show: component, windowed: true },
  { id: "alerts", text: "Alerts", show: alerts, needs: "cep" },
  { id: "policies", text: "Policies", show: policies, needs: "cep" },
  { id: "errors", text: "Errors", show: (status) => logCard("errors", status) },
  { id: "logs", text: "Logs", show: (status) => logCard("logs", status) },
  { id: "dead", text: "Dead letters", show: deadLetters },
  { id: "tables", text: "Tables", show: tables },
  { id: "state", text: "State", show: state },
];

/** @type {Record<string, string>} */
const STATE_NOTES = {
  starting: "Its components are getting ready.",
  inactive: "The spouts are paused. Bolts finish what they have.",
  rebalancing: "Tasks are being replaced, and state is moving with its keys.",
  stopping: "The host is finishing the tuples under way.",
};

/** The last answer stays on show while another window loads, and when the host has gone. @type {{status: Status, at: number} | undefined} */
let known;

function page() {
  const { data, error } = answer("status", { window: chosenWindow().seconds }, { everyMs: STATUS_EVERY_MS });
  if (data && data !== known?.status) remember(data);
  if (error?.status === UNAUTHORIZED) return login();
  if (!known) return h("div.card.gate", error ? empty(sentence(error.message), "This page will open when the host answers.") : h("div.empty.loading", "Connecting…"));
  const { status } = known;
  const offered = VIEWS.filter(({ needs }) => !needs || status.components.some(({ kind }) => kind === needs));
  const view = offered.find(({ id }) => id === viewName()) ?? VIEWS[0];
  const shown = shownState(status, error);
  const title = `${status.name} · ${view.text} · topohost`;
  if (document.title !== title) document.title = title;
  return [
    h("header.top", topBar(status, shown, !error), tabs(offered, view)),
    h("main", h("div.banner", { role: "status" }, banner(status, shown, known.at, error)), h("div.stack", { key: `${view.id} ${status.started}`, class: error && "stale" }, body(view, status))),
    overlays(),
  ];
}

/** A host of a cluster has no figures between shares. @param {(typeof VIEWS)[0]} view @param {Status} status */
function body(view, status) {
  if (!status.cluster || status.components.length || !view.windowed) return view.show(status);
  return [hosts(status.cluster), h("div.card", empty("This host is not processing", "Its figures will be here when it is."))];
}

/** @param {Status} status The last one. @param {Failure | undefined} error */
function shownState({ state, cluster }, error) {
  if (!error) return state === "rebalancing" && cluster?.hosts.some((host) => host.self && host.state === "standby") ? "standby" : state;
  if (error.status === UNAVAILABLE && error.message.includes("starting")) return "starting"; // As after an edit under --watch.
  return actions.killed || state === "stopping" ? "stopped" : "disconnected";
}

/** @param {Status} status */
function remember(status) {
  const isNewRun = known && known.status.started !== status.started;
  known = { status, at: Date.now() };
  if (!isNewRun) return;
  actions.killed = false;
  reloadAll();
}

/** @param {Status} status @param {string} shown @param {boolean} connected */
function topBar(status, shown, connected) {
  return h(
    "div.row",
    h("a.brand", { href: link(""), "aria-label": "topohost" }, h("img", { src: "assets/logo.svg", alt: "", width: 26, height: 26 }), h("span", "topohost")),
    h("h1", { title: status.name }, status.name),
    h("span.state", { class: shown }, shown),
    h("span.note.uptime", connected && status.components.length > 0 && `up ${duration(Math.floor(status.uptime_seconds))}`),
    controls(status, connected),
  );
}

/** On a phone the tabs do not all fit. */
const revealTab = () => document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

/** @param {typeof VIEWS} offered @param {(typeof VIEWS)[0]} view */
function tabs(offered, view) {
  kept(["tab", view.id], () => queueMicrotask(revealTab));
  const views = offered.map(({ id, text }) => ({ text, href: link(id), current: id === view.id }));
  const windows = WINDOWS.map(({ id, label }) => ({ text: label, href: linkHere({ window: id }), current: id === chosenWindow().id }));
  return h("div.row", navigation("tabs", "Views", views), view.windowed && !param("tab") && navigation("segments", "Window of time", windows));
}

/** @param {Status} status @param {string} shown @param {number} at @param {Failure | undefined} error */
function banner({ cluster }, shown, at, error) {
  const heading = h("b", sentence(shown), " ");
  if (shown === "stopped") return notice("info", heading, `These are its last figures, from ${clock(at)}. The page will follow the next run at this address.`);
  if (error && shown === "disconnected") return notice("bad", heading, `${sentence(error.message)} These figures are from ${clock(at)}. Trying again…`);
  if (cluster?.waiting_for && !error) return notice(shown === "standby" ? "info" : "warn", heading, sentence(`this host is waiting: ${cluster.waiting_for}`));
  if (cluster && shown === "rebalancing") return notice("info", heading, "The hosts are dividing the partitions anew.");
  return STATE_NOTES[shown] && notice(shown === "inactive" ? "warn" : "info", heading, STATE_NOTES[shown]);
}

let lastView = viewName();
addEventListener("hashchange", () => {
  takeTokenFromLink();
  if (lastView !== viewName()) scrollTo(0, 0);
  lastView = viewName();
  redraw();
});
addEventListener("resize", redraw);
takeTokenFromLink();
mount(/** @type {Element} */ (document.getElementById("app")), page);
