import { byId, fill, html, icon, notice, pairs } from "../shared/dom.js";
import { refChip } from "./refs.js";

/** @import { ElementFacts, TreeNode } from "../shared/types.js" */

const FORMATS = { cli: "CLI", curl: "curl", script: "Script" };

/** The chosen element: its selectors, ways to use them, and its attributes. */
export class Details {
  #panel = byId("details");
  #drawn = "";

  /** @param {(facts: ElementFacts) => void} onTap */
  constructor(onTap) {
    this.onTap = onTap;
  }

  /** @param {string} title @param {string} [nextStep] */
  showNothing(title, nextStep) {
    this.#drawn = "";
    this.#announce(null);
    fill(this.#panel, title && html("div", { class: "notice" }, ...notice(title, nextStep)));
  }

  /** @param {TreeNode} node @param {ElementFacts} facts @param {boolean} canTap */
  show(node, facts, canTap) {
    // A live tree changes often. Drawing the same again would take the focus from these buttons.
    const drawn = JSON.stringify([node.label, facts, canTap]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    const { text, "content-desc": description, password } = facts.attributes;
    const shown = String(password) === "true" ? "" : String(text || description || "");
    this.#announce(facts.selectors.length ? { selector: facts.selectors[0].selector, text: shown } : null);
    const hadFocus = this.#panel.contains(document.activeElement);
    const tap = html("button", { type: "button", class: "button", "data-taps": true }, icon("pointer"), "Tap");
    tap.addEventListener("click", () => this.onTap(facts));
    fill(
      this.#panel,
      html(
        "header",
        {},
        facts.ref && refChip(facts.ref),
        html("h2", { class: "grow clip" }, html("span", { class: "muted" }, node.kind), ` ${node.label}`),
        canTap && tap,
      ),
      facts.obstacle && html("p", { class: "note", "data-tone": "warn" }, icon("warning"), facts.obstacle),
      selectorSection(facts),
      html("section", {}, html("h3", {}, "Attributes"), pairs(facts.attributes)),
    );
    if (hadFocus) this.#panel.focus();
  }

  /** For the Record tab. @param {{ selector: string, text: string } | null} detail */
  #announce(detail) {
    this.#panel.dispatchEvent(new CustomEvent("chosen", { detail }));
  }
}

/** @param {ElementFacts} facts */
function selectorSection({ selectors, commands }) {
  if (!selectors.length) {
    const advice = "No selector matches only this node. Choose one that has text or an id.";
    return html("section", {}, html("h3", {}, "Selectors"), html("p", { class: "muted" }, advice));
  }
  const options = commands.map((command) => html("option", {}, command));
  const choice = /** @type {HTMLSelectElement} */ (
    html("select", { "aria-label": "The command to copy" }, ...options)
  );
  const list = html("ol", { class: "selectors" });
  const draw = () =>
    fill(list, ...selectors.map(({ selector, snippets }) => selectorRow(selector, snippets[choice.value])));
  choice.addEventListener("change", draw);
  draw();
  const title = html("h3", {}, "Selectors that match only this, sturdiest first");
  return html("section", {}, html("div", { class: "spread" }, title, choice), list);
}

/** @param {string} selector @param {Record<string, string>} snippets */
function selectorRow(selector, snippets) {
  const button = { type: "button", class: "button quiet small" };
  const bare = {
    ...button,
    class: `${button.class} selector`,
    "data-copy": selector,
    title: "Copy the selector",
  };
  return html(
    "li",
    {},
    html("button", bare, html("code", {}, selector)),
    ...Object.entries(FORMATS).map(([format, name]) =>
      html(
        "button",
        {
          ...button,
          "data-copy": snippets[format],
          "aria-label": `Copy as ${name}`,
          title: snippets[format],
        },
        name,
      ),
    ),
  );
}
