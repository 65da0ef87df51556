"use strict";
// What every report's page has: a table to search and sort, and sound that loads on demand.

const data = JSON.parse(document.getElementById("data").textContent);

/** Strings become text, so nothing of the user's is ever parsed as markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shortened(text, letters = 160) {
  return text.length > letters ? `${text.slice(0, letters)}…` : text;
}

/** Without case, accents or punctuation, for searching. */
function plain(text) {
  const letters = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return letters.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
}

const MOST_KEPT = 200;
const loaded = new Map();

/** Each script in the folder `listen` calls this. */
function receive(contents) {
  if (loaded.size > MOST_KEPT) loaded.clear();
  for (const [key, value] of Object.entries(contents)) loaded.set(key, value);
}

async function load({ key, bundle }) {
  if (Object.hasOwn(data.inline, key)) return data.inline[key];
  if (!loaded.has(key)) {
    const script = element("script", { src: bundle });
    await new Promise((settle) => {
      script.onload = script.onerror = settle;
      document.head.append(script);
    });
    script.remove();
  }
  if (loaded.has(key)) return loaded.get(key);
  throw new Error(`Its sound is in ${bundle}, which is not beside this page. ` +
    "Copy or send the report's whole folder, and unpack it if it is zipped.");
}

/**
 * A column has a `title`, and the `value` of a row to sort by. A number is shown to `digits`
 * places, and other values by `show`. A row has its `search` text, and may be in `groups`.
 */
class Catalogue {
  static PAGE_ROWS = 100;

  constructor(section, rows, columns, { noun, open, play }) {
    Object.assign(this, { rows, columns, noun, open, play, ordered: rows, matching: rows });
    for (const name of ["input", "select", "tbody"]) this[name] = section.querySelector(name);
    this.count = section.querySelector(".count");
    this.scroller = section.querySelector(".scroll");
    for (const row of rows) row.search = plain(row.search);
    section.querySelector("thead tr").append(...columns.map((column) => this.#heading(column)));
    this.#offerGroups();
    this.input.oninput = this.select.onchange = () => {
      this.#refill();
      if (this.matching.length) this.choose(this.matching[0]);
    };
    this.scroller.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.scroller;
      if (scrollTop > scrollHeight - 2 * clientHeight) this.#fill(this.tbody.rows.length + 1);
    };
    this.tbody.onclick = ({ target }) => {
      if (target.closest("a")) return;
      const line = target.closest("tr");
      this.choose(this.matching[line.sectionRowIndex]);
      line.focus({ preventScroll: true });
    };
    this.tbody.onkeydown = (event) => this.#press(event);
    this.#refill();
  }

  get query() {
    return plain(this.input.value);
  }

  /** Filters that hide the row are cleared. `details` go to `open`. */
  choose(row, ...details) {
    this.chosen = row;
    if (!this.matching.includes(row)) {
      this.input.value = this.select.value = "";
      this.#refill();
    }
    this.#fill(this.matching.indexOf(row) + 1);
    const { top, bottom } = this.#mark().getBoundingClientRect();
    const frame = this.scroller.getBoundingClientRect();
    const covered = this.scroller.querySelector("thead").offsetHeight;
    this.scroller.scrollTop += Math.min(top - frame.top - covered, Math.max(bottom - frame.bottom, 0));
    return this.open(row, ...details);
  }

  #heading(column) {
    const button = element("button", { type: "button" }, column.title);
    const heading = element("th", { className: "digits" in column ? "number" : "" }, button);
    button.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      this.#sort(column, sign);
    };
    return heading;
  }

  #sort(column, sign) {
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    this.ordered = this.rows.toSorted((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      if (a === null || b === null) return (a === null) - (b === null); // blanks go last either way
      return sign * (typeof a === "number" ? a - b : compare(a, b));
    });
    this.#refill();
  }

  #offerGroups() {
    const groups = Map.groupBy(this.rows.flatMap((row) => row.groups ?? []), (name) => name);
    const option = ([name, { length }]) => new Option(`${name} (${length.toLocaleString()})`, name);
    this.select.append(new Option("all", ""), ...[...groups].map(option));
    this.select.hidden = groups.size < 2;
  }

  #refill() {
    const [query, group] = [this.query, this.select.value];
    this.matching = this.ordered.filter((row) =>
      row.search.includes(query) && (!group || row.groups.includes(group)));
    const [found, all] = [this.matching, this.rows].map(({ length }) => length.toLocaleString());
    const noun = this.rows.length === 1 ? this.noun : `${this.noun}s`;
    this.count.textContent = found === all ? `${all} ${noun}` : `${found} of ${all} ${noun}`;
    this.tbody.replaceChildren();
    this.scroller.scrollTop = 0;
    this.#fill(1);
    this.#mark();
  }

  /** Rows are made a page at a time, as they come into sight. */
  #fill(count) {
    const made = this.tbody.rows.length;
    if (made >= count) return;
    for (const row of this.matching.slice(made, count - 1 + Catalogue.PAGE_ROWS)) {
      this.tbody.append(element("tr", {}, ...this.columns.map((each) => this.#cell(each, row))));
    }
  }

  #cell(column, row) {
    const value = column.value(row);
    const isNumber = "digits" in column;
    const content = isNumber ? [value?.toFixed(column.digits) ?? ""] : column.show?.(row) ?? [value];
    const cell = element("td", { className: isNumber ? "number" : column.kind ?? "" }, ...content);
    if (isNumber) cell.dataset.title = column.title;
    return cell;
  }

  /** One row is the table's only Tab stop. */
  #mark() {
    const chosen = this.tbody.rows[this.matching.indexOf(this.chosen)];
    const [earlier, stop] = [this.tbody.querySelector("tr[tabindex]"), chosen ?? this.tbody.rows[0]];
    const hadFocus = earlier === document.activeElement;
    stop?.setAttribute("tabindex", 0);
    if (hadFocus) stop?.focus({ preventScroll: true });
    if (earlier !== stop) earlier?.removeAttribute("tabindex");
    earlier?.removeAttribute("aria-selected");
    chosen?.setAttribute("aria-selected", true);
    return chosen;
  }

  #press(event) {
    const here = event.target.closest("tr").sectionRowIndex;
    const last = this.matching.length - 1;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -last, End: last };
    if (event.key in steps) {
      this.choose(this.matching[Math.min(Math.max(here + steps[event.key], 0), last)]);
    } else if (event.key === "Enter" || event.key === " ") {
      const row = this.matching[here];
      Promise.resolve(row === this.chosen || this.choose(row)).then(this.play);
    } else {
      return;
    }
    event.preventDefault();
  }
}
