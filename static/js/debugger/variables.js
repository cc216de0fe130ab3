import { byId, fieldById, fill, html } from "../shared/dom.js";
import { asRefusal } from "../shared/requests.js";

/** @import { Ask, Variable } from "./types.js" */
/** @typedef {{ thread: string, frame: number }} Place */

/** A frame's variables as a tree that is read as it is opened. What was open stays so after a step. */
export class Variables {
  /** @type {Place | null} */
  #place = null;
  /** @type {Set<string>} */
  #open = new Set();
  #watched = "";
  #list = byId("debug-variables");
  #ask;

  /** @param {Ask} ask */
  constructor(ask) {
    this.#ask = ask;
    byId("debug-watch").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#watched = fieldById("debug-expression").value.trim();
      if (this.#place) this.show(this.#place.thread, this.#place.frame);
    });
  }

  clear(why = "They show when a thread is stopped.") {
    this.#place = null;
    fill(this.#list, html("p", { class: "empty" }, why));
  }

  /** @param {string} thread @param {number} frame */
  async show(thread, frame) {
    const place = (this.#place = { thread, frame });
    const watched = this.#watched;
    const [{ rows }, watch] = await Promise.all([
      this.#read(place, {}),
      watched && this.#read(place, { expression: watched }),
    ]);
    if (place !== this.#place) return;
    const shown = [...(watch ? [watch.own ?? { ...watch.rows[0], name: watched }] : []), ...rows];
    fill(this.#list, ...shown.map((each) => this.#node(place, each, "")));
    if (!shown.length) fill(this.#list, html("p", { class: "empty" }, "This frame has none."));
  }

  /**
   * A refusal comes back as a row.
   * @param {Place} place
   * @param {object} question
   * @returns {Promise<{ rows: Variable[], more: number, own?: Variable }>}
   */
  async #read(place, question) {
    try {
      return await this.#ask({ about: "variables", ...place, ...question });
    } catch (error) {
      return { rows: [{ name: "", value: asRefusal(error).message, kind: "fault" }], more: 0 };
    }
  }

  /** @param {Place} place @param {Variable} variable @param {string} parentPath @returns {Element} */
  #node(place, variable, parentPath) {
    const { name, value, kind, handle } = variable;
    const attributes = { class: "variable", "data-kind": kind, title: variable.class };
    const words = [name && html("span", { class: "name" }, name), html("span", { class: "value" }, value)];
    if (!handle) return html("div", attributes, ...words);
    const path = `${parentPath}/${name}`;
    const parts = html("div");
    const node = html("details", { open: this.#open.has(path) }, html("summary", attributes, ...words), parts);
    let isRead = false;
    node.addEventListener("toggle", () => {
      if (!node.hasAttribute("open")) return void this.#open.delete(path);
      this.#open.add(path);
      if (!isRead) this.#addParts(parts, place, handle, path, 0);
      isRead = true;
    });
    return node;
  }

  /**
   * @param {Element} parts
   * @param {Place} place
   * @param {string} handle
   * @param {string} path
   * @param {number} offset
   */
  async #addParts(parts, place, handle, path, offset) {
    const { rows, more } = await this.#read(place, { expression: handle, offset });
    parts.append(...rows.map((each) => this.#node(place, each, path)));
    if (!more) return;
    const button = html("button", { type: "button", class: "button quiet small" }, `${more} more`);
    button.addEventListener("click", () => {
      button.remove();
      this.#addParts(parts, place, handle, path, offset + rows.length);
    });
    parts.append(button);
  }
}
