// Dead letters, and their replay.

import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { param } from "../lib/route.js";
import { act, ask } from "../parts/actions.js";
import { button, card, componentLink, empty } from "../parts/basics.js";
import { paged } from "../parts/paging.js";
import { fields } from "../parts/value.js";
import { componentFilter } from "./logs.js";

/** New letters come last, so a full page does not change by itself. */
const UNTIL_FULL = { raw: ["tuple"], everyMs: 2000, isFinal: (/** @type {Page<Letter>} */ page) => !!page.next };

/** @param {Status} status */
export function deadLetters(status) {
  const component = param("component");
  const { items, view } = paged("dead", { component }, UNTIL_FULL, (letters) =>
    letters.length ? h("ol.letters", letters.map(letter)) : empty("No dead letters", "A tuple that a bolt cannot process is kept here, to be replayed or discarded."),
  );
  const which = component ? `the dead letters of ${component}` : "all dead letters";
  const replay = () =>
    ask({
      title: `Replay ${which}?`,
      verb: "Replay",
      body: () => h("p", "Each goes back to the bolt that could not process it. One that fails again becomes a dead letter again."),
      confirm: () => act("dead/replay", { component }),
    });
  const discard = () =>
    ask({
      title: `Discard ${which}?`,
      verb: "Discard",
      dangerous: true,
      body: () => h("p", "Their tuples are deleted for good, those on other pages too."),
      confirm: () => act("dead/discard", { component }),
    });
  const disabled = items.length === 0;
  const tools = [componentFilter(status), button("Replay", replay, { class: "primary", disabled }), button("Discard", discard, { class: "bad", disabled })];
  return card({ title: "Dead letters", note: "The oldest first, as of the last checkpoint", tools, id: "dead" }, view);
}

/** @param {Letter} letter */
function letter({ component, error, origin, tuple, from, stream, time, detail }) {
  const place = origin?.place ?? (origin && (origin.file ? `${origin.file}, line ${origin.line}` : `tuple ${origin.line} of ${origin.spout}`));
  const via = from && `sent by ${from}${stream && stream !== "default" ? ` on ${stream}` : ""}`;
  return h(
    "li",
    h("div.cause", componentLink(component), h("span.bad", error)),
    h("p.note", [moment(time), place, via].filter(Boolean).join(" · ")),
    fields(tuple),
    detail && h("details", h("summary", "Traceback"), h("pre", detail)),
  );
}
