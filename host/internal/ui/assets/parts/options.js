// What the topology file says, with its variables filled in. The host has masked the secrets.

import { members } from "../lib/json.js";
import { answer } from "../lib/live.js";
import { card, empty, facts, loaded } from "./basics.js";
import { value } from "./value.js";

/** @returns {import("../lib/live.js").Live<{config: Raw, components: {name: string, options: Raw}[]}>} */
const definitions = () => answer("topology", {}, { raw: ["options", "config"] });

/** Other cards show these, and as they are now. */
const SHOWN_ELSEWHERE = ["inputs", "outputs", "parallelism"];
const GROUPS = ["with", "env", "config"];

/** @param {string} name */
export function componentOptions(name) {
  /** @type {(member: [string, Raw]) => [string, Raw][]} */
  const spread = ([key, raw]) => (GROUPS.includes(key) && raw[0] === "{" ? members(raw).map(([inner, raw]) => [`${key}.${inner}`, raw]) : [[key, raw]]);
  const body = loaded(definitions(), ({ components }) => {
    const given = members(components.find((c) => c.name === name)?.options ?? "{}");
    return listed(given.filter(([key]) => !SHOWN_ELSEWHERE.includes(key)).flatMap(spread));
  });
  return card({ title: "Options", note: "Secrets are hidden", id: "options" }, body);
}

/** Is absent if the topology has no config. */
export function topologyConfig() {
  const given = members(definitions().data?.config ?? "{}");
  return given.length > 0 && card({ title: "Config", note: "Secrets are hidden", id: "config" }, listed(given));
}

/** @param {[string, Raw][]} given */
const listed = (given) => (given.length ? facts(given.map(([key, raw]) => [key, value(raw)])) : empty("None are set"));
