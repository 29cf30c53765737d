// What is on show is in the URL's fragment, such as #/component?name=parse&window=all, so it can be linked to.

import { withQuery } from "./api.js";
import { redraw } from "./frame.js";

export const WINDOWS = [
  { id: "10m", label: "10 min", seconds: 600 },
  { id: "3h", label: "3 h", seconds: 10_800 },
  { id: "1d", label: "1 day", seconds: 86_400 },
  { id: "all", label: "All", seconds: 0 },
];

export const viewName = () => location.hash.replace(/^#\/?/, "").split("?")[0];

const params = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/** @param {string} name */
export const param = (name) => params().get(name) ?? "";

export const chosenWindow = () => WINDOWS.find(({ id }) => id === param("window")) ?? WINDOWS[0];

/** Links to a view, over the same window. @param {string} view @param {Query} [query] */
export const link = (view, query) => withQuery(`#/${view}`, { ...query, window: param("window") });

/** Links to this view, with some parameters changed. @param {Query} changes */
export const linkHere = (changes) => withQuery(`#/${viewName()}`, { ...Object.fromEntries(params()), ...changes });

/** Changes parameters without adding to the browser's history. @param {Query} changes */
export function setParams(changes) {
  history.replaceState(null, "", linkHere(changes));
  redraw();
}
