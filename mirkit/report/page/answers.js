// The words at the side: the answers, and the story of the lit register.

const POINTS_SHOWN = 4;
const LINES = /\bline \d+|\blines \d+(, \d+)*/;
const LONGEST_DETAIL = 220;

class Answers {
  constructor(model) {
    this.model = model;
    byId("answers").replaceChildren(...model.sections.map((section) => this.section(...section)));
  }

  section(title, points) {
    const build = ([text, details]) => element("div", "",
      element("p", "", ...this.prose(text)), ...details.map((detail) => this.detail(detail)));
    const shown = points.length > POINTS_SHOWN + 1 ? POINTS_SHOWN : points.length;
    const section = element("section", "",
      element("h2", "", title), ...points.slice(0, shown).map(build));
    const rest = () => element("div", "", ...points.slice(shown).map(build));
    if (shown < points.length) section.append(Answers.more(`${points.length - shown} more`, rest));
    return section;
  }

  detail(text) {
    const cut = text.indexOf(", ", LONGEST_DETAIL);
    if (cut < 0) return element("p", "detail", ...this.prose(text));
    const rest = () => element("span", "", ...this.prose(text.slice(cut + 2)));
    return element("p", "detail", ...this.prose(text.slice(0, cut + 2)), Answers.more("more", rest));
  }

  /** A button that gives its place, and the focus, to what `build` makes. */
  static more(label, build) {
    return button("more", ({ target }) => {
      const rest = Object.assign(build(), { tabIndex: -1 });
      target.replaceWith(rest);
      rest.focus({ preventScroll: true });
    }, label);
  }

  /** A sentence whose registers and lines can be clicked, and reached by Tab. */
  prose(text) {
    const control = (span) => Object.assign(span, { tabIndex: 0, role: "button" });
    const jump = ([words, line]) => {
      const span = control(element("span", "jump", words));
      span.dataset.line = line;
      return span;
    };
    const jumps = ([list]) => element("span", "", ...pieces(list, /(?:line )?(\d+)/, jump));
    const parts = withRegisters(this.model, text, (rest) => pieces(rest, LINES, jumps));
    return parts.map((part) => (part.dataset?.reg ? control(part) : part));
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
    if (story.contains(document.activeElement)) story.focus();
    const place = lit?.state === "assigned" ? lit.homes[0] : lit?.state;
    const sentences = [...new Set([name, lit?.name ?? name])].flatMap((each) => stories.get(each));
    story.replaceChildren(element("h3", "", name, element("small", "", place ?? "")),
      ...sentences.map((sentence) => element("p", "", ...this.prose(sentence))));
  }
}
