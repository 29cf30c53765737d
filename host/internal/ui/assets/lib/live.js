// Data that a view asks for while it draws. Nothing is fetched for a view that has gone, or while the tab is hidden.

import { Failure, get } from "./api.js";
import { change, kept } from "./frame.js";
import { parseKeeping } from "./json.js";

/** @template T @typedef {{data?: T, error?: Failure, busy: boolean, reload: () => void}} Live */

/** A poll that takes longer than this has lost its connection. */
const POLL_PATIENCE_MS = 15_000;

/** @type {Set<Live<any>>} */
const onShow = new Set();

/** Asks again for everything that is on show. */
export function reloadAll() {
  for (const live of onShow) live.reload();
}

/**
 * @template T
 * @param {unknown[]} key
 * @param {(signal: AbortSignal, last: T | undefined) => Promise<T>} load
 * @param {number} [everyMs] Without it, data is loaded once.
 * @param {(data: T) => boolean} [isFinal] Ends the polling.
 * @returns {Live<T>}
 */
export function live(key, load, everyMs, isFinal) {
  return kept(key, (gone) => {
    let round = new AbortController();
    let timer = 0;
    let missed = false;
    /** @type {Live<T>} */
    const state = { busy: true, reload };

    async function reload() {
      stop();
      if ((missed = document.hidden)) return;
      const { signal } = (round = new AbortController());
      if (!everyMs) change(state, { busy: true });
      const limit = everyMs ? AbortSignal.any([signal, AbortSignal.timeout(POLL_PATIENCE_MS)]) : signal;
      const outcome = await load(limit, state.data).then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error: error instanceof Failure ? error : new Failure(0, "the host's answer broke off") }),
      );
      if (signal.aborted) return;
      change(state, { ...outcome, busy: false });
      if (everyMs && (state.error || !isFinal?.(/** @type {T} */ (state.data)))) timer = setTimeout(reload, everyMs);
    }

    function stop() {
      round.abort();
      clearTimeout(timer);
    }

    document.addEventListener("visibilitychange", () => missed && reload(), { signal: gone });
    gone.addEventListener("abort", () => {
      stop();
      onShow.delete(state);
    });
    onShow.add(state);
    reload();
    return state;
  });
}

/**
 * The answer of a route.
 * @param {string} route @param {Query} query
 * @param {{everyMs?: number, isFinal?: (data: any) => boolean, raw?: string[]}} [options] raw names the members that hold users' values.
 * @returns {Live<any>}
 */
export function answer(route, query, { everyMs, isFinal, raw } = {}) {
  const parse = (/** @type {string} */ text) => (raw ? parseKeeping(text, raw) : JSON.parse(text, nullAsEmptyList));
  return live([route, query], (signal) => get(route, query, signal).then(parse), everyMs, isFinal);
}

/** Go writes an empty list as null. @param {string} _ @param {unknown} value */
const nullAsEmptyList = (_, value) => value ?? [];
