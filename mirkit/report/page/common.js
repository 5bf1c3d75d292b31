// What the views share: the function on show, and ways to build elements and draw.
// Text from the data only ever enters the page as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const ROW_HEIGHT = 18;
const byId = (id) => document.getElementById(id);
const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

/** One function of the data, with what the reader has chosen in it. */
class Model {
  constructor(data) {
    Object.assign(this, data);
    this.rows = data.rows.map(([text, line, block, isLabel, added]) => (
      { text, line, block, isLabel, added }));
    this.stories = new Map(data.stories);
    this.ranges = new Map();
    this.files = data.files.map((file) => ({ ...file, peak: highest(file.pressure) }));
    for (const file of this.files) {
      file.ranges = file.ranges.map((range) => Model.range(range, file));
      file.ranges.forEach((range) => this.ranges.set(range.name, range));
    }
    this.aliases = new Map(data.aliases);
    this.file = this.files[0];
    this.marked = data.focus;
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

  rowAtLine(line) {
    const distance = (row) => Math.abs(this.rows[row].line - line);
    return this.rows.reduce((best, _, row) => (distance(row) < distance(best) ? row : best), 0);
  }
}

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
    span.classList.toggle("lit", isLit(model, name));
    span.dataset.reg = name;
    return span;
  }, plain);
}

function isLit(model, name) {
  return name === model.litName || (model.lit !== undefined && model.rangeOf(name) === model.lit);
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

/** Puts into `holder` the rows, of `count`, that `scroller` has in sight. Returns their range. */
function showRows(scroller, holder, count, build, top = 0) {
  const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
  const last = Math.min(count, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 1);
  const rows = [];
  for (let number = first; number < last; number++) {
    const row = build(number);
    row.style.top = `${top + number * ROW_HEIGHT}px`;
    rows.push(row);
  }
  holder.replaceChildren(...rows);
  return [first, last];
}
