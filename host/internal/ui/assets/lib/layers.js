// Lays a graph out in layers, after Sugiyama. Nodes are in the even layers. An edge has a slot in each layer
// that it crosses, and its label in the first of them, so neither labels nor lines fall on a node.
// "Along" is the direction of flow, and "across" the other.

/** @typedef {{layer: number, size: number, across: number, before: Slot[], after: Slot[]}} Slot */
/** @typedef {{along: number, across: number}} Place */
/** @typedef {{from: string, to: string}} Link */
/** @typedef {{node: Place, label: Place, gap: number}} Sizes */
/** @typedef {{points: Place[], label: Place, backward: boolean}} Path Its points go from the sender to the receiver. */

const SWEEPS = 12;
const LINE_SIZE = 2;

/**
 * @param {string[]} names Sources first.
 * @param {Link[]} links
 * @param {Sizes} sizes
 * @returns {{nodes: Map<string, Place>, paths: Path[], extent: Place}} Places are of centres.
 */
export function layOut(names, links, sizes) {
  const rank = rankNodes(names, links);
  /** @type {Slot[][]} */
  const layers = [];
  const addSlot = (/** @type {number} */ layer, /** @type {number} */ size) => {
    /** @type {Slot} */
    const slot = { layer, size, across: 0, before: [], after: [] };
    (layers[layer] ??= []).push(slot);
    return slot;
  };
  const nodes = new Map(names.map((name) => [name, addSlot(2 * (rank.get(name) ?? 0), sizes.node.across)]));
  const chains = links.map((link) => {
    const [from, to] = /** @type {Slot[]} */ ([nodes.get(link.from), nodes.get(link.to)]);
    const backward = to.layer <= from.layer;
    const [first, last] = backward ? [to, from] : [from, to];
    const chain = [first, addSlot(first.layer + 1, sizes.label.across)];
    for (let layer = first.layer + 2; layer < last.layer; layer++) chain.push(addSlot(layer, LINE_SIZE));
    if (last !== first) chain.push(last);
    chain.slice(1).forEach((slot, i) => {
      slot.before.push(chain[i]);
      chain[i].after.push(slot);
    });
    return { chain, backward, loop: last === first };
  });

  untangle(layers);
  const across = align(layers, sizes.gap);
  const pitch = (sizes.node.along + sizes.label.along) / 2;
  const depth = (/** @type {number} */ layer) => (layer % 2 ? sizes.label.along : sizes.node.along);
  const centre = (/** @type {Slot} */ slot) => ({ along: sizes.node.along / 2 + slot.layer * pitch, across: slot.across });
  const paths = chains.map(({ chain, backward, loop }) => {
    const points = loop ? loopPoints(chain, centre, sizes) : chainPoints(chain, centre, sizes);
    return { points: backward ? points.reverse() : points, label: centre(chain[1]), backward };
  });
  return {
    nodes: new Map([...nodes].map(([name, slot]) => [name, centre(slot)])),
    paths,
    extent: { along: sizes.node.along / 2 + (layers.length - 1) * pitch + depth(layers.length - 1) / 2, across },
  };
}

/** Ranks each node by the longest way to it, leaving out the links that close cycles. @param {string[]} names @param {Link[]} links */
function rankNodes(names, links) {
  const outgoing = Map.groupBy(links, (link) => link.from);
  const seen = new Set();
  /** @type {string[]} */
  const order = [];
  const visit = (/** @type {string} */ name) => {
    if (seen.has(name)) return;
    seen.add(name);
    for (const link of outgoing.get(name) ?? []) visit(link.to);
    order.unshift(name);
  };
  names.forEach(visit);
  const rank = new Map(names.map((name) => [name, 0]));
  order.forEach((name, place) => {
    for (const { to } of outgoing.get(name) ?? []) {
      if (order.indexOf(to) > place) rank.set(to, Math.max(rank.get(to) ?? 0, (rank.get(name) ?? 0) + 1));
    }
  });
  return rank;
}

/** @param {Slot[]} slots @param {number} otherwise */
const meanAcross = (slots, otherwise) => (slots.length ? slots.reduce((sum, slot) => sum + slot.across, 0) / slots.length : otherwise);

/** Goes to and fro over the layers, ending forwards. @param {Slot[][]} layers @param {(layer: Slot[], side: "before" | "after") => void} step */
function sweep(layers, step) {
  for (let round = 0; round <= SWEEPS; round++) {
    for (const layer of round % 2 ? layers.toReversed() : layers) step(layer, round % 2 ? "after" : "before");
  }
}

/** Sorts each layer by where its slots' neighbours are, which undoes most crossings. @param {Slot[][]} layers */
function untangle(layers) {
  const number = (/** @type {Slot[]} */ layer) => layer.forEach((slot, i) => (slot.across = (i + 0.5) / layer.length));
  layers.forEach(number);
  sweep(layers, (layer, side) => {
    for (const slot of layer) slot.across = meanAcross(slot[side], slot.across);
    number(layer.sort((a, b) => a.across - b.across));
  });
}

/** Moves slots towards their neighbours, and returns the breadth of the whole. @param {Slot[][]} layers @param {number} gap */
function align(layers, gap) {
  for (const layer of layers) pack(layer, () => 0, gap);
  sweep(layers, (layer, side) => pack(layer, (slot) => meanAcross(slot[side], slot.across), gap));
  const slots = layers.flat();
  const least = Math.min(...slots.map((slot) => slot.across - slot.size / 2));
  for (const slot of slots) slot.across -= least;
  return Math.max(...slots.map((slot) => slot.across + slot.size / 2));
}

/**
 * Puts slots as near as may be to where they wish, in order and apart: those that would overlap move as one block.
 * @param {Slot[]} layer @param {(slot: Slot) => number} wish @param {number} gap
 */
function pack(layer, wish, gap) {
  /** @type {{shift: number, slots: Slot[]}[]} */
  const blocks = [];
  let used = 0;
  for (const slot of layer) {
    let block = { shift: wish(slot) - used - slot.size / 2, slots: [slot] };
    slot.across = used + slot.size / 2;
    used += slot.size + gap;
    for (let last; (last = blocks.at(-1)) && last.shift > block.shift; blocks.pop()) {
      const slots = [...last.slots, ...block.slots];
      block = { shift: (last.shift * last.slots.length + block.shift * block.slots.length) / slots.length, slots };
    }
    blocks.push(block);
  }
  for (const { shift, slots } of blocks) for (const slot of slots) slot.across += shift;
}

/** Spreads a node's edges over its side. @param {Slot} node @param {Slot[]} neighbours @param {Slot} neighbour */
function port(node, neighbours, neighbour) {
  const place = neighbours.filter((other) => other.across < neighbour.across).length;
  const step = Math.min(node.size / 4, (node.size * 0.7) / neighbours.length);
  return node.across + (place - (neighbours.length - 1) / 2) * step;
}

/** @param {Slot[]} chain @param {(slot: Slot) => Place} centre @param {Sizes} sizes */
function chainPoints(chain, centre, sizes) {
  const half = sizes.node.along / 2;
  return chain.flatMap((slot, i) => {
    const { along, across } = centre(slot);
    if (i === 0) return { along: along + half, across: port(slot, slot.after, chain[1]) };
    if (i === chain.length - 1) return { along: along - half, across: port(slot, slot.before, chain[i - 1]) };
    return slot.layer % 2 ? { along, across } : [-half, half].map((offset) => ({ along: along + offset, across }));
  });
}

/** @param {Slot[]} chain A node and its loop's label. @param {(slot: Slot) => Place} centre @param {Sizes} sizes */
function loopPoints([node, label], centre, sizes) {
  const side = { along: centre(node).along + sizes.node.along / 2, across: port(node, node.after, label) };
  const turn = centre(label);
  const beside = (/** @type {Place} */ { along, across }, /** @type {number} */ by) => ({ along, across: across + by });
  return [beside(side, -5), beside(turn, -7), beside(turn, 7), beside(side, 5)];
}
