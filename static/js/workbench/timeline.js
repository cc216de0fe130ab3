import { byId, fill, followEnd, html, icon, notice, pairs, say, timeOfDay } from "../shared/dom.js";
import { OUTCOMES } from "../shared/outcomes.js";
import { asRefusal, fetchJson, once } from "../shared/requests.js";
import { Rows } from "../shared/rows.js";
import { toastProblem } from "../shared/toasts.js";

/** @import { Outcome } from "../shared/outcomes.js" */
/** @import { Status, Step } from "../shared/types.js" */

// Every row makes each update dearer, and with it the mirror. So few are kept, unless somebody is reading them.
const MOST_STEPS = 300;
const MOST_STEPS_WHILE_READ = 2000;
const STEPS_KEPT = 200;
/** @type {Outcome[]} */
const COUNTED = ["crashed", "failed", "undetermined"];

/** @param {Outcome} outcome */
function mark(outcome) {
  const attributes = { class: "outcome", role: "img", "aria-label": outcome, title: outcome };
  return html("span", attributes, icon(OUTCOMES[outcome].symbol));
}

/** A session's commands, oldest first. New touches are marked on the screen as they come. */
export class Timeline {
  /** @type {Step[]} */
  #steps = [];
  /** @type {Set<number>} */
  #crashed = new Set();
  /** @type {string | undefined} */
  #sessionId;
  #earlier = byId("earlier-steps");
  #rows = new Rows(byId("steps"), (id) => this.#choose(id));
  #catchUp = followEnd(this.#rows.list);

  /** @param {(points: number[][]) => void} onTouch @param {(step: Step) => void} onChoose */
  constructor(onTouch, onChoose) {
    this.onTouch = onTouch;
    this.onChoose = onChoose;
    this.#earlier.addEventListener("click", () => once(this.#earlier, () => this.#loadEarlier()));
    say(byId("steps-notice"), ...notice("Loading the timeline…"));
  }

  /** @param {Status["session"]} session */
  follow(session) {
    if (session && session.id === this.#sessionId) return;
    this.#sessionId = session?.id;
    this.#replace([], false);
    const nothing = session
      ? notice("No steps yet", "Each command of this session appears here as it is answered.")
      : notice(
          "No session is open",
          "This page follows the next one. An agent opens it with `agentweb session start`.",
        );
    say(byId("steps-notice"), ...nothing);
  }

  /** @param {{ steps: Step[], more: boolean }} news @param {boolean} isHistory They are not happening now. */
  add({ steps, more }, isHistory) {
    const known = this.#steps.at(-1)?.id ?? 0;
    const fresh = steps.filter(({ id }) => id > known);
    if (!fresh.length) return;
    const leavesGap = more && fresh.length === steps.length;
    if (leavesGap) {
      this.#replace(fresh, true);
    } else if (this.#steps.length + fresh.length > (this.#isBeingRead ? MOST_STEPS_WHILE_READ : MOST_STEPS)) {
      this.#replace([...this.#steps, ...fresh].slice(-STEPS_KEPT), true);
    } else {
      this.#steps.push(...fresh);
      this.#rows.list.append(...fresh.map((step) => this.#row(step)));
      this.#count();
    }
    this.#catchUp();
    for (const { touches } of isHistory ? [] : fresh) if (touches.length) this.onTouch(touches);
  }

  /** A crash may come after its step was listed. @param {number[]} ids */
  markCrashed(ids) {
    const known = this.#crashed;
    this.#crashed = new Set(ids);
    for (const step of this.#steps.filter(({ id }) => this.#crashed.has(id) && !known.has(id))) {
      const row = this.#rows.row(step.id);
      row?.setAttribute("data-tone", OUTCOMES.crashed.tone);
      row?.querySelector(".outcome")?.replaceWith(mark("crashed"));
    }
    this.#count();
  }

  /** @param {Step} step */
  #outcomeOf({ id, outcome }) {
    return this.#crashed.has(id) ? "crashed" : outcome;
  }

  get #isBeingRead() {
    const { list } = this.#rows;
    return list.scrollHeight - list.scrollTop > 1.5 * list.clientHeight || list.contains(document.activeElement);
  }

  /** @param {Step[]} steps @param {boolean} more */
  #replace(steps, more) {
    this.#choose(null);
    this.#steps = steps;
    this.#earlier.hidden = !more;
    fill(this.#rows.list, ...steps.map((step) => this.#row(step)));
    this.#count();
  }

  async #loadEarlier() {
    const [first] = this.#steps;
    const page = await fetchJson(`/sessions/${this.#sessionId}/steps/before/${first.id}`).catch(asRefusal);
    if (page instanceof Error) return toastProblem(asRefusal(page));
    if (first !== this.#steps[0]) return;
    this.#replace([...page.steps, ...this.#steps], page.more);
    this.#rows.reveal(first.id);
  }

  #count() {
    const total = this.#steps.length;
    this.#rows.list.hidden = !total;
    byId("steps-notice").hidden = total > 0;
    const badges = COUNTED.map((outcome) => {
      const count = this.#steps.filter((step) => this.#outcomeOf(step) === outcome).length;
      const { tone } = OUTCOMES[outcome];
      return count > 0 && html("span", { class: "badge", "data-tone": tone }, `${count} ${outcome}`);
    });
    const counted = `${this.#earlier.hidden ? "" : "the last "}${total} ${total === 1 ? "step" : "steps"}`;
    fill(byId("step-counts"), ...badges, total > 0 && counted);
  }

  /** @param {number | null} id */
  #choose(id) {
    const step = this.#steps.find((step) => step.id === id);
    if (step) this.onChoose(step);
    const open = this.#rows.list.querySelector(".pairs");
    // Left as it is, so that its text can be selected.
    if (open && open.parentNode === this.#rows.row(id)) return;
    open?.remove();
    this.#rows.mark(id);
    if (!step) return;
    const facts = {
      ...step.request,
      ...(step.touches.length ? { touched: step.touches } : {}),
      diagnostic_id: step.diagnostic_id,
    };
    this.#rows.row(id)?.append(pairs(step.error_code ? { error: step.error_code, ...facts } : facts));
    this.#rows.reveal(id);
  }

  /** @param {Step} step */
  #row(step) {
    const outcome = this.#outcomeOf(step);
    const { ref, activity, package: app } = step.request;
    const target = ref ?? activity ?? app;
    const took =
      step.elapsed_ms < 1000
        ? `${Math.round(step.elapsed_ms)} ms`
        : `${(step.elapsed_ms / 1000).toFixed(1)} s`;
    return this.#rows.make(
      step.id,
      { class: "row step", "data-tone": OUTCOMES[outcome].tone },
      mark(outcome),
      timeOfDay(step.finished_at),
      html("span", { class: "name clip", title: step.command }, step.command),
      html(
        "span",
        { class: "result clip" },
        typeof target === "string" && html("code", {}, target),
        step.headline.replace(/:$/, "."),
      ),
      html(
        "span",
        { class: "actor" },
        // An event, such as a breakpoint's hit, is nobody's and takes no time.
        step.actor && icon(step.in_browser ? "person" : "terminal"),
        step.actor && (step.in_browser ? step.actor : "agent"),
      ),
      html("span", { class: "took" }, step.actor && took),
    );
  }
}
