// Asks for the token of a host that has one.

import { hasToken, setToken } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { reloadAll } from "../lib/live.js";
import { notice, submitting } from "../parts/basics.js";

export function login() {
  const onsubmit = submitting((form) => {
    setToken(String(form.get("token")).trim());
    reloadAll();
  });
  const mounted = (/** @type {HTMLElement} */ input) => input.focus();
  return h(
    "form.card.gate",
    { onsubmit },
    h("img", { src: "assets/logo.svg", alt: "", width: 40, height: 40 }),
    h("h1", "This host needs its token"),
    h("p.note", "It is the one that the host was started with. This tab keeps it until it is closed."),
    h("input", { type: "password", name: "token", "aria-label": "Token", placeholder: "Token", autocomplete: "current-password", required: true, pattern: "[ -~]+", mounted }),
    h("div", { role: "alert" }, hasToken() && notice("bad", "The host refused that token.")),
    h("button.primary", "Open"),
  );
}

/** Takes the token from a link that ends in #token=…, and keeps it out of the address bar and the history. */
export function takeTokenFromLink() {
  const [, token] = /^#token=(.+)/.exec(location.hash) ?? [];
  if (!token) return;
  setToken(new URLSearchParams(`token=${token.replaceAll("+", "%2B")}`).get("token") ?? "");
  history.replaceState(null, "", "#/");
  reloadAll();
}
