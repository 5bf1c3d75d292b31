// The instructions, and beside them the live ranges: a column for each lane.

const NUMBER_WIDTH = 46;
const LOAD_WIDTH = 30;
const HEADING_HEIGHT = 22;
const CHARACTER_WIDTH = 7.3;
const HUES = [215, 175, 95, 195, 140]; // none is near the colour of a split, spilled or chosen range

/** Such as `store of %5, reload of %7`. */
const markWords = (marks) => marks.map((mark) => mark.filter(Boolean).join(" of ")).join(", ");

class Listing extends Sheet {
  constructor(model) {
    super(model, byId("listing"), HEADING_HEIGHT);
    this.rows = model.rows;
    this.canvas = Object.assign(element("canvas", ""), { id: "lanes" });
    this.sheet.prepend(element("div", "brim"), this.canvas);
    this.columnCounts = model.files.map((file) => (
      1 + highest(file.ranges.flatMap((range) => range.lanes.map((lane) => lane.column)))));
    this.longest = highest(model.rows.map((row) => row.text.length));
    const badges = model.rows.map((row) => Listing.badgeText(row.marks).length);
    this.gutter = highest(badges) * CHARACTER_WIDTH;
  }

  /** Shares out the width, and builds the rows that are in sight. */
  render() {
    const columns = this.columnCounts.reduce((a, b) => a + b, 0);
    const room = this.scroller.clientWidth * 0.42 - LOAD_WIDTH * this.columnCounts.length;
    this.pitch = Math.min(12, Math.floor(room / columns) || 1);
    this.lefts = new Map();
    let left = NUMBER_WIDTH;
    this.model.files.forEach((file, place) => {
      this.lefts.set(file, left + LOAD_WIDTH);
      left += LOAD_WIDTH + Math.max(this.columnCounts[place] * this.pitch, 30);
    });
    this.width = left + 8;
    this.sheet.style.width = `${this.width + (this.longest + 8) * CHARACTER_WIDTH}px`;
    super.render();
  }

  row(number) {
    const { text, block, isLabel, marks } = this.rows[number];
    const row = element("div", "row");
    row.style.paddingLeft = `${this.width + this.gutter + (isLabel ? 0 : 12)}px`;
    if (marks.length) row.append(this.badge(marks));
    if (isLabel) {
      const depth = this.model.blocks[block].loop_depth;
      row.classList.add("label");
      row.append(text, element("span", "note", depth ? ` loop depth ${depth}` : ""));
      return row;
    }
    const [, defs = "", opcode, rest] = text.match(/^(.*? = )?((?:[a-z-]+ )*\S+)(.*)$/s);
    const dimmed = (words) => pieces(words, /:\w+|, implicit.*| ::.*/, ([found]) => (
      element("span", "aside", found)));
    row.append(
      ...withRegisters(this.model, defs, dimmed, defs.length),
      element("span", "opcode", opcode),
      ...withRegisters(this.model, rest, dimmed));
    return row;
  }

  /** What allocation adds beside a row: ▲ for what comes before it, and ▼ for stores. */
  static badgeText(marks) {
    const stores = marks.filter(([kind]) => kind === "store").length;
    const counts = [["▲", marks.length - stores], ["▼", stores]].filter(([, count]) => count);
    return counts.map(([sign, count]) => (count > 1 ? sign + count : sign)).join("");
  }

  badge(marks) {
    const badge = element("span", "badge", Listing.badgeText(marks));
    badge.style.left = `${this.width - 4}px`;
    badge.title = markWords(marks);
    return badge;
  }

  /** Everything that depends on which register is lit. */
  paint() {
    const { lit } = this.model;
    for (const row of this.holder.children) {
      row.classList.toggle("touched", lit?.rows.has(Number(row.dataset.row)) ?? false);
    }
    const height = Math.min(this.scroller.clientHeight, this.sheet.offsetHeight);
    Object.assign(this.canvas.style, { width: `${this.width}px`, height: `${height}px` });
    const pen = surface(this.canvas, this.width, height);
    const colors = Object.fromEntries(
      ["ink", "faint", "bad", "split", "lit"].map((name) => [name, color(name)]));
    for (const file of this.model.files) {
      this.paintLoads(pen, colors, file);
      file.ranges.forEach((range, number) => {
        if (range.end > 2 * this.sight[0] && range.start < 2 * this.sight[1]) {
          pen.globalAlpha = lit && range !== lit ? 0.6 : 1;
          this.paintRange(pen, colors, range, this.colorOf(range, number, colors));
        }
      });
      pen.globalAlpha = 1;
    }
    this.paintHeadings(pen, colors);
  }

  colorOf(range, number, colors) {
    if (range === this.model.lit) return colors.lit;
    const special = { spilled: colors.bad, split: colors.split, fixed: colors.faint };
    return special[range.state] ?? `hsl(${HUES[number % HUES.length]} 55% 56%)`;
  }

  /** The height of a point's start. A row's two points meet in its middle. */
  y(point) {
    return HEADING_HEIGHT + (point / 2) * ROW_HEIGHT - this.scroller.scrollTop;
  }

  paintLoads(pen, colors, file) {
    pen.textAlign = "right";
    for (let row = this.sight[0]; row < this.sight[1]; row++) {
      const load = file.pressure[row];
      const isOver = file.limit > 0 && load > file.limit;
      pen.fillStyle = isOver ? colors.bad : load === file.peak ? colors.ink : colors.faint;
      pen.fillText(load, this.lefts.get(file) - 5, this.y(2 * row + 1) + 1);
    }
  }

  /** A definition is a thick mark and a use a thin one. */
  paintRange(pen, colors, range, tint) {
    const { pitch } = this;
    const alpha = pen.globalAlpha;
    const thickness = pitch > 2 ? pitch - 1 : pitch;
    for (const lane of range.lanes) {
      const x = this.lefts.get(range.file) + lane.column * pitch;
      pen.fillStyle = tint;
      pen.globalAlpha = alpha * (range === this.model.lit ? 0.75 : 0.45);
      for (const [start, end] of lane.spans) {
        pen.fillRect(x, this.y(start), thickness, this.y(end) - this.y(start));
      }
      pen.globalAlpha = alpha;
      for (const row of lane.defs) pen.fillRect(x, this.y(2 * row + 1), thickness, 7);
      for (const row of lane.uses) pen.fillRect(x, this.y(2 * row + 1) - 3, thickness, 2);
    }
    if (range.code.length) this.paintSpillCode(pen, colors, range);
  }

  /** A wedge that points down is a store, and one that points up brings the value back. */
  paintSpillCode(pen, colors, range) {
    const columns = range.lanes.map((lane) => lane.column);
    const x = this.lefts.get(range.file) + ((columns[0] + columns.at(-1) + 1) * this.pitch - 1) / 2;
    pen.fillStyle = colors.ink;
    const size = Math.min(4, 1 + this.pitch);
    for (const [kind, rows] of range.code.filter(([each]) => each !== "copy")) {
      const way = kind === "store" ? 1 : -1;
      for (const y of rows.map((row) => this.y(2 * row + 1) + 9 * way)) {
        pen.fill(new Path2D(`M${x - size} ${y}h${2 * size}l${-size} ${1.5 * size * way}z`));
      }
    }
  }

  paintHeadings(pen, colors) {
    pen.clearRect(0, 0, this.width, HEADING_HEIGHT);
    pen.fillStyle = colors.faint;
    pen.textAlign = "left";
    this.model.files.forEach((file, place) => {
      const left = this.lefts.get(file);
      const loose = left + (file.columns.length + 2) * this.pitch;
      const end = left + Math.max(file.columns.length * this.pitch, 30);
      const span = `${file.columns[0]} – ${file.columns.at(-1)}`;
      const fits = file.columns.length > 1 && left + pen.measureText(span).width < end;
      pen.fillText(fits ? span : file.name, fits ? left : left - 14, HEADING_HEIGHT / 2);
      const word = file.ranges.some((range) => range.state === "spilled") ? "spilled" : "split";
      const hasRoom = (this.columnCounts[place] - file.columns.length - 2) * this.pitch > 30;
      if (fits && hasRoom) pen.fillText(word, loose, HEADING_HEIGHT / 2);
    });
  }

  /** The name of the range under the mouse, or an empty one. */
  rangeAt(event) {
    const point = (2 * (event.offsetY - this.y(0))) / ROW_HEIGHT;
    const isThere = (file) => (lane) => (
      lane.column === Math.floor((event.offsetX - this.lefts.get(file)) / this.pitch)
      && lane.spans.some(([start, end]) => start <= point && point < end));
    const found = this.model.files.flatMap((file) => (
      file.ranges.filter((range) => range.lanes.some(isThere(file)))));
    return found[0]?.name ?? "";
  }
}
