import { closest, html } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

const ROWS_PER_PAGE = 10;

/** A listbox whose rows are known by number. It holds the focus, and the arrow keys choose a row. */
export class Rows {
  /** @type {number | null} */
  #chosen = null;

  /** @param {HTMLElement} list @param {(key: number | null) => void} onChoose */
  constructor(list, onChoose) {
    this.list = list;
    list.addEventListener("click", (event) => {
      const key = this.keyAt(event);
      if (key !== null) onChoose(key);
    });
    list.addEventListener("keydown", (event) => {
      const key = event.key === "Escape" ? null : this.#keyAfter(event.key);
      if (key === undefined) return;
      event.preventDefault();
      onChoose(key);
      this.reveal(key);
    });
  }

  /**
   * Makes a row, for the caller to put in the list.
   * @param {number} key
   * @param {Attributes} attributes
   * @param {Child[]} children
   */
  make(key, attributes, ...children) {
    const own = { id: `${this.list.id}-${key}`, role: "option", "data-key": key };
    return html("div", { ...attributes, ...own, "aria-selected": String(key === this.#chosen) }, ...children);
  }

  /** @param {number | null} key */
  row(key) {
    return document.getElementById(`${this.list.id}-${key}`);
  }

  /** @param {Event} event */
  keyAt(event) {
    const row = closest(event, "[role=option]");
    return row ? Number(row.dataset.key) : null;
  }

  /** @param {number | null} key */
  mark(key) {
    this.row(this.#chosen)?.setAttribute("aria-selected", "false");
    this.#chosen = key;
    const row = this.row(key);
    row?.setAttribute("aria-selected", "true");
    if (row) this.list.setAttribute("aria-activedescendant", row.id);
    else this.list.removeAttribute("aria-activedescendant");
  }

  /** Scrolls the list, and never the page. @param {number | null} key */
  reveal(key) {
    const row = this.row(key)?.getBoundingClientRect();
    if (!row) return;
    const { top, bottom } = this.list.getBoundingClientRect();
    this.list.scrollTop += Math.min(0, row.top - top) || Math.max(0, row.bottom - bottom);
  }

  /** @param {string} pressed */
  #keyAfter(pressed) {
    const rows = /** @type {HTMLElement[]} */ ([...this.list.querySelectorAll("[role=option]")]);
    const at = rows.findIndex((row) => row === this.row(this.#chosen));
    const wanted = {
      ArrowDown: at + 1,
      ArrowUp: at < 0 ? rows.length : at - 1,
      PageDown: at + ROWS_PER_PAGE,
      PageUp: at - ROWS_PER_PAGE,
      Home: 0,
      End: rows.length,
    }[pressed];
    if (wanted === undefined || !rows.length) return undefined;
    return Number(rows[Math.max(0, Math.min(wanted, rows.length - 1))].dataset.key);
  }
}
