// What the views share: the function on show, and ways to build elements and draw.
// Text from the data only ever enters the page as text nodes.

let DATA = JSON.parse(document.getElementById("data").textContent);
const ROW_HEIGHT = 18;
const byId = (id) => document.getElementById(id);
const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

/** Large data comes as a string: deflated, in Base64. */
function inflated(text) {
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** One function of the data, with what the reader has chosen in it. */
class Model {
  constructor(data) {
    Object.assign(this, data);
    this.rows = data.rows.map(([text, line, block, isLabel, marks]) => (
      { text, line, block, isLabel, marks }));
    this.lost = new Map(data.lost);
    this.units = new Map(data.units);
    this.stories = new Map(data.stories);
    this.ranges = new Map();
    this.files = data.files.map((file) => ({ ...file, peak: highest(file.pressure) }));
    for (const file of this.files) {
      file.ranges = file.ranges.map((range) => Model.range(range, file));
      file.ranges.forEach((range) => this.ranges.set(range.name, range));
    }
    this.aliases = new Map(data.aliases);
    this.file = this.files[0];
    this.pinned = this.hovered = "";
  }

  static range(data, file) {
    const lanes = data.lanes.map(([column, spans, defs, uses]) => (
      { column, spans, defs, uses }));
    const spans = lanes.flatMap((lane) => lane.spans);
    const rows = new Set(lanes.flatMap((lane) => [...lane.defs, ...lane.uses]));
    const start = spans.reduce((least, span) => Math.min(least, span[0]), Infinity);
    return { ...data, file, lanes, spans, rows, start, end: highest(spans.map((span) => span[1])) };
  }

  /** The range that holds a register's value: its own, or the one that it was coalesced into. */
  rangeOf(name) {
    return this.ranges.get(this.aliases.get(name) ?? name);
  }

  get litName() {
    return this.hovered || this.pinned;
  }

  get lit() {
    return this.rangeOf(this.litName);
  }

  /** Of a physical register, however a tuple is spelled; or of the homes of a virtual one. */
  unitsOf(name) {
    if (!name.startsWith("$")) {
      return this.rangeOf(name)?.homes.flatMap((home) => this.unitsOf(home)) ?? [];
    }
    const [, stem, first, last] = name.match(/^(.*)\[(\d{1,4}):(\d{1,4})\]$/) ?? [];
    const parts = stem
      ? Array.from({ length: last - first + 1 }, (_, offset) => stem + (Number(first) + offset))
      : name.replaceAll("_", " $").split(" ");
    return this.units.get(name) ?? parts.flatMap((part) => this.units.get(part) ?? []);
  }

  /** A test of whether a name stands for this register's value, or lives in this physical one. */
  kinOf(register) {
    const range = this.rangeOf(register);
    const units = new Set(register.startsWith("$") ? this.unitsOf(register) : []);
    return (name) => name === register
      || (range !== undefined && this.rangeOf(name) === range)
      || (units.size > 0 && this.unitsOf(name).some((unit) => units.has(unit)));
  }
}

const registersIn = (text) => text.match(new RegExp(DATA.register, "g")) ?? [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function button(className, action, ...children) {
  return Object.assign(element("button", className, ...children), { onclick: action });
}

/** The text in pieces: `wrap` makes an element of each match, and `plain` deals with the rest. */
function pieces(text, pattern, wrap, plain = (rest) => [rest]) {
  const result = [];
  let at = 0;
  for (const found of text.matchAll(new RegExp(pattern, "g"))) {
    result.push(...plain(text.slice(at, found.index)), wrap(found));
    at = found.index + found[0].length;
  }
  return [...result, ...plain(text.slice(at))];
}

/** Text in which registers can be pointed at. Those before `defsEnd` are definitions. */
function withRegisters(model, text, plain, defsEnd = 0) {
  return pieces(text, DATA.register, (found) => {
    const [name] = found;
    const span = element("span", `reg ${model.rangeOf(name)?.state ?? "absent"}`, name);
    span.classList.toggle("def", found.index < defsEnd);
    span.dataset.reg = name;
    return span;
  }, plain);
}

/** A cleared drawing context of this size, sharp on any screen. */
function surface(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

/** A long list that holds only the rows in sight, of which one may be marked.
 *
 * A subclass has `rows`, each with a `text` and a `line`, and builds the element of one by `row`.
 * `entries` are what a search goes through.
 */
class Sheet {
  constructor(model, scroller, top = 0) {
    Object.assign(this, { model, scroller, top, marked: -1, sight: [0, 0] });
    this.holder = element("div", "");
    this.sheet = element("div", "sheet", this.holder);
    scroller.replaceChildren(this.sheet);
    scroller.scrollTo(0, 0);
  }

  get entries() {
    return this.rows;
  }

  get markedEntry() {
    return this.marked;
  }

  rowOfEntry(entry) {
    return entry;
  }

  get pageLength() {
    return Math.floor((this.scroller.clientHeight - this.top) / ROW_HEIGHT);
  }

  /** The sheet moves only if the row is not well in sight. -1 marks none. */
  mark(row) {
    this.marked = row;
    this.fit();
    const offset = row - this.scroller.scrollTop / ROW_HEIGHT;
    if (row >= 0 && (offset < 1 || offset > this.pageLength - 2)) {
      this.scroller.scrollTop = (row - this.pageLength / 2) * ROW_HEIGHT;
    }
  }

  fit() {
    this.sheet.style.height = `${this.top + this.rows.length * ROW_HEIGHT}px`;
  }

  render() {
    this.fit();
    const first = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
    const last = Math.min(this.rows.length, first + this.pageLength + 3);
    this.sight = [first, last];
    this.holder.replaceChildren(...this.rows.slice(first, last).map(({ line }, offset) => {
      const number = first + offset;
      const row = this.row(number);
      row.prepend(element("span", "number", line || ""));
      row.classList.toggle("marked", number === this.marked);
      row.dataset.row = number;
      row.style.top = `${this.top + number * ROW_HEIGHT}px`;
      return row;
    }));
  }
}
