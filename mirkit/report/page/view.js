// Puts the parts together: one function, in one tab.

class View {
  constructor() {
    this.models = DATA.functions.map((data) => new Model(data));
    byId("function").append(...this.models.map((each) => new Option(each.name)));
    byId("function").hidden = this.models.length === 1;
    byId("name").hidden = this.models.length > 1;
    this.first = this.models.find((each) => each.failed) ?? this.models[0];
    this.chooseFunction(this.first);
  }

  /** The list that is on show. */
  get sheet() {
    return this.changes ?? this.listing;
  }

  /** Tells how a search went, or what is on the marked row. */
  say(words) {
    byId("status").textContent = words;
  }

  // Choices

  chooseFunction(model) {
    if (model === this.model) return;
    this.model = Object.assign(model, { pinned: "", hovered: "" });
    byId("function").selectedIndex = this.models.indexOf(model);
    byId("name").textContent = model.name;
    byId("subtitle").textContent = model.subtitle;
    byId("headline").replaceChildren(
      ...model.headline.map((figure) => element("span", "", figure)),
      ...(model.failed ? [element("span", "failed", "allocation failed")] : []));
    byId("flow").hidden = model.blocks.every((block) => !block.successors.length);
    byId("files").replaceChildren(...model.files.map((file) => (
      button("", () => { this.chooseFile(file); this.paint(); }, file.name))));
    this.answers = new Answers(model);
    this.listing = new Listing(model);
    this.curve = new Curve(model);
    this.chooseFile(model.file);
    this.pass = this.changes = undefined;
    this.buildTabs();
    this.goTo(model.focus);
  }

  chooseFile(chosen) {
    this.model.file = chosen;
    this.graph = new Graph(this.model, (row) => this.goTo(row));
    this.graph.show(this.model.rows[this.listing.marked]?.block ?? 0);
    View.press(byId("files").children, this.model.files.indexOf(chosen));
  }

  /** Which passes have a tab depends on whether kill flags count. */
  buildTabs() {
    const { passes } = this.model;
    this.busy = busyPasses(this.model);
    const tab = (pass, ...label) => button("", () => this.chooseTab(pass), ...label);
    const tabs = this.busy.map((pass) => {
      const { added, changed, removed } = tally(pass);
      const figures = [["added", "+", added], ["", "~", changed], ["removed", "−", removed]];
      const shown = figures.map(([kind, sign, n]) => (n ? element("small", kind, sign + n) : ""));
      return tab(pass, pass.name, ...shown);
    });
    const idle = passes.filter((pass) => !this.busy.includes(pass));
    const names = idle.map((pass) => pass.name + (pass.lines.length ? " (only kill flags)" : ""));
    const note = button("idle", () => this.say(`No change: ${names.join(", ")}`),
      `${idle.length} with no change`);
    byId("tabs").replaceChildren(tab(undefined, "Live ranges"), ...tabs, idle.length ? note : "");
    byId("kills").hidden = passes.every((pass) => !pass.lines.length);
    this.chooseTab(this.busy.includes(this.pass) ? this.pass : undefined);
  }

  /** Without a pass, the live ranges. */
  chooseTab(pass) {
    const hadFocus = this.sheet.scroller === document.activeElement;
    View.press(byId("tabs").children, this.busy.indexOf(pass) + 1);
    byId("chart").hidden = Boolean(pass);
    byId("changes").hidden = !pass;
    this.pass = pass;
    this.changes = pass && new Changes(this.model, pass);
    if (hadFocus) this.sheet.scroller.focus();
    this.say("");
    this.render();
  }

  static press(buttons, chosen) {
    [...buttons].forEach((each, place) => {
      each.classList.toggle("chosen", place === chosen);
      each.ariaCurrent = place === chosen ? "true" : null;
    });
  }

  // Drawing

  render() {
    this.sheet.render();
    this.paint();
  }

  paint() {
    if (!this.changes) {
      this.listing.paint();
      this.curve.paint(this.listing.sight);
    }
    this.graph.paint();
    this.answers.tell();
    const isLit = this.model.kinOf(this.model.litName);
    for (const span of document.querySelectorAll(".reg")) {
      span.classList.toggle("lit", isLit(span.dataset.reg));
    }
  }

  // Moving about

  /** Marks a row of the tab that is on show, or with -1 none. */
  mark(row) {
    const { marks = [], block } = this.sheet.rows[row] ?? {};
    this.askedLine = "";
    this.sheet.mark(row);
    if (block !== undefined) this.graph.show(block);
    this.say(markWords(marks));
    this.render();
  }

  /** The same for a row of the live ranges. */
  goTo(row) {
    if (this.changes) this.chooseTab();
    this.mark(row);
  }

  hover(name) {
    if (name !== this.model.hovered) {
      this.model.hovered = name;
      this.paint();
    }
  }

  /** The listing moves only if none of the register's instructions is in sight. */
  pin(name) {
    Object.assign(this.model, { pinned: name, hovered: "" });
    const rows = [...(this.model.rangeOf(name)?.rows ?? [])];
    const [first, last] = this.listing.sight;
    const isInSight = rows.some((row) => first <= row && row < last);
    const earliest = rows.reduce((a, b) => Math.min(a, b), Infinity);
    if (rows.length && !isInSight && !this.changes) this.goTo(earliest);
    this.paint();
  }
}
