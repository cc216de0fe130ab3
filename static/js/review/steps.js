import { byId, closest, fill, html, icon } from "../shared/dom.js";
import { fetchJson } from "../shared/requests.js";

/**
 * @typedef {object} ListedStep
 * @property {number} place
 * @property {string} command
 * @property {string} target
 * @property {string} headline
 * @property {"done" | "failed" | "crashed" | "undetermined"} outcome
 * @property {boolean} by_person
 * @property {number} ms
 * @property {string} frame
 */

const LOOKS = {
  done: { tone: "good", symbol: "done" },
  failed: { tone: "bad", symbol: "close" },
  crashed: { tone: "bad", symbol: "warning" },
  undetermined: { tone: "warn", symbol: "undetermined" },
};

/** The list of steps and the film strip, which show the same choice. */
export class Steps {
  #list = byId("steps");
  #film = byId("film");
  #failures = 0;
  #isCut = false;

  /** @param {string} key @param {number} first @param {(place: number) => void} onChoose */
  constructor(key, first, onChoose) {
    this.key = key;
    this.first = first;
    this.last = first - 1;
    for (const container of [this.#list, this.#film]) {
      container.addEventListener("click", (event) => {
        const place = closest(event, "[data-step]")?.dataset.step;
        if (place) onChoose(Number(place));
      });
    }
  }

  /** Adds those that have been recorded since. @param {string} base */
  async load(base) {
    if (this.#isCut) return;
    /** @type {{ steps: ListedStep[], more: boolean }} */
    const { steps, more } = await fetchJson(`/review/${this.key}/steps/from/${this.last + 1}`);
    const fresh = steps.filter((step) => step.place > this.last);
    this.#list.append(...fresh.map(row));
    this.#film.append(...fresh.filter((step) => step.frame).map(frame));
    this.last = fresh.at(-1)?.place ?? this.last;
    this.#failures += fresh.filter((step) => LOOKS[step.outcome].tone === "bad").length;
    this.#isCut = more;
    this.#list.hidden = !this.#list.hasChildNodes();
    this.#film.hidden = !this.#film.hasChildNodes();
    byId("later").hidden = !more;
    byId("later").setAttribute("href", `${base}${this.last + 1}/`);
    const count = this.last - this.first + 1;
    fill(
      byId("step-count"),
      `${count.toLocaleString("en")}${this.#failures ? `, ${this.#failures} failed` : ""}`,
    );
  }

  /** @param {number} place */
  mark(place) {
    const chosen = document.getElementById(`step-${place}`);
    const picture = document.getElementById(`frame-${place}`);
    this.#list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
    this.#film.querySelector("[aria-current]")?.removeAttribute("aria-current");
    chosen?.setAttribute("aria-selected", "true");
    picture?.setAttribute("aria-current", "true");
    if (chosen) this.#list.setAttribute("aria-activedescendant", chosen.id);
    // Not scrollIntoView, which on a narrow window would move the whole page.
    if (chosen) reveal(this.#list, chosen);
    if (picture) reveal(this.#film, picture);
  }

  /** @param {number[]} places */
  markCommented(places) {
    for (const place of places) document.getElementById(`step-${place}`)?.setAttribute("data-commented", "");
  }
}

/** Centres an item that is not wholly in view. @param {HTMLElement} container @param {HTMLElement} item */
function reveal(container, item) {
  const [outer, inner] = [container.getBoundingClientRect(), item.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom)
    container.scrollTop += inner.top - outer.top - outer.height / 2;
  if (inner.left < outer.left || inner.right > outer.right)
    container.scrollLeft += inner.left - outer.left - outer.width / 2;
}

/** @param {ListedStep} step */
function row({ place, command, target, headline, outcome, by_person, ms }) {
  const { tone, symbol } = LOOKS[outcome];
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
    id: `frame-${place}`,
    loading: "lazy",
    src: `/review/pictures/${name}?small`,
    alt: `Step ${place}: ${command}`,
    "data-step": place,
    "data-tone": LOOKS[outcome].tone,
  });
}
