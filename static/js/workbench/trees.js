import { viewOfDump } from "../inspector/dumps.js";
import { savedView } from "../inspector/still.js";
import { asRefusal, fetchJson } from "../shared/requests.js";
import { showTab } from "../shared/tabs.js";
import { toastProblem } from "../shared/toasts.js";

/** @import { Inspector } from "../inspector/inspector.js" */
/** @import { Step, Update, View } from "../shared/types.js" */
/** @import { Stage } from "./stage.js" */

/** Decides which tree is inspected: the live one, unless a generation or a dump has been opened. */
export class Trees {
  /** @type {View | null} */
  #live = null;
  #whyNone = [
    "Reading the screen…",
    "The first reading starts the automation server, which can take a few seconds.",
  ];
  #showsSaved = false;
  #opens = 0;

  /** @param {Inspector} inspector @param {Stage} stage @param {(message: object) => Promise<any>} request */
  constructor(inspector, stage, request) {
    this.inspector = inspector;
    this.stage = stage;
    this.request = request;
  }

  /** @param {Update} update */
  update({ tree, refs, tree_fault: fault }) {
    const shown = tree ?? this.#live?.tree;
    if (fault) return this.lose(fault.message, fault.remediation);
    if (!shown || !refs) return;
    this.#live = {
      origin: "live",
      tree: shown,
      refs,
      ask: (question) => this.request({ type: "ask", tree: shown.key, question }),
      follow: async (earlier, node) =>
        (await this.request({ type: "follow", tree: shown.key, earlier_tree: earlier.key, node })).node,
    };
    this.#showLive();
  }

  /**
   * A tree that is no longer kept up to date is not shown as live.
   * @param {string} title
   * @param {string} nextStep
   */
  lose(title, nextStep) {
    this.#live = null;
    this.#whyNone = [title, nextStep];
    this.#showLive();
  }

  backToLive() {
    this.#opens++;
    this.#showsSaved = false;
    this.stage.showSaved(null);
    this.inspector.drawing.pinTouch([]);
    this.#showLive();
  }

  /** A touch that happens now belongs on the live screen alone. @param {number[][]} points */
  flashTouch(points) {
    if (!this.#showsSaved) this.inspector.drawing.flashTouch(points);
  }

  /** @param {string} sessionId @param {number} number @param {number[][]} [touches] */
  openGeneration(sessionId, number, touches) {
    const url = `/sessions/${sessionId}/generations/${number}/ask`;
    return this.#open(
      savedView("generation", (query) => fetchJson(`${url}?${query}`)),
      `Generation ${number}`,
      touches,
    );
  }

  /** @param {Step} step */
  openStep({ tree, command, touches }) {
    return this.#open(
      savedView("step", (query) => fetchJson(`/review/trees/${tree}/ask?${query}`)),
      `The screen of this ${command}`,
      touches,
    );
  }

  showNoneKept() {
    this.#opens++;
    this.stage.showNothing("No screen to show", "Choose a step that looked at the screen.");
    this.inspector.showNothing("No tree to show", "Open the device to inspect its live screen.");
  }

  /** @param {File} file */
  openDump(file) {
    return this.#open(viewOfDump(file), file.name);
  }

  /** @param {Promise<View>} loading @param {string} name @param {number[][]} touches Those aimed on it. */
  async #open(loading, name, touches = []) {
    const turn = ++this.#opens;
    const view = await loading.catch(asRefusal);
    if (turn !== this.#opens) return;
    if (view instanceof Error) return toastProblem(view);
    this.#showsSaved = true;
    this.stage.showSaved({ tree: view.tree, name });
    this.inspector.drawing.pinTouch(touches);
    showTab("inspector");
    await this.inspector.show(view);
  }

  #showLive() {
    this.stage.setLiveTree(this.#live?.tree ?? null);
    if (this.#showsSaved) return;
    if (this.#live) this.inspector.show(this.#live);
    else this.inspector.showNothing(this.#whyNone[0], this.#whyNone[1]);
  }
}
