// What one pass changed. Long runs of lines that stayed the same are folded.

const CONTEXT_LINES = 3;

/** How many lines the pass added, changed and removed. */
function tally(pass) {
  const pairs = pass.lines.filter(Array.isArray);
  const added = pairs.filter(([old]) => !old).length;
  const removed = pairs.filter(([, now]) => !now).length;
  return { added, removed, changed: pairs.length - added - removed };
}

class Changes {
  constructor(model, pass) {
    this.model = model;
    this.scroller = byId("changes");
    this.sheet = element("div", "sheet");
    this.scroller.replaceChildren(this.sheet);
    this.rows = [];
    let same = [];
    for (const line of pass.lines) {
      if (Array.isArray(line)) {
        this.addSame(same);
        same = [];
        const [old, now] = line;
        if (old) this.rows.push({ kind: "removed", sign: "-", text: old, other: now });
        if (now) this.rows.push({ kind: "added", sign: "+", text: now, other: old });
      } else {
        same.push({ kind: "same", sign: " ", text: line, other: "" });
      }
    }
    this.addSame(same);
    this.scroller.scrollTop = 0;
  }

  addSame(rows) {
    const folded = rows.slice(CONTEXT_LINES, -CONTEXT_LINES);
    if (folded.length > CONTEXT_LINES) {
      this.rows.push(...rows.slice(0, CONTEXT_LINES), { folded }, ...rows.slice(-CONTEXT_LINES));
    } else {
      this.rows.push(...rows);
    }
  }

  render() {
    this.sheet.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    showRows(this.scroller, this.sheet, this.rows.length, (number) => this.row(number));
  }

  row(number) {
    const { folded, kind, sign, text, other } = this.rows[number];
    if (folded) {
      const fold = element("div", "row fold", `  ⋯ ${folded.length} lines stay the same`);
      fold.onclick = () => {
        this.rows = this.rows.slice(0, number).concat(folded, this.rows.slice(number + 1));
        this.render();
      };
      return fold;
    }
    const words = (line) => line.split(/([ ,]+)/);
    const known = new Set(words(other));
    const marked = words(text).flatMap((word) => {
      const parts = withRegisters(this.model, word);
      const isNew = other && !known.has(word) && !/^[ ,]*$/.test(word);
      return isNew ? [element("mark", "", ...parts)] : parts;
    });
    return element("div", `row ${kind}`, `${sign} `, ...marked);
  }
}
