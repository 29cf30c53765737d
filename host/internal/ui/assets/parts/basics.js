// The small pieces that every view is made of.

import { h } from "../lib/dom.js";
import { percent, sentence } from "../lib/format.js";
import { link } from "../lib/route.js";

/** @import { Child } from "../lib/dom.js" */

/** @param {{title: Child, note?: Child, tools?: Child, id?: string}} head @param {...Child} body */
export function card({ title, note, tools, id }, ...body) {
  const heading = h("div.heading", h("h2", title), note && h("p.note", note));
  return h("section.card", { id }, h("header", heading, tools && h("div.tools", tools)), body);
}

/** @param {string} label @param {string} figure @param {Child} note @param {string | false} [tone] */
export const tile = (label, figure, note, tone) =>
  h("div.tile", h("dt", label), h("dd.figure", { class: tone }, figure), h("dd.note", note));

/** @param {([string, Child] | false | undefined)[]} rows */
export const facts = (rows) => h("dl.facts", rows.map((row) => row && h("div", h("dt", row[0]), h("dd", row[1]))));

/** @param {string} title @param {...Child} advice */
export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));

/** @param {"bad" | "warn" | "info"} tone @param {...Child} text */
export const notice = (tone, ...text) => h("p.notice", { class: tone }, text);

/**
 * Shows data once there is some, and why it could not be had.
 * @template T
 * @param {import("../lib/live.js").Live<T>} live @param {(data: T) => Child} show
 */
export function loaded({ data, error }, show, waiting = "Loading…") {
  // The page as a whole tells of a host that has gone.
  const failure = error && (error.status || data === undefined) && notice("bad", sentence(error.message));
  return [failure, data === undefined ? !error && h("div.empty.loading", waiting) : show(data)];
}

/** @param {string} name */
export const componentLink = (name) => h("a.name", { href: link("component", { name }), title: name }, name);

/** @param {string} language */
export const languageClass = (language) => `language-${language.toLowerCase().replace(/\W/g, "")}`;

/** @param {Component} component */
export const languageBadge = ({ language }) => h("span.language", { class: languageClass(language) }, language);

/** @param {number} capacity */
export const capacityTone = (capacity) => capacity >= 0.8 && "warn";

/** @param {number} share @param {string | false} [tone] */
export function bar(share, tone) {
  const filled = h("rect.filled", { width: `${(Math.min(1, share) * 100).toFixed(1)}%`, height: "100%", rx: 3, class: tone });
  return h("svg.bar", { "aria-hidden": "true" }, filled);
}

/** @param {number} capacity */
export const capacityMeter = (capacity) => h("span.meter", bar(capacity, capacityTone(capacity)), h("span", percent(capacity)));

/** @param {string} label @param {() => void} onclick @param {import("../lib/dom.js").Props} [props] */
export const button = (label, onclick, props) => h("button", { type: "button", onclick, ...props }, label);

/** @param {string} label @param {[value: string, text: string][]} choices @param {string} value @param {(value: string) => void} choose */
export function picker(label, choices, value, choose) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
  const options = choices.map(([value, text]) => h("option", { key: value, value }, text));
  return h("select", { "aria-label": label, value, onchange }, options);
}

/** @param {string} kind A class. @param {string} label @param {{text: Child, href: string, current: boolean}[]} links */
export function navigation(kind, label, links) {
  const anchors = links.map(({ text, href, current }) => h("a", { href, "aria-current": current && "page" }, text));
  return h("nav", { class: kind, "aria-label": label }, anchors);
}

/** @param {(form: FormData) => void} take */
export const submitting = (take) => (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  take(new FormData(/** @type {HTMLFormElement} */ (event.target)));
};
