import { byId, fieldById, fill, html, say } from "../shared/dom.js";
import { asRefusal } from "../shared/requests.js";
import { Rows } from "../shared/rows.js";
import { Variables } from "./variables.js";

/** @import { Ask, Attached, Frame, Thread } from "./types.js" */

const LIBRARY = /^(javax?|jdk|sun|androidx?|com\.android\.internal|dalvik|libcore|kotlinx?)\./;

/** The threads, the chosen one's frames, and through `Variables` the chosen frame's values. */
export class StackView {
  thread = "main";
  isStopped = false;
  /** @type {Thread[]} */
  #threads = [];
  /** @type {number[]} */
  #stopped = [];
  // An answer counts only if nothing was asked after it.
  #latest = 0;
  #shown = { stack: "", frame: 0 };
  #rows = new Rows(byId("debug-frames"), (index) => index === null || this.#chooseFrame(index));
  #ask;
  #onChange;
  #variables;

  /** @param {Ask} ask @param {() => void} onChange */
  constructor(ask, onChange) {
    this.#ask = ask;
    this.#onChange = onChange;
    this.#variables = new Variables(ask);
    byId("debug-thread").addEventListener("change", () => {
      this.thread = fieldById("debug-thread").value;
      this.#load(false);
    });
  }

  /** Turns to the thread that has just stopped, if one has. @param {Attached} state */
  refresh(state) {
    const stopped = state.stops.map(({ id }) => id);
    const isStillThere = stopped.some((id) => `#${id}` === this.thread);
    const news = stopped.findLast((id) => !isStillThere || !this.#stopped.includes(id));
    if (news) this.thread = `#${news}`;
    this.#stopped = stopped;
    byId("debug-thread").hidden = Boolean(state.ending);
    if (!state.ending) return this.#load(true);
    this.#latest++;
    this.#showNone("The app is gone.");
  }

  /** @param {boolean} withThreads */
  async #load(withThreads) {
    const turn = ++this.#latest;
    try {
      const { threads } = withThreads ? await this.#ask({ about: "threads" }) : { threads: this.#threads };
      if (turn !== this.#latest) return;
      if (this.#showThreads(threads)?.state !== "SUSPENDED") return this.#showNone("This thread is running.");
      const { frames } = await this.#ask({ about: "frames", thread: this.thread });
      if (turn === this.#latest) this.#showFrames(frames);
    } catch (error) {
      const { message } = asRefusal(error);
      if (turn === this.#latest) this.#showNone(message);
    }
  }

  /** @param {Thread[]} threads */
  #showThreads(threads) {
    this.#threads = threads;
    const chosen = threads.find(({ id }) => `#${id}` === this.thread) ?? threads[0];
    this.thread = chosen ? `#${chosen.id}` : "main";
    const options = threads.map((each) => {
      const state = each.state === "SUSPENDED" ? "stopped" : each.state.toLowerCase();
      return html("option", { value: `#${each.id}`, selected: each === chosen }, `${each.name} · ${state}`);
    });
    fill(byId("debug-thread"), ...options);
    return chosen;
  }

  /** @param {string} why */
  #showNone(why) {
    say(byId("debug-frames"));
    say(byId("debug-frames-notice"), why);
    this.#variables.clear();
    this.isStopped = false;
    this.#onChange();
  }

  /** @param {Frame[]} frames */
  #showFrames(frames) {
    if (!frames.length) return this.#showNone("This thread has no frames.");
    // One step can be announced twice, which must not undo the choice of a frame.
    const stack = JSON.stringify([this.thread, frames]);
    const isSame = this.isStopped && stack === this.#shown.stack;
    if (!isSame) say(byId("debug-frames"), ...frames.map((frame) => this.#row(frame)));
    say(byId("debug-frames-notice"));
    this.#shown.stack = stack;
    this.#chooseFrame(isSame ? this.#shown.frame : 0);
    this.isStopped = true;
    this.#onChange();
  }

  /** @param {Frame} frame */
  #row(frame) {
    if (frame.filtered) {
      const attributes = { class: "row frame", "data-library": true, "aria-hidden": "true" };
      return html("div", attributes, `${frame.count} of coroutine plumbing`);
    }
    const where = [frame.source, frame.line > 0 && frame.line].filter(Boolean).join(":");
    return this.#rows.make(
      frame.index,
      { class: "row frame", title: frame.class, "data-library": LIBRARY.test(frame.class) },
      html("span", { class: "clip" }, `${frame.class.split(".").at(-1)}.${frame.method}`),
      frame.inlined && html("span", { class: "badge" }, "inlined"),
      html("span", { class: "where faint clip" }, where),
    );
  }

  /** @param {number} index */
  #chooseFrame(index) {
    this.#shown.frame = index;
    this.#rows.mark(index);
    this.#variables.show(this.thread, index);
  }
}
