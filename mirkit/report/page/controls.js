// Follows the mouse and the keys. Whatever the mouse can do, the keys can.

const SIDEWAYS = 120;

class Controls {
  constructor() {
    const view = (this.view = new View());
    this.search = new Search(view);
    this.address = new Address(view, this.search);

    byId("listing").onscroll = byId("changes").onscroll = () => view.render();
    new ResizeObserver(() => view.render()).observe(document.querySelector("main"));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => view.render();
    document.onmousemove = (event) => view.hover(this.nameAt(event));
    byId("curve").onpointerdown = byId("curve").onpointermove = (event) => {
      if (event.buttons) view.goTo(view.curve.rowAt(event));
    };
    byId("show-kills").onchange = () => view.buildTabs();
    byId("search").oninput = () => { this.asked = ""; };
    byId("function").onchange = this.withAddress(({ target }) => (
      view.chooseFunction(view.models[target.selectedIndex])));
    document.onclick = this.withAddress((event) => this.click(event));
    document.onkeydown = this.withAddress((event) => {
      const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
      const action = isPlain && this.keysAt(event.target, event.shiftKey)[event.key];
      if (action) {
        event.preventDefault();
        action();
      }
    });
    window.onhashchange = () => this.address.follow();
    this.address.follow();
  }

  /** A handler after which the address follows, if what it holds has changed. */
  withAddress(handler) {
    const state = () => [this.view.model.name, this.view.model.pinned, this.view.askedLine].join();
    return (event) => {
      const before = state();
      handler(event);
      if (state() !== before) this.address.write();
    };
  }

  nameAt(event) {
    const { listing } = this.view;
    return event.target === listing.canvas ? listing.rangeAt(event) : event.target.dataset?.reg ?? "";
  }

  click(event) {
    const { view } = this;
    const name = this.nameAt(event);
    const line = event.target.dataset?.line;
    const row = event.target.closest(".row");
    // Drawing the rows again would lose the text that a drag has just selected.
    if (row && !getSelection().isCollapsed) return;
    if (line) this.search.find(line);
    if (row && !name) this.open(Number(row.dataset.row));
    if (name || row || event.target === view.listing.canvas) {
      view.pin(name === view.model.pinned ? "" : name);
    }
  }

  /** Marks a row, and unfolds it if it is a fold. */
  open(row) {
    this.view.changes?.unfold(row);
    this.view.mark(row);
  }

  /** What each key does while the target has the focus. */
  keysAt(target, isShifted) {
    const { view } = this;
    const letGo = { Escape: () => { view.pin(""); view.sheet.scroller.focus(); } };
    if (target.id === "search") return { ...letGo, Enter: () => this.ask(isShifted ? -1 : 1) };
    const anywhere = { ...letGo, "/": () => { byId("search").focus(); byId("search").select(); } };
    const both = (move) => ({
      ArrowUp: () => move(-1), ArrowLeft: () => move(-1),
      ArrowDown: () => move(1), ArrowRight: () => move(1),
    });
    if (target.role === "button") {
      return { ...anywhere, Enter: () => target.click(), " ": () => target.click() };
    }
    if (target.id === "graph") return { ...anywhere, ...both((step) => this.stepBlock(step)) };
    const rows = {
      ...anywhere,
      ...both((step) => this.stepRow(step)),
      PageUp: () => this.stepRow(-view.sheet.pageLength),
      PageDown: () => this.stepRow(view.sheet.pageLength),
      Home: () => this.stepRow(-Infinity),
      End: () => this.stepRow(Infinity),
    };
    if (target.id === "curve") return rows;
    if (target !== view.sheet.scroller && target !== document.body) return anywhere;
    const across = (step) => () => (
      isShifted ? view.sheet.scroller.scrollBy(step * SIDEWAYS, 0) : this.stepRegister(step));
    const open = () => this.open(view.sheet.marked);
    return { ...rows, ArrowLeft: across(-1), ArrowRight: across(1), Enter: open };
  }

  /** The same text again goes on to the next match. */
  ask(step) {
    const text = byId("search").value.trim().replace(/\s+/g, " ");
    const isKnown = !text || this.search.find(text, text === this.asked ? step : 0);
    byId("search").classList.toggle("unknown", !isKnown);
    this.asked = text;
  }

  stepRow(step) {
    const { marked, sight, rows } = this.view.sheet;
    const from = marked < 0 ? sight[0] - Math.sign(step) : marked;
    this.view.mark(Math.max(0, Math.min(rows.length - 1, from + step)));
  }

  stepBlock(step) {
    const block = this.view.model.blocks[this.view.graph.current + step];
    if (block) this.view.goTo(block.first);
  }

  /** Through the registers that the marked row names. */
  stepRegister(step) {
    const { sheet, model } = this.view;
    const names = [...new Set(registersIn(sheet.rows[sheet.marked]?.text ?? ""))];
    const place = names.indexOf(model.pinned);
    const next = place < 0 ? Math.min(step, 0) : (place + step) % names.length;
    if (names.length) this.view.pin(names.at(next));
  }
}

const started = (async () => {
  if (typeof DATA === "string") DATA = await inflated(DATA);
  new Controls();
})();
