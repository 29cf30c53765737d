// Lays out seeded random graphs, with cycles, loops and doubled edges, and returns what is wrong with them.
(async () => {
  const { layOut } = await import("./assets/lib/layers.js");
  const sizes = { node: { along: 150, across: 70 }, label: { along: 120, across: 30 }, gap: 20 };
  let seed = 1;
  const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const faults = [];
  for (let round = 0; round < 200; round++) {
    const names = Array.from({ length: 1 + below(16) }, (_, i) => `n${i}`);
    const pick = () => names[below(names.length)];
    const links = Array.from({ length: below(24) }, () => ({ from: pick(), to: pick() }));
    const { nodes, paths, extent } = layOut(names, links, sizes);
    const boxes = [...[...nodes.values()].map((at) => [at, sizes.node]), ...paths.map(({ label }) => [label, sizes.label])];
    const onBothAxes = (test) => ["along", "across"].every(test);
    const check = (isRight, what) => isRight || faults.push(`${what}: ${JSON.stringify(links)}`);
    boxes.forEach(([at, size], i) => {
      check(onBothAxes((axis) => at[axis] >= size[axis] / 2 - 0.01 && at[axis] <= extent[axis] - size[axis] / 2 + 0.01), "a box is outside");
      for (const [other, otherSize] of boxes.slice(0, i)) {
        check(!onBothAxes((axis) => Math.abs(at[axis] - other[axis]) < (size[axis] + otherSize[axis]) / 2 - 0.01), "boxes overlap");
      }
    });
    const touches = (point, name) => onBothAxes((axis) => Math.abs(point[axis] - nodes.get(name)[axis]) <= sizes.node[axis] / 2 + 0.01);
    links.forEach(({ from, to }, i) => check(touches(paths[i].points[0], from) && touches(paths[i].points.at(-1), to), "an edge misses its node"));
  }
  return faults.slice(0, 3);
})();
