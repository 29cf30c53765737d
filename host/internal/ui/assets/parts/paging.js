// Pages of what is in the store, as of the last checkpoint.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { change, kept } from "../lib/frame.js";
import { answer } from "../lib/live.js";
import { button, loaded } from "./basics.js";

const PAGE_SIZE = 50;

/** Asks again until there is something, as there will be after a checkpoint. */
export const UNTIL_FILLED = { everyMs: 2000, isFinal: (/** @type {Page<unknown>} */ page) => page.items.length > 0 };

/**
 * @param {string} route @param {Query} query @param {Parameters<typeof answer>[2]} options
 * @param {(items: any[]) => import("../lib/dom.js").Child} show
 */
export function paged(route, query, options, show) {
  const trail = kept(["trail", route, query], () => ({ afters: /** @type {string[]} */ ([]), skipped: [0] }));
  const { afters, skipped } = trail;
  /** @type {import("../lib/live.js").Live<Page<unknown>>} */
  const page = answer(route, { ...query, limit: PAGE_SIZE, after: afters.at(-1) }, options);
  const { items = [], next = "" } = page.data ?? {};
  const before = skipped[afters.length];
  const back = () => change(trail, { afters: afters.slice(0, -1), skipped: skipped.slice(0, -1) });
  const forward = () => change(trail, { afters: [...afters, next], skipped: [...skipped, before + items.length] });
  // A disabled button would lose the keyboard's focus.
  const turn = (/** @type {string} */ label, /** @type {boolean} */ can, /** @type {() => void} */ go) =>
    button(label, () => can && go(), { "aria-disabled": String(!can) });
  const footer = h(
    "footer.pager",
    h("span.note", items.length > 0 && `${count(before + 1)} to ${count(before + items.length)}`),
    button("Refresh", page.reload),
    turn("Previous", afters.length > 0, back),
    turn("Next", next !== "", forward),
  );
  const isBare = items.length === 0 && afters.length === 0 && !page.busy && !!options?.everyMs;
  return { items, view: [h("div", { key: `page ${afters.length}` }, loaded(page, ({ items }) => show(items))), !isBare && footer] };
}
