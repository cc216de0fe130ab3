import { byId, fill, html } from "../shared/dom.js";
import { asRefusal, canOperate, once, runCommand } from "../shared/requests.js";
import { showTab } from "../shared/tabs.js";

/** @import { Drawing } from "./drawing.js" */
/** @import { View } from "../shared/types.js" */
/** @typedef {{ rule: string, is_advice: boolean, description: string, bounds: number[] }} Finding */

/** The accessibility findings of the inspected tree: a list, and numbered boxes on the screen. */
export class Audit {
  #toggle = byId("show-audit");
  /** @type {View | null} */
  #view = null;
  #turn = 0;

  /** @param {Drawing} drawing @param {(node: number) => void} choose */
  constructor(drawing, choose) {
    this.drawing = drawing;
    this.choose = choose;
    this.#toggle.addEventListener("click", () => {
      this.#toggle.ariaPressed = String(!this.#isOn);
      if (this.#isOn && document.getElementById("inspector")) showTab("inspector");
      this.#ask();
    });
  }

  get #isOn() {
    return this.#toggle.ariaPressed === "true";
  }

  /** @param {View | null} view */
  show(view) {
    // A dropped dump has no key.
    const isAnotherTree = (view?.tree.key || view?.tree) !== (this.#view?.tree.key || this.#view?.tree);
    this.#view = view;
    if (isAnotherTree) this.#ask();
  }

  async #ask() {
    const [turn, view] = [++this.#turn, this.#view];
    this.drawing.markFindings([]);
    byId("audit").hidden = !(view && this.#isOn);
    if (!view || !this.#isOn) return;
    this.#say("Auditing…");
    const answer = await view.ask({ ask: "audit" }).catch(asRefusal);
    if (turn !== this.#turn) return;
    if (answer instanceof Error) return this.#say(answer.message);
    // The tree comes without a picture, so contrast takes a command of its own.
    const button = html("button", { type: "button", class: "button small" }, "Check contrast");
    button.addEventListener("click", () =>
      once(button, async () => {
        const whole = await runCommand("/ui/audit", { session_id: answer.session_id });
        if (whole && turn === this.#turn) this.#list(view, whole, false);
      }),
    );
    this.#list(view, answer, view.origin === "live" && canOperate && answer.session_id && button);
  }

  /** @param {string} message */
  #say(message) {
    fill(byId("audit"), html("p", { class: "muted" }, message));
  }

  /**
   * @param {View} view
   * @param {{ count: number, findings: Finding[], not_checked?: string[] }} answer
   * @param {HTMLElement | false} action
   */
  #list(view, { count, findings, not_checked: lacks = [] }, action) {
    const rows = findings.map((finding, at) => {
      const row = html(
        "button",
        { type: "button", "data-tone": finding.is_advice ? "warn" : "bad" },
        html("span", { class: "badge" }, String(at + 1)),
        html("strong", {}, finding.rule + (finding.is_advice ? " (advice)" : "")),
        html("span", {}, finding.description),
      );
      const here = [...view.tree.nodes.entries()].filter(([, node]) => `${node.bounds}` === `${finding.bounds}`);
      const found = here.findLast(([, node]) => node.tappable) ?? here.at(-1);
      row.addEventListener("click", () => found && this.choose(found[0]));
      return html("li", {}, row);
    });
    const title = `${count || "No"} ${count === 1 ? "finding" : "findings"}`;
    fill(
      byId("audit"),
      html("div", { class: "spread" }, html("strong", { role: "status" }, title), action),
      rows.length > 0 && html("ol", {}, ...rows),
      ...lacks.map((lack) => html("p", { class: "muted" }, `Not checked: ${lack}.`)),
    );
    this.drawing.markFindings(findings);
  }
}
