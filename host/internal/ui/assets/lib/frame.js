// Draws the page, and keeps a view's state and work for just as long as the view is on show.

import { h, patch } from "./dom.js";

/** @type {Map<string, {value: any, stop: AbortController, wanted: boolean}>} */
const living = new Map();
let draw = () => {};
let due = false;

/** @param {Element} root @param {() => import("./dom.js").Child} page */
export function mount(root, page) {
  let shown = h("div");
  draw = () => {
    due = false;
    for (const entry of living.values()) entry.wanted = false;
    const next = h("div", page());
    patch(root, shown.children, next.children);
    shown = next;
    for (const [key, entry] of living) {
      if (entry.wanted) continue;
      entry.stop.abort();
      living.delete(key);
    }
  };
  // A hidden tab gets no frames, but its views must hear that they are hidden.
  document.addEventListener("visibilitychange", draw);
  draw();
}

export function redraw() {
  if (!due) requestAnimationFrame(draw);
  due = true;
}

/**
 * Returns what create made for this key. Its signal aborts at the first drawing that does not ask for it.
 * @template T
 * @param {unknown[]} key @param {(signal: AbortSignal) => T} create
 * @returns {T}
 */
export function kept(key, create) {
  const name = JSON.stringify(key);
  let entry = living.get(name);
  if (!entry) {
    const stop = new AbortController();
    living.set(name, (entry = { value: create(stop.signal), stop, wanted: true }));
  }
  entry.wanted = true;
  return entry.value;
}

/** Changes a view's state, and draws it. @template {object} T @param {T} state @param {Partial<T>} changes */
export function change(state, changes) {
  Object.assign(state, changes);
  redraw();
}
