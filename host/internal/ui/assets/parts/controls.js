// Activate, deactivate, rebalance and kill.

import { h } from "../lib/dom.js";
import { change } from "../lib/frame.js";
import { act, actions, ask } from "./actions.js";
import { button, capacityMeter } from "./basics.js";

const MOST_TASKS = 256;

/** @param {Status} status @param {boolean} connected */
export function controls(status, connected) {
  const steady = connected && (status.state === "active" || status.state === "inactive");
  const toggle =
    status.state === "inactive"
      ? button("Activate", () => act("activate"), { class: "primary", disabled: !steady })
      : button("Deactivate", () => act("deactivate"), { disabled: !steady, title: status.cluster ? "Pause this host's spouts" : "Pause the spouts" });
  return h(
    "div.controls",
    { "aria-busy": String(!!actions.pending) },
    toggle,
    !status.cluster && button("Rebalance", () => askRebalance(status.components), { disabled: !steady }),
    button("Kill", () => askKill(status), { class: "bad", disabled: !connected || status.state === "stopping" }),
  );
}

/** @param {Component[]} components */
export function askRebalance(components) {
  const row = (/** @type {Component} */ { name, role, tasks, capacity }, /** @type {number} */ i) =>
    h(
      "label",
      h("span.name", { title: name }, name),
      role === "bolt" ? capacityMeter(capacity) : h("span.note", "spout"),
      h("input", { type: "number", name: i, value: tasks.length, min: 1, max: MOST_TASKS, required: true, "aria-label": `Tasks of ${name}` }),
    );
  ask({
    title: "Rebalance",
    verb: "Rebalance",
    body: () => [h("p", "Set the number of tasks. State moves with its keys, while the topology runs."), h("div.parallelism", components.map(row))],
    confirm(form) {
      const wanted = components.map(({ name, tasks }, i) => ({ name, now: tasks.length, then: Number(form.get(String(i))) }));
      const changed = wanted.filter(({ now, then }) => now !== then).map(({ name, then }) => [name, then]);
      if (changed.length) act("rebalance", { parallelism: Object.fromEntries(changed) });
      else change(actions, { refusal: "Change at least one number." });
    },
  });
}

/** @param {Status} status */
function askKill({ name, cluster }) {
  const others = cluster ? " The other hosts take over its share." : "";
  ask({
    title: cluster ? `Kill this host of ${name}?` : `Kill ${name}?`,
    verb: "Kill",
    dangerous: true,
    body: () => h("p", `The host finishes the tuples under way, saves its state and exits.${others} This page cannot start it again.`),
    confirm: () => act("kill"),
  });
}
