// Asks before an action, sends it, and shows the host's answer.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { change } from "../lib/frame.js";
import { reloadAll } from "../lib/live.js";
import { button, notice, submitting } from "./basics.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {() => import("../lib/dom.js").Child} body
 * @property {string} verb
 * @property {boolean} [dangerous]
 * @property {(form: FormData) => void} confirm
 */

const ANSWER_SHOWN_MS = 8000;

export const actions = {
  /** @type {Question | undefined} */ question: undefined,
  /** The route that has yet to answer. */ pending: "",
  answer: "",
  refusal: "",
  killed: false,
};

/** @param {Question} question */
export const ask = (question) => change(actions, { question, refusal: "" });

/** @param {string} route @param {object} [body] */
export async function act(route, body = {}) {
  if (actions.pending) return;
  change(actions, { pending: route, answer: "", refusal: "" });
  try {
    const answer = sentence((await post(route, body)).message);
    change(actions, { answer, killed: route === "kill" });
    closeDialog();
    setTimeout(() => actions.answer === answer && change(actions, { answer: "" }), ANSWER_SHOWN_MS);
  } catch (error) {
    change(actions, { refusal: sentence(/** @type {Error} */ (error).message) });
  }
  change(actions, { pending: "" });
  reloadAll();
}

/** Closing, unlike removing, gives the focus back to the button that opened it. */
const closeDialog = () => document.querySelector("dialog")?.close();

export function overlays() {
  const { question, answer, refusal } = actions;
  const message = answer || (!question && refusal);
  const dismiss = button("Dismiss", () => change(actions, { answer: "", refusal: "" }), { class: "quiet" });
  return [question && dialog(question), h("div", { role: "status" }, message && h("div.toast", { class: !answer && "refused" }, h("span", message), dismiss))];
}

/** @param {Question} question */
function dialog({ title, body, verb, dangerous, confirm }) {
  const { pending, refusal } = actions;
  const mounted = (/** @type {HTMLDialogElement} */ element) => element.showModal();
  const onclose = () => change(actions, { question: undefined, refusal: "" });
  const form = h(
    "form",
    { onsubmit: submitting(confirm) },
    h("h2", { id: "question" }, title),
    body(),
    h("div", { role: "alert" }, refusal && notice("bad", refusal)),
    h("footer", button(pending ? "Close" : "Cancel", closeDialog), h("button", { class: dangerous ? "danger" : "primary", "aria-disabled": String(!!pending) }, pending ? "Working…" : verb)),
  );
  return h("dialog", { key: title, "aria-labelledby": "question", mounted, onclose }, form);
}
