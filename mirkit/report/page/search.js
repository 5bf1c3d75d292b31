// Finds what the page prints: in this tab, then in the others, then in the other functions.
//
// A question has `tests` of a row, the strictest first. If it is `settled`, the function knows what
// is asked for, and the search ends there even without a row: `note` then says why there is none.

/** Finds the text where it is not a part of a longer name. */
function asWord(text, flags = "") {
  const escaped = text.replace(/[^\w ]/g, (sign) => (sign < "\x80" ? `\\${sign}` : sign));
  const pattern = new RegExp(`(?<!\\w)${escaped}(?![\\w$-])`, flags);
  return (row) => pattern.test(row.text);
}

function aboutLine(model, line) {
  const fate = model.lost.get(line);
  const note = fate ? `Line ${line}: ${fate.join("; ")}` : "";
  const failure = `No instruction or block comes from line ${line}`;
  return { tests: [(row) => line > 0 && row.line === line], line, note, failure, settled: fate };
}

function aboutRegister(model, name, suffix) {
  const isKin = model.kinOf(name);
  const test = suffix ? asWord(name + suffix) : (row) => registersIn(row.text).some(isKin);
  const range = model.rangeOf(name);
  const tenants = name.startsWith("$") ? [...model.ranges.keys()].filter(isKin) : [];
  const held = tenants.filter((each) => each.startsWith("%"));
  const others = held.length > 8 ? ` and ${held.length - 8} more` : "";
  let note = held.length ? `${name} holds ${held.slice(0, 8).join(", ")}${others}` : "";
  if (model.stories.has(name) && range?.name !== name) note = model.stories.get(name).at(-1);
  const failure = `No instruction names ${name}${suffix}`;
  return { tests: [test], register: name, note, failure, settled: model.stories.has(name) };
}

function question(model, text) {
  const [, line] = text.match(/^(?:line )?(\d+)$/i) ?? [];
  if (line) return aboutLine(model, Number(line));
  const [stem] = text.split(/[.:]/);
  const sign = model.stories.has(`%${stem}`) ? "%" : model.units.has(`$${stem}`) ? "$" : "";
  const spelling = new RegExp(`^(${DATA.register})([.:][\\w.:]+)?$`);
  const [, name, suffix = ""] = (sign + text).match(spelling) ?? [];
  if (name) return aboutRegister(model, name, suffix);
  const failure = `Nothing matches ${text}`;
  const [, block] = text.match(/^%?(bb\.\d+)(?:\.[^ ]+|:)?$/) ?? [];
  if (block) return { tests: [asWord(block)], failure, start: (row) => row.text.startsWith(block) };
  const isPart = (row) => row.text.toLowerCase().includes(text.toLowerCase());
  return { tests: [asWord(text, "i"), ...(/^[%$]/.test(text) ? [] : [isPart])], failure };
}

class Search {
  constructor(view) {
    this.view = view;
  }

  /** Goes to the first match or, with a `step` of 1 or -1, on from the marked row.
   *
   * Returns whether the text is known. If it is not, no row stays marked.
   */
  find(text, step = 0, models = this.view.models) {
    const { view } = this;
    const inOrder = [view.model, ...models.filter((each) => each !== view.model)];
    for (const model of inOrder) {
      const asked = question(model, text);
      const found = this.matches(model, asked);
      if (found || asked.settled) {
        this.show(model, asked, found, step);
        return true;
      }
    }
    const named = models.find((each) => each.name === text);
    if (named) {
      view.chooseFunction(named);
      return true;
    }
    view.pin("");
    view.mark(-1);
    view.say(question(view.model, text).failure);
    return false;
  }

  /** The last pass comes first: if something is gone, that is the one that removed it. */
  matches(model, { tests }) {
    const current = model === this.view.model ? [this.view.pass] : [];
    const passes = new Set([...current, undefined, ...busyPasses(model).reverse()]);
    for (const test of tests) {
      for (const pass of passes) {
        const entries = pass ? entriesOf(pass) : model.rows;
        const hits = [...entries.keys()].filter((index) => test(entries[index]));
        if (hits.length) return { pass, hits };
      }
    }
    return undefined;
  }

  show(model, asked, found, step) {
    const { view } = this;
    const words = model === view.model ? [] : [`in ${model.name}`];
    const isThere = model === view.model && found?.pass === view.pass;
    view.chooseFunction(model);
    if (found && found.pass !== view.pass) view.chooseTab(found.pass);
    const from = isThere && step ? view.sheet.markedEntry : undefined;
    if (asked.register || !asked.line) view.pin(asked.register ?? "");
    if (found) {
      const place = Search.next(found.hits, from, step, view.sheet.entries, asked.start);
      view.mark(view.sheet.rowOfEntry(found.hits[place]));
      words.unshift(`${place + 1} of ${found.hits.length}`);
    } else {
      view.mark(-1);
      if (!asked.line) words.push(asked.failure);
    }
    view.askedLine = asked.line ?? "";
    const marks = markWords(view.sheet.rows[view.sheet.marked]?.marks ?? []);
    view.say([words.join(" "), asked.note, marks].filter(Boolean).join(" · "));
  }

  /** A place in `hits`. A block starts at its label, not at a branch to it. */
  static next(hits, from, step, entries, start = () => true) {
    if (from === undefined) return Math.max(0, hits.findIndex((hit) => start(entries[hit])));
    if (step > 0) return Math.max(0, hits.findIndex((hit) => hit > from));
    return (hits.findLastIndex((hit) => hit < from) + hits.length) % hits.length;
  }
}
