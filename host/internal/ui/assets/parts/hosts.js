// The hosts of a cluster, with their shares and how far behind they are.

import { h } from "../lib/dom.js";
import { bytes, count, moment, NONE, plural } from "../lib/format.js";
import { card, empty } from "./basics.js";
import { table } from "./table.js";

/** @param {Cluster} cluster */
export function hosts({ name, partitions, hosts }) {
  /** @type {(import("./table.js").Column<ClusterHost> | false)[]} */
  const columns = [
    { title: "Host", kind: "text", cell: (host) => [h("span.name", { title: host.name }, host.name), host.self && h("small", "this host")] },
    { title: "State", kind: "text", cell: ({ state }) => h("span.state", { class: state }, state) },
    { title: "Share", help: "How many partitions it has", cell: (host) => host.partitions.length },
    { title: "Partitions", kind: "text", cell: (host) => h("span.partitions", { title: ranges(host.partitions) }, ranges(host.partitions) || NONE) },
    { title: "Lag", help: "Tuples that wait for it in the topics of the cut edges", cell: (host) => count(host.lag) },
    { title: "Unread", help: "What its spouts had yet to read at its last checkpoint", cell: unread },
    { title: "Last checkpoint", cell: (host) => (host.last_checkpoint ? moment(host.last_checkpoint) : NONE) },
  ];
  const note = `${name}, ${plural(partitions, "partition")}. All other figures are this host's, since its share last changed`;
  return card({ title: "Hosts", note, id: "hosts" }, hosts.length ? table("The hosts", columns, hosts) : empty("No hosts yet", "They are listed once this one has joined."));
}

/** @param {ClusterHost} host */
const unread = ({ unread_messages, unread_bytes }) =>
  [unread_messages && plural(unread_messages, "message"), unread_bytes && bytes(unread_bytes)].filter(Boolean).join(", ") || "0";

/** Gives such as "0–7, 12". @param {number[]} numbers */
function ranges(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const firsts = sorted.filter((n, i) => sorted[i - 1] !== n - 1);
  const lasts = sorted.filter((n, i) => sorted[i + 1] !== n + 1);
  return firsts.map((first, i) => (first === lasts[i] ? first : `${first}–${lasts[i]}`)).join(", ");
}
