import { byId, fieldById, fill, prose, say } from "../shared/dom.js";
import { asRefusal } from "../shared/requests.js";
import { toast, toastProblem } from "../shared/toasts.js";
import { Audit } from "./audit.js";
import { Details } from "./details.js";
import { Drawing } from "./drawing.js";
import { ElementList } from "./element-list.js";

/** @import { ElementFacts, Tree, View } from "../shared/types.js" */
/** @typedef {{ x: number, y: number }} Point */

const TYPING_PAUSE_MS = 120;

/** Keeps the list, the details and the drawing on the same tree and the same element. */
export class Inspector {
  drawing = new Drawing();
  /** @type {View | null} */
  #view = null;
  /** @type {number | null} */
  #chosen = null;
  #shows = 0;
  #isTapping = false;
  #audit = new Audit(this.drawing, (node) => {
    this.#choose(node);
    this.#list.reveal(node);
  });
  #details = new Details((facts) => this.#tap(facts));
  #list = new ElementList({
    onChoose: (node) => this.#choose(node),
    onHover: (node) => this.drawing.outline("hovered", [node]),
    onTap: (node) => this.#view && this.#tap(this.#view.ask({ ask: "element", node })),
  });

  /** @param {(selector: string) => Promise<void>} [tapSelector] For a live screen, unless a viewer looks at it. */
  constructor(tapSelector) {
    this.tapSelector = tapSelector;
    let typing = 0;
    byId("selector").addEventListener("input", () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.#findMatches(), TYPING_PAUSE_MS);
    });
    const toggle = byId("show-refs");
    toggle.addEventListener("click", () => {
      toggle.ariaPressed = String(toggle.ariaPressed !== "true");
      this.drawing.showRefs(toggle.ariaPressed === "true");
    });
  }

  /** @param {View} view */
  async show(view) {
    const turn = ++this.#shows;
    let was, chosen;
    do {
      was = this.#chosen;
      chosen = await this.#findAgain(view);
      if (turn !== this.#shows) return;
    } while (was !== this.#chosen);
    const isAnotherTree = view.tree !== this.#view?.tree;
    this.#view = view;
    this.drawing.show(view);
    this.#list.show(view);
    this.#audit.show(view);
    fill(byId("foreground"), [view.tree.package, view.tree.activity].filter(Boolean).join("/"));
    if (isAnotherTree) this.#forgetMarks();
    this.#choose(chosen);
    this.#findMatches();
  }

  /** @param {string} title @param {string} [nextStep] */
  showNothing(title, nextStep) {
    this.#shows++;
    this.#view = null;
    this.drawing.show(null);
    this.#audit.show(null);
    this.#list.showNothing(title, nextStep);
    fill(byId("foreground"));
    this.#forgetMarks();
    this.#choose(null);
    this.#findMatches();
  }

  /** @param {Point | null} point @param {boolean} outlined */
  hoverAt(point, outlined = true) {
    const node = point && this.#nodeAt(point);
    this.#list.markHovered(node);
    this.drawing.outline("hovered", outlined ? [node] : []);
    if (outlined) this.#list.reveal(node);
  }

  /** @param {Point} point */
  chooseAt(point) {
    const node = this.#nodeAt(point);
    this.#choose(node);
    this.#list.reveal(node);
  }

  /** @param {Point} point */
  #nodeAt(point) {
    if (!this.#view) return null;
    const node = frontNodeAt(this.#view.tree, point);
    return node === null || this.#list.showsAllNodes ? node : (this.#view.tree.nodes[node].owner ?? node);
  }

  /**
   * The chosen element on a later tree, or null if it is gone or cannot be told for sure.
   * @param {View} view
   */
  async #findAgain(view) {
    if (this.#chosen === null || this.#view?.origin !== view.origin) return null;
    if (view.tree === this.#view.tree) return this.#chosen;
    return (
      (await view.follow?.(this.#view.tree, this.#chosen).catch((error) => void asRefusal(error))) ?? null
    );
  }

  #forgetMarks() {
    this.hoverAt(null);
    this.#markMatches([]);
  }

  /** @param {number | null} node */
  async #choose(node) {
    const view = this.#view;
    this.#chosen = node;
    this.#list.markChosen(node);
    this.drawing.outline("chosen", [node]);
    if (!view) return this.#details.showNothing("");
    if (node === null) {
      const where =
        view.origin === "live" && this.tapSelector ? "or switch to Inspect and click the screen" : "or click the screen";
      return this.#details.showNothing(
        "No element is chosen",
        `Choose a row, ${where}, to get its selectors.`,
      );
    }
    const facts = await view.ask({ ask: "element", node }).catch(asRefusal);
    if (view !== this.#view || node !== this.#chosen) return;
    if (facts instanceof Error) return this.#details.showNothing(facts.message, asRefusal(facts).remediation);
    this.#details.show(view.tree.nodes[node], facts, view.origin === "live" && Boolean(this.tapSelector));
  }

  /**
   * By selector and not by place, so that the server refuses if the element has gone or is covered.
   * @param {ElementFacts | Promise<ElementFacts>} facts
   */
  async #tap(facts) {
    if (this.#isTapping) return;
    this.#isTapping = true;
    try {
      const { selectors } = await facts;
      if (selectors.length) await this.tapSelector?.(selectors[0].selector);
      else toast("bad", "Not tapped: no selector matches only this node.", "Click it on the screen instead.");
    } catch (error) {
      toastProblem(asRefusal(error));
    } finally {
      this.#isTapping = false;
    }
  }

  async #findMatches() {
    const view = this.#view;
    const selector = fieldById("selector").value;
    const answer =
      view && selector.trim() ? await view.ask({ ask: "matches", selector }).catch(asRefusal) : null;
    if (view !== this.#view || selector !== fieldById("selector").value) return;
    const refusal = answer instanceof Error ? asRefusal(answer) : null;
    const count = answer?.nodes?.length;
    say(byId("selector-fault"), ...(refusal ? [refusal.message, " ", ...prose(refusal.remediation)] : []));
    say(byId("match-count"), count !== undefined && `${count} ${count === 1 ? "match" : "matches"}`);
    byId("match-count").dataset.tone = count === 1 ? "good" : "warn";
    this.#markMatches(answer?.nodes ?? []);
  }

  /** @param {number[]} nodes */
  #markMatches(nodes) {
    this.#list.markMatches(nodes);
    this.drawing.outline("match", nodes);
  }
}

/** @param {Tree} tree @param {Point} point */
function frontNodeAt({ nodes }, { x, y }) {
  /** @type {number | null} */
  let front = null;
  for (const [id, { visible, bounds, rank }] of nodes.entries()) {
    if (!visible || x < bounds[0] || y < bounds[1] || x >= bounds[2] || y >= bounds[3]) continue;
    const lead =
      front === null ? 1 : rank.map((part, at) => part - nodes[front ?? id].rank[at]).find(Boolean);
    if (lead && lead > 0) front = id;
  }
  return front;
}
