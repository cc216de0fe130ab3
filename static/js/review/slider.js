// A failed screenshot check: its baseline over its actual picture, with a slider between, and the difference.
import { html } from "../shared/dom.js";

/** @typedef {{ file: string, baseline_file: string, difference_file: string }} Compared */

/** @param {Compared} compared @param {string} folder Where the pictures are served. */
export function comparedFigures(compared, folder) {
  /** @param {string} file @param {string} alt */
  const picture = (file, alt, attributes = {}) => html("div", attributes, html("img", { src: `${folder}/${file}`, alt }));
  const range = /** @type {HTMLInputElement} */ (
    html("input", { type: "range", "aria-label": "Slide between the baseline and the actual picture" })
  );
  const pair = html(
    "div",
    { class: "stacked slider" },
    picture(compared.file, "Actual"),
    picture(compared.baseline_file, "Baseline", { class: "over" }),
    range,
  );
  /** @param {string} percent How much of the baseline shows. */
  const slideTo = (percent) => {
    range.value = percent;
    pair.style.setProperty("--at", `${percent}%`);
  };
  range.addEventListener("input", () => slideTo(range.value));
  const ends = Object.entries({ Baseline: "100", Actual: "0" }).map(([name, percent]) => {
    const button = html("button", { type: "button", class: "button small" }, name);
    button.addEventListener("click", () => slideTo(percent));
    return button;
  });
  const figures = [html("figure", { class: "screenshot" }, html("figcaption", {}, ...ends), pair)];
  if (!compared.difference_file) return figures;
  const difference = html("div", { class: "stacked" }, picture(compared.difference_file, "Difference"));
  return [...figures, html("figure", { class: "screenshot" }, html("figcaption", {}, "Difference"), difference)];
}
