// Keeps the address and the page in step: page.html#function=f&register=%2512&line=30
//
// `%` both starts a register's name and encodes, and a link that is typed may leave it as it is.
// An address without keys, such as page.html#%12, is a search.

class Address {
  constructor(view, search) {
    Object.assign(this, { view, search });
  }

  static decoded(text) {
    try {
      return decodeURIComponent(text);
    } catch {
      return text;
    }
  }

  /** What starts with `%` is a register: if decoding leaves it no sign, it was never encoded. */
  static query(text) {
    const decoded = Address.decoded(text);
    return text.startsWith("%") && !/^(%.|\$[a-z])/i.test(decoded) ? text : decoded;
  }

  /** Shows what the address names, or says what it cannot find. */
  follow() {
    const { view, search } = this;
    const fragment = location.hash.slice(1);
    const parts = fragment.split("&").map((part) => part.match(/^(function|register|line)=(.+)$/));
    const given = new Map(parts.filter(Boolean).map(([, key, text]) => [key, text]));
    const name = given.get("function") ?? "";
    const named = view.models.find((each) => [Address.decoded(name), name].includes(each.name));
    view.chooseFunction(named ?? (fragment ? view.model : view.first));
    view.pin("");
    view.goTo(view.model.focus);
    const models = name ? [named] : view.models;
    if (name && !named) {
      view.mark(-1);
      view.say(`There is no function ${Address.decoded(name)}`);
    } else if (fragment && !given.size) {
      const isRegister = models.some((each) => each.stories.has(fragment));
      search.find(isRegister ? fragment : Address.query(fragment));
    } else {
      const register = Address.query(given.get("register") ?? "").replace(/^\d/, "%$&");
      const texts = [register, given.get("line")].filter(Boolean);
      texts.every((text) => search.find(text, 0, models));
    }
  }

  write() {
    const { model, askedLine } = this.view;
    const values = { function: model.name, register: model.pinned, line: askedLine };
    const parts = Object.entries(values).filter(([, value]) => value);
    const hash = `#${parts.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&")}`;
    if (hash !== location.hash) history.replaceState(null, "", hash);
  }
}
