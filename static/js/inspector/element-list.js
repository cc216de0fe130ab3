import { byId, choiceIn, closest, fieldById, html, notice, prose, say } from "../shared/dom.js";
import { asRefusal } from "../shared/requests.js";
import { Rows } from "../shared/rows.js";
import { explainRefs, refChip, refNames } from "./refs.js";

/** @import { View } from "../shared/types.js" */

// Deeper rows stay in line, so that their text is not pushed out of sight.
const DEEPEST_INDENT = 12;

/**
 * @typedef {object} Listener
 * @property {(node: number | null) => void} onChoose
 * @property {(node: number | null) => void} onHover
 * @property {(node: number) => void} onTap
 */

/** The tree as rows: either what a snapshot lists, or every node. */
export class ElementList {
  /** @type {View | null} */
  #view = null;
  /** @type {number | null} */
  #chosen = null;
  /** @type {number[]} */
  #matches = [];
  /** The nodes in whose full id, class or text the server found what is sought. @type {number[]} */
  #found = [];
  #searches = 0;

  /** @param {Listener} listener */
  constructor({ onChoose, onHover, onTap }) {
    const list = byId("elements");
    this.rows = new Rows(list, onChoose);
    list.addEventListener("pointerover", (event) => onHover(this.rows.keyAt(event)));
    list.addEventListener("pointerleave", () => onHover(null));
    list.addEventListener("click", (event) => {
      const node = this.rows.keyAt(event);
      if (node !== null && closest(event, ".tap")) onTap(node);
    });
    byId("search").addEventListener("input", () => this.#search());
    byId("detail-level").addEventListener("change", () => {
      this.#draw();
      this.rows.reveal(this.#rowFor(this.#chosen));
    });
  }

  get showsAllNodes() {
    return choiceIn("detail-level") === "all";
  }

  /** @param {View} view */
  show(view) {
    const isSameTree = view.tree.key !== "" && view.tree.key === this.#view?.tree.key;
    this.#view = view;
    if (isSameTree) this.#draw();
    else this.#search();
    const { doubt } = view.tree;
    say(byId("tree-doubt"), doubt && `This may not be the whole screen: ${doubt}.`);
    say(byId("ref-note"), ...prose(explainRefs(view)));
  }

  /** @param {string} title @param {string} [nextStep] */
  showNothing(title, nextStep) {
    this.#view = null;
    for (const id of ["elements", "tree-doubt", "ref-note"]) say(byId(id));
    say(byId("elements-notice"), ...notice(title, nextStep));
  }

  /** @param {number | null} node */
  markChosen(node) {
    this.#chosen = node;
    this.rows.mark(this.#rowFor(node));
  }

  /** @param {number | null} node */
  markHovered(node) {
    this.#flag("data-hovered", [node]);
  }

  /** @param {number[]} nodes */
  markMatches(nodes) {
    this.#matches = nodes;
    this.#flag("data-match", nodes);
  }

  /** @param {number | null} node */
  reveal(node) {
    this.rows.reveal(this.#rowFor(node));
  }

  /** A caption has no row among the refs, so its control's stands for it. @param {number | null} node */
  #rowFor(node) {
    return node === null || this.showsAllNodes ? node : (this.#view?.tree.nodes[node]?.owner ?? node);
  }

  /** @param {string} attribute @param {(number | null)[]} nodes */
  #flag(attribute, nodes) {
    for (const row of this.rows.list.querySelectorAll(`[${attribute}]`)) row.removeAttribute(attribute);
    for (const node of nodes) this.rows.row(this.#rowFor(node))?.setAttribute(attribute, "");
  }

  /** What the rows show is matched at once, and the rest when the server has answered. */
  async #search() {
    const turn = ++this.#searches;
    const text = fieldById("search").value.trim();
    this.#found = [];
    this.#draw();
    const answer = text && (await this.#view?.ask({ ask: "search", text }).catch(asRefusal));
    if (turn !== this.#searches || !answer?.nodes?.length) return;
    this.#found = answer.nodes;
    this.#draw();
  }

  #draw() {
    if (!this.#view) return;
    const { tree, origin } = this.#view;
    const names = refNames(this.#view);
    const sought = fieldById("search").value.trim().toLowerCase();
    const showsAll = this.showsAllNodes;
    const entries = showsAll ? tree.nodes.map(({ depth }, node) => ({ node, indent: depth })) : tree.listed;
    /** @type {Map<number | null, string>} */
    const captions = new Map();
    for (const { owner, label } of showsAll ? [] : tree.nodes)
      captions.set(owner, `${captions.get(owner) ?? ""}\n${label}`);
    const found = new Set(this.#found.map((node) => this.#rowFor(node)));
    const rows = entries.flatMap(({ node: id, indent }) => {
      const node = tree.nodes[id];
      const name = names.get(id);
      const words = [name, node.kind, node.class, node.label, node.id, captions.get(id)].join("\n");
      if (!found.has(id) && !words.toLowerCase().includes(sought)) return [];
      const row = this.rows.make(
        id,
        { class: "row element", "data-unseen": !node.visible },
        name && refChip(name),
        html("span", { class: "kind" }, showsAll ? node.class || node.kind : node.kind),
        html("span", { class: "clip" }, node.label),
        html("code", { class: "id clip" }, node.id),
        // For the mouse. The keyboard has the same button among the details.
        origin === "live" &&
          node.tappable &&
          html("span", { class: "button small tap operates", "aria-hidden": "true" }, "Tap"),
      );
      row.style.setProperty("--indent", String(sought ? 0 : Math.min(indent, DEEPEST_INDENT)));
      return [row];
    });
    const longest = Math.max(0, ...[...names.values()].map(({ length }) => length));
    this.rows.list.style.setProperty("--ref-length", String(longest));
    say(this.rows.list, ...rows);
    const why = sought
      ? notice("Nothing matches the search", showsAll ? "Try fewer letters." : "Try it on all nodes.")
      : notice("Nothing is listed", "The screen may be off or locked, or show only a picture.");
    say(byId("elements-notice"), ...(rows.length ? [] : why));
    this.markChosen(this.#chosen);
    this.markMatches(this.#matches);
  }
}
