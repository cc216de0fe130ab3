import { byId, closest, fill, html, icon } from "../shared/dom.js";
import { OUTCOMES } from "../shared/outcomes.js";
import { fetchJson } from "../shared/requests.js";
import { Windowed } from "./windowed.js";

/**
 * @typedef {object} ListedStep
 * @property {number} place
 * @property {string} command
 * @property {string} target
 * @property {string} headline
 * @property {import("../shared/outcomes.js").Outcome} outcome
 * @property {boolean} by_person
 * @property {number} ms
 * @property {string} frame
 */


// As in viewer.css.
const ROW_PX = 46;
const FRAME_PX = 42;

/** The list of steps and the film strip, which show the same choice. */
export class Steps {
  /** @type {Windowed<ListedStep>} */
  #list = new Windowed(byId("steps"), {
    pitch: ROW_PX,
    across: false,
    draw: (step) => this.#marked(row(step)),
  });
  /** @type {Windowed<ListedStep>} */
  #film = new Windowed(byId("film"), {
    pitch: FRAME_PX,
    across: true,
    draw: (step) => this.#marked(frame(step)),
  });
  #chosen = 0;
  #commented = new Set();
  #isCut = false;

  /** @param {number} first @param {(place: number) => void} onChoose */
  constructor(first, onChoose) {
    this.first = first;
    this.last = first - 1;
    for (const { container } of [this.#list, this.#film]) {
      container.addEventListener("click", (event) => {
        const place = closest(event, "[data-step]")?.dataset.step;
        if (place) onChoose(Number(place));
      });
    }
  }

  /** Adds those that have been recorded since. @param {string} base */
  async load(base) {
    if (this.#isCut) return;
    /** @type {{ steps: ListedStep[], more: boolean, crashed: number[] }} */
    const { steps, more, crashed } = await fetchJson(
      `${byId("main").dataset.steps}/steps/from/${this.last + 1}`,
    );
    // A crash may come after its step was listed.
    for (const step of this.#list.items) {
      if (step.outcome === "crashed" || !crashed.includes(step.place)) continue;
      step.outcome = "crashed";
      for (const part of [this.#list, this.#film]) part.redraw(step);
    }
    const fresh = steps.filter((step) => step.place > this.last);
    this.#list.add(fresh);
    this.#film.add(fresh.filter((step) => step.frame));
    this.last = fresh.at(-1)?.place ?? this.last;
    this.#isCut = more;
    byId("later").hidden = !more;
    byId("later").setAttribute("href", `${base}${this.last + 1}/`);
    const all = this.#list.items;
    const failures = all.filter((step) => OUTCOMES[step.outcome].tone === "bad").length;
    fill(byId("step-count"), all.length.toLocaleString("en"), failures > 0 && `, ${failures} failed`);
  }

  /** @param {number} place */
  mark(place) {
    this.#chosen = place;
    for (const part of [this.#list, this.#film])
      part.reveal(part.items.findIndex((step) => step.place === place));
    this.#markAll();
    if (document.getElementById(`step-${place}`))
      byId("steps").setAttribute("aria-activedescendant", `step-${place}`);
  }

  /** @param {number[]} places */
  markCommented(places) {
    this.#commented = new Set(places);
    this.#markAll();
  }

  #markAll() {
    for (const element of document.querySelectorAll("[data-step]"))
      this.#marked(/** @type {HTMLElement} */ (element));
  }

  /** @param {HTMLElement} element */
  #marked(element) {
    const place = Number(element.dataset.step);
    element.setAttribute(
      element.role === "option" ? "aria-selected" : "aria-current",
      String(place === this.#chosen),
    );
    element.toggleAttribute("data-commented", this.#commented.has(place));
    return element;
  }
}

/** @param {ListedStep} step */
function row({ place, command, target, headline, outcome, by_person, ms }) {
  const { tone, symbol } = OUTCOMES[outcome];
  const said = `${outcome === "crashed" ? "crashed: " : ""}${by_person ? "a person " : ""}${headline}`;
  return html(
    "div",
    { id: `step-${place}`, class: "row step-row", role: "option", "data-step": place, "data-tone": tone },
    icon(by_person && outcome === "done" ? "person" : symbol),
    html("strong", { class: "clip" }, `${command} `, html("code", {}, target)),
    html("span", { class: "faint place" }, String(place)),
    html("span", { class: "said clip" }, said),
    html("span", { class: "faint" }, ms ? `${ms} ms` : ""),
  );
}

/** @param {ListedStep} step */
function frame({ place, command, outcome, frame: name }) {
  return html("img", {
    loading: "lazy",
    src: `${byId("main").dataset.files}/pictures/${name}?small`,
    alt: `Step ${place}: ${command}`,
    "data-step": place,
    "data-tone": OUTCOMES[outcome].tone,
  });
}
