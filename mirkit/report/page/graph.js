// The control-flow graph, in layers. Each block shows its highest pressure.

const NODE = { width: 84, height: 22, across: 98, down: 42, margin: 44 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

/** The blocks in reverse post-order; those that cannot be reached come first. */
function forwardOrder(blocks) {
  const order = [];
  const seen = new Set();
  for (const root of blocks.keys()) {
    const path = seen.has(root) ? [] : [[root, blocks[root].successors.values()]];
    seen.add(root);
    while (path.length) {
      const { done, value } = path.at(-1)[1].next();
      if (done) order.push(path.pop()[0]);
      else if (!seen.has(value)) path.push([value, blocks[value].successors.values()]);
      seen.add(value);
    }
  }
  return order.reverse();
}

/** Each block's layer: below all that lead to it, edges that go back aside. */
function layersOf(blocks) {
  const layers = blocks.map(() => 0);
  const placed = new Set();
  for (const block of forwardOrder(blocks)) {
    placed.add(block);
    for (const next of blocks[block].successors.filter((each) => !placed.has(each))) {
      layers[next] = Math.max(layers[next], layers[block] + 1);
    }
  }
  return layers;
}

class Graph {
  constructor(model, goTo) {
    this.model = model;
    const layers = layersOf(model.blocks);
    const sizes = [];
    const places = layers.map((layer) => (sizes[layer] = (sizes[layer] ?? 0) + 1) - 1);
    const width = highest(sizes) * NODE.across + 2 * NODE.margin;
    const centres = layers.map((layer, block) => ({
      x: width / 2 + (places[block] - (sizes[layer] - 1) / 2) * NODE.across,
      y: 4 + NODE.height / 2 + layer * NODE.down,
    }));
    this.centres = centres;
    const head = { id: "arrow", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
    const height = (sizes.length - 1) * NODE.down + NODE.height + 8;
    const arrow = shape("marker", head, shape("path", { d: "M0 0L6 3L0 6z" }));
    const svg = shape("svg", { width, height }, arrow);
    model.blocks.forEach((block, from) => (
      block.successors.forEach((to) => svg.append(Graph.edge(centres[from], centres[to])))));
    this.nodes = model.blocks.map((block, place) => this.node(block, centres[place]));
    svg.append(...this.nodes);
    this.nodes.forEach((node, place) => { node.onclick = () => goTo(model.blocks[place].first); });
    byId("graph").replaceChildren(svg);
  }

  /** An edge that goes back bends to the left, and one that skips a layer to the right. */
  static edge(from, to) {
    const drop = to.y - from.y;
    if (drop === NODE.down) {
      const half = NODE.height / 2;
      return shape("path", { d: `M${from.x} ${from.y + half}L${to.x} ${to.y - half}` });
    }
    const side = drop > 0 ? 1 : -1;
    const [start, end] = [from.x, to.x].map((x) => x + (side * NODE.width) / 2);
    const bend = side * Math.min(NODE.margin + 12, 26 + Math.abs(drop) / 8);
    const [top, bottom] = [from.y + 4, to.y - 4];
    const controls = `${start + bend} ${top + 6} ${end + bend} ${bottom - 6}`;
    const d = `M${start} ${top}C${controls} ${end} ${bottom}`;
    return shape("path", { d, class: drop > 0 ? "" : "back" });
  }

  node(block, { x, y }) {
    const { file, rows } = this.model;
    const load = highest(file?.pressure.slice(block.first, block.last + 1) ?? []);
    const { width, height } = NODE;
    return shape("g", { class: file?.limit && load > file.limit ? "over" : "" },
      shape("title", {}, `${rows[block.first].text} at most ${load} ${file?.name ?? ""}`),
      shape("rect", { x: x - width / 2, y: y - height / 2, width, height }),
      shape("text", { x, y }, `${block.name} `, shape("tspan", {}, load)));
  }

  /** Outlines a block, and scrolls a large graph to it. */
  show(block) {
    this.current = block;
    this.nodes.forEach((node, place) => node.classList.toggle("current", place === block));
    const { x, y } = this.centres[block];
    const frame = byId("graph");
    frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
  }

  /** Lights the blocks in which the lit register is live. */
  paint() {
    const { rows, lit } = this.model;
    const live = new Set();
    for (const [start, end] of lit?.spans ?? []) {
      const last = rows[(end - 1) >> 1].block;
      for (let block = rows[start >> 1].block; block <= last; block++) live.add(block);
    }
    this.nodes.forEach((node, block) => node.classList.toggle("lit", live.has(block)));
  }
}
