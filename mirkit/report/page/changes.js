// What one pass changed. Long runs of lines that stayed the same are folded.

const CONTEXT_LINES = 3;
const KILL_FLAG = /\bkilled (?=(?:[a-z-]+ )*[%$])/g;

const showsKills = () => byId("show-kills").checked;

/** The pass's lines as pairs. One that is the same, or that counts as the same, stands alone. */
function pairsOf(pass) {
  const plain = (side) => side?.[0].replace(KILL_FLAG, "");
  const isQuiet = ([old, now]) => old && now && old[1] === now[1] && plain(old) === plain(now);
  return showsKills() ? pass.lines : pass.lines.map((pair) => (isQuiet(pair) ? [pair[1]] : pair));
}

/** How many lines the pass added, changed and removed. */
function tally(pass) {
  const pairs = pairsOf(pass).filter((pair) => pair.length > 1);
  const added = pairs.filter(([old]) => !old).length;
  const removed = pairs.filter(([, now]) => !now).length;
  return { added, removed, changed: pairs.length - added - removed };
}

/** The passes that have a tab. */
const busyPasses = (model) => model.passes.filter((pass) => Object.values(tally(pass)).some(Boolean));

function entriesOf(pass) {
  const entry = (kind, sign, side, other) => (
    side ? [{ kind, sign, text: side[0], line: side[1], other: other?.[0] ?? "" }] : []);
  const entries = pairsOf(pass).flatMap(([old, now]) => (now === undefined
    ? entry("same", " ", old)
    : [...entry("removed", "-", old, now), ...entry("added", "+", now, old)]));
  return entries.map((each, index) => ({ ...each, index }));
}

class Changes extends Sheet {
  constructor(model, pass) {
    super(model, byId("changes"));
    this.all = entriesOf(pass);
    this.rows = [];
    let same = [];
    for (const entry of this.all) {
      if (entry.kind === "same") {
        same.push(entry);
      } else {
        this.rows.push(...Changes.folded(same), entry);
        same = [];
      }
    }
    this.rows.push(...Changes.folded(same));
    const longest = highest(this.all.map((entry) => entry.text.length));
    this.sheet.style.width = `${(longest + 12) * CHARACTER_WIDTH}px`;
  }

  static folded(entries) {
    const folded = entries.slice(CONTEXT_LINES, -CONTEXT_LINES);
    if (folded.length <= CONTEXT_LINES) return entries;
    const fold = { folded, text: "", index: folded[0].index };
    return [...entries.slice(0, CONTEXT_LINES), fold, ...entries.slice(-CONTEXT_LINES)];
  }

  get entries() {
    return this.all;
  }

  get markedEntry() {
    return this.rows[this.marked]?.index ?? -1;
  }

  /** Opens the fold that hides it. */
  rowOfEntry(entry) {
    const row = this.rows.findLastIndex((each) => each.index <= entry);
    this.unfold(row);
    return row + entry - this.rows[row].index;
  }

  unfold(number) {
    const folded = this.rows[number]?.folded;
    if (folded) this.rows = this.rows.slice(0, number).concat(folded, this.rows.slice(number + 1));
  }

  row(number) {
    const { folded, kind, sign, text, other } = this.rows[number];
    if (folded) return element("div", "row fold", `  ⋯ ${folded.length} lines stay the same`);
    const words = (line) => line.split(/([ ,]+)/);
    const known = new Set([...words(other), ...(showsKills() ? [] : ["killed"])]);
    const marked = words(text).flatMap((word) => {
      const parts = withRegisters(this.model, word);
      const isNew = other && !known.has(word) && !/^[ ,]*$/.test(word);
      return isNew ? [element("mark", "", ...parts)] : parts;
    });
    return element("div", `row ${kind}`, `${sign} `, ...marked);
  }
}
