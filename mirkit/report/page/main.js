// Puts the views together, and follows the mouse and the keys.

const POINTS_SHOWN = 4;
const LINES = /\bline \d+|\blines \d+(, \d+)*/;
const LONGEST_DETAIL = 220;

class Page {
  constructor(data) {
    const model = (this.model = new Model(data));
    this.listing = new Listing(model);
    this.curve = new Curve(model);
    byId("name").textContent = model.name;
    byId("subtitle").textContent = model.subtitle;
    byId("headline").replaceChildren(
      ...model.headline.map((figure) => element("span", "", figure)),
      ...(model.failed ? [element("span", "failed", "allocation failed")] : []));
    byId("answers").replaceChildren(...model.sections.map((section) => this.section(...section)));
    byId("flow").hidden = model.blocks.every((block) => !block.successors.length);
    this.chooseFile(model.file);
    this.chooseTab();
    this.goTo(model.marked);
  }

  // The parts

  /** Without a pass, the live ranges. */
  chooseTab(chosen) {
    const tab = (pass, ...label) => (
      button(pass === chosen ? "chosen" : "", () => this.chooseTab(pass), ...label));
    const busy = this.model.passes.filter((pass) => pass.lines.length).map((pass) => {
      const { added, changed, removed } = tally(pass);
      const figures = [["added", "+", added], ["", "~", changed], ["removed", "−", removed]];
      const shown = figures.map(([kind, sign, n]) => (n ? element("small", kind, sign + n) : ""));
      return tab(pass, pass.name, ...shown);
    });
    const idle = this.model.passes.filter((pass) => !pass.lines.length).map((pass) => pass.name);
    const note = Object.assign(element("span", "idle", `${idle.length} changed nothing`), {
      title: idle.join(", "), hidden: !idle.length });
    byId("tabs").replaceChildren(tab(undefined, "Live ranges"), ...busy, note);
    byId("ranges").hidden = Boolean(chosen);
    byId("changes").hidden = !chosen;
    this.changes = chosen && new Changes(this.model, chosen);
    this.render();
  }

  chooseFile(chosen) {
    this.model.file = chosen;
    this.graph = new Graph(this.model, (row) => this.goTo(row));
    const choose = (file) => () => { this.chooseFile(file); this.paint(); };
    byId("files").replaceChildren(...this.model.files.map((file) => (
      button(file === chosen ? "chosen" : "", choose(file), file.name))));
    this.graph.show(this.model.rows[this.model.marked].block);
  }

  section(title, points) {
    const build = ([text, details]) => element("div", "",
      element("p", "", ...this.prose(text)), ...details.map((detail) => this.detail(detail)));
    const section = element("section", "", element("h2", "", title));
    const shown = points.length > POINTS_SHOWN + 1 ? POINTS_SHOWN : points.length;
    section.append(...points.slice(0, shown).map(build));
    const more = button("more", () => more.replaceWith(...points.slice(shown).map(build)),
      `${points.length - shown} more`);
    if (shown < points.length) section.append(more);
    return section;
  }

  detail(text) {
    const cut = text.indexOf(", ", LONGEST_DETAIL);
    const detail = element("p", "detail", ...this.prose(cut < 0 ? text : text.slice(0, cut + 2)));
    const unfold = () => detail.replaceChildren(...this.prose(text));
    if (cut >= 0) detail.append(button("more", unfold, "more"));
    return detail;
  }

  prose(text) {
    const jumps = ([list]) => (
      element("span", "", ...pieces(list, /(?:line )?(\d+)/, (found) => this.jump(...found))));
    return withRegisters(this.model, text, (rest) => pieces(rest, LINES, jumps));
  }

  jump(words, line) {
    const onclick = () => this.goTo(this.model.rowAtLine(Number(line)));
    return Object.assign(element("span", "jump", words), { onclick });
  }

  tell() {
    const { litName, stories, pinned } = this.model;
    const story = byId("story");
    const name = story.matches(":hover") && pinned ? pinned : litName;
    const lit = this.model.rangeOf(name);
    story.hidden = !stories.has(name);
    story.classList.toggle("pinned", Boolean(pinned));
    if (story.hidden || name === this.told) return;
    this.told = name;
    const place = lit?.state === "assigned" ? lit.homes[0] : lit?.state;
    const sentences = [...new Set([name, lit?.name ?? name])].flatMap((each) => stories.get(each));
    story.replaceChildren(element("h3", "", name, element("small", "", place ?? "")),
      ...sentences.map((sentence) => element("p", "", ...this.prose(sentence))));
  }

  // Drawing

  render() {
    (this.changes ?? this.listing).render();
    this.paint();
  }

  paint() {
    if (!this.changes) {
      this.listing.paint();
      this.curve.paint(this.listing.sight);
      this.graph.paint();
      this.tell();
    }
    for (const span of document.querySelectorAll(".reg")) {
      span.classList.toggle("lit", isLit(this.model, span.dataset.reg));
    }
  }

  // What the reader does

  goTo(row) {
    this.model.marked = row;
    this.listing.centre(row);
    this.graph.show(this.model.rows[row].block);
    this.render();
  }

  nameAt(event) {
    if (event.target === this.listing.canvas) return this.listing.rangeAt(event);
    return event.target.dataset?.reg ?? "";
  }

  hover(name) {
    if (name !== this.model.hovered) {
      this.model.hovered = name;
      this.paint();
    }
  }

  /** The listing moves only if none of the register's instructions is in sight. */
  pin(name) {
    this.model.pinned = name;
    const rows = [...(this.model.rangeOf(name)?.rows ?? [])];
    const [first, last] = this.listing.sight;
    const isInSight = rows.some((row) => first <= row && row < last);
    const earliest = rows.reduce((a, b) => Math.min(a, b), Infinity);
    if (rows.length && !isInSight && !this.changes) this.goTo(earliest);
    this.paint();
  }

  /** Returns whether the text names a line or a register. */
  find(text) {
    const isLine = /^\d+$/.test(text);
    const name = [text, `%${text}`].find((each) => this.model.stories.has(each));
    if (!isLine && !name) return false;
    if (this.changes) this.chooseTab();
    if (isLine) this.goTo(this.model.rowAtLine(Number(text)));
    else this.pin(name);
    return true;
  }
}

function start() {
  const chooser = byId("function");
  DATA.functions.forEach((each) => chooser.append(element("option", "", each.name)));
  chooser.selectedIndex = Math.max(0, DATA.functions.findIndex((each) => each.failed));
  chooser.hidden = DATA.functions.length === 1;
  byId("name").hidden = !chooser.hidden;
  let page = new Page(DATA.functions[chooser.selectedIndex]);
  chooser.onchange = () => { page = new Page(DATA.functions[chooser.selectedIndex]); };

  byId("listing").onscroll = byId("changes").onscroll = window.onresize = () => page.render();
  matchMedia("(prefers-color-scheme: dark)").onchange = () => page.render();
  document.onmousemove = (event) => page.hover(page.nameAt(event));
  document.onclick = (event) => {
    const name = page.nameAt(event);
    if (name || event.target.closest("#listing")) page.pin(name === page.model.pinned ? "" : name);
  };
  document.onkeydown = (event) => { if (event.key === "Escape") page.pin(""); };
  byId("curve").onpointerdown = byId("curve").onpointermove = (event) => {
    if (event.buttons) page.goTo(page.curve.rowAt(event));
  };
  const search = byId("search");
  search.onchange = () => {
    const text = search.value.trim();
    search.classList.toggle("unknown", text !== "" && !page.find(text));
  };
  // A link may name a register or a line: page.html#%12
  if (location.hash) page.find(location.hash.slice(1));
}

start();
