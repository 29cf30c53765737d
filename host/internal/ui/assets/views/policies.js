// The policies of the topology's cep bolts, and an editor for one.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { change, kept } from "../lib/frame.js";
import { answer, reloadAll } from "../lib/live.js";
import { link, param, setParams } from "../lib/route.js";
import { act, ask } from "../parts/actions.js";
import { button, card, empty, loaded, notice, submitting } from "../parts/basics.js";
import { table } from "../parts/table.js";

export function policies() {
  const [component, name, isNew] = [param("component"), param("name"), !!param("new")];
  const show = (/** @type {{bolts: PolicyBolt[]}} */ { bolts }) =>
    component && (name || isNew) ? editor(bolts[0], bolts[0].policies.find((policy) => policy.name === name), isNew) : bolts.map(list);
  return loaded(answer("policies", { component, name }, { everyMs: 2000 }), show);
}

/** @param {Policy} policy */
function standing({ running, error }) {
  if (!error) return "running";
  return h("span.bad", running ? "edit rejected" : "rejected");
}

/** @param {PolicyBolt} bolt */
function list({ component, folder, policies }) {
  /** @type {import("../parts/table.js").Column<Policy>[]} */
  const columns = [
    { title: "Policy", kind: "text", cell: ({ name, description }) => [h("a.name", { href: link("policies", { component, name }) }, name), h("small", description)] },
    { title: "State", kind: "text", cell: standing },
    { title: "Alerts", cell: ({ name, alerts }) => h("a", { href: link("alerts", { policy: name }) }, count(alerts)) },
    { title: "Suppressed", cell: (policy) => count(policy.suppressed_alerts) },
    { title: "Partial matches", cell: (policy) => count(policy.partial_matches) },
    { title: "Dropped", help: "Partial matches that were over the limit", cell: (policy) => count(policy.dropped_matches) },
    { title: "Held", help: "Events, groups and keys in memory", cell: (policy) => count(policy.held) },
    { title: "Refused", help: "Events that became dead letters", cell: (policy) => count(policy.refused_events) },
  ];
  const add = folder && button("Add a policy", () => (location.hash = link("policies", { component, new: "1" })), { class: "primary" });
  const body = policies.length ? table(`Policies of ${component}`, columns, policies, ({ name }) => name) : empty("No policies", "Add one here, or put a .siddhi file in the bolt's folder.");
  return card({ title: `Policies of ${component}`, tools: add, id: "policies" }, body);
}

/** A start that runs as it is. @param {PolicyBolt} bolt */
function outline({ inputs: [{ stream, fields }] }) {
  const quoted = (/** @type {string} */ name) => (/^[A-Za-z_]\w*$/.test(name) ? name : `\`${name}\``);
  const attributes = fields.map((field) => `${quoted(field)} string`).join(", ");
  return `define stream ${quoted(stream)} (${attributes});\n\n@alert(severity = 'warning')\nfrom ${quoted(stream)}[${quoted(fields[0])} == 'something']\ninsert into Found;\n`;
}

/** @param {PolicyBolt} bolt @param {Policy | undefined} policy @param {boolean} isNew */
function editor(bolt, policy, isNew) {
  const { component, editable, folder } = bolt;
  const back = h("a", { href: link("policies") }, "All policies");
  if (!policy && !isNew) return card({ title: param("name"), tools: back, id: "policy" }, empty("There is no such policy", "It may have been removed."));
  const stored = policy ? (policy.text ?? "") : outline(bolt);
  // What is being typed outlasts the polling; until then the editor follows the file.
  const draft = kept(["draft", component, policy?.name], () => ({ text: /** @type {string | undefined} */ (undefined), refusal: "", saved: "" }));
  const save = async (/** @type {FormData} */ form) => {
    const [name, text] = [policy?.name ?? String(form.get("name")), String(form.get("text"))];
    if (!policy && bolt.policies.some((other) => other.name === name)) return change(draft, { refusal: "There is a policy with that name already." });
    try {
      change(draft, { saved: sentence((await post("policies/save", { component, name, text })).message), refusal: "" });
      setParams({ name, new: "" });
      reloadAll();
    } catch (error) {
      change(draft, { saved: "", refusal: /** @type {Error} */ (error).message });
    }
  };
  const remove = () =>
    ask({
      title: `Remove ${policy?.name}?`,
      verb: "Remove",
      dangerous: true,
      body: () => h("p", "Its file is deleted, and so are its windows and partial matches."),
      confirm: () => act("policies/remove", { component, name: policy?.name }),
    });
  if (draft.text === stored) draft.text = undefined;
  const oninput = (/** @type {{target: HTMLTextAreaElement}} */ event) => change(draft, { text: event.target.value, saved: "" });
  const fault = draft.refusal || policy?.error;
  const form = h(
    "form.editor",
    { onsubmit: submitting(save) },
    !policy && h("input", { name: "name", placeholder: "Name", "aria-label": "Name", required: true }),
    h("textarea", { name: "text", "aria-label": "SiddhiQL", rows: 18, spellcheck: "false", wrap: "off", readonly: !editable, value: draft.text ?? stored, oninput }),
    h("div", { role: "alert" }, fault && h("pre.bad", fault), draft.saved && notice("info", draft.saved)),
    policy?.running_text && h("details", h("summary", "The version that is still running"), h("pre", policy.running_text)),
    editable ? h("footer", h("button.primary", "Save"), policy && folder && button("Remove", remove, { class: "bad" })) : h("p.note", "This text is part of the topology file."),
  );
  return card({ title: policy?.name ?? "A new policy", note: policy && standing(policy), tools: back, id: "policy" }, form);
}
