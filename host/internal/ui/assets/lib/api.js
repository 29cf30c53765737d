// Requests to the host, with the token if there is one.

const TOKEN = `topohost token ${location.pathname}`;

/** The host's refusal, or with status 0 its silence. */
export class Failure extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** Keeps a token until the tab is closed. @param {string} token */
export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

/** @param {string} path @param {Query} query Empty values are left out. */
export function withQuery(path, query) {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value) search.append(name, String(value));
  }
  return search.size ? `${path}?${search}` : path;
}

/** @param {string} target @param {RequestInit} init */
async function request(target, init) {
  const headers = new Headers(init.headers);
  if (hasToken()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(TOKEN)}`);
  const response = await fetch(`api/${target}`, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new Failure(0, "the host does not answer");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Failure(response.status, body.error ?? `the answer was ${response.status} ${response.statusText}`);
}

/** Returns the text of an answer. @param {string} route @param {Query} query @param {AbortSignal} signal */
export async function get(route, query, signal) {
  return (await request(withQuery(route, query), { signal })).text();
}

/** @param {string} route @param {object} body @returns {Promise<{state: State, message: string}>} */
export async function post(route, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(route, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Yields an answer's lines as they arrive. @param {string} route @param {Query} query @param {AbortSignal} signal */
export async function* lines(route, query, signal) {
  const { body } = await request(withQuery(route, query), { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; (piece = await reader?.read()) && !piece.done; ) {
    const whole = (unfinished + piece.value).split("\n");
    unfinished = whole.pop() ?? "";
    yield* whole.filter(Boolean);
  }
}
