// Plain SVG charts. They stretch to their box, so their labels are HTML beside them.
import { html, svg } from "../shared/dom.js";

const WIDTH = 600;
const HEIGHT = 100;

/** The next 1, 2, 4, 6 or 8 times a power of ten, so that its half is round too. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {{ label: string, top: number, unit: string, from: string }} axes
 * @param {SVGElement[]} marks
 */
function chart({ label, top, unit, from }, marks) {
  const rules = [0, HEIGHT / 2, HEIGHT].map((y) => svg("line", { class: "rule", x2: WIDTH, y1: y, y2: y }));
  const box = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  /** @param {string} name @param {string[]} texts */
  const axis = (name, texts) =>
    html("div", { class: name, "aria-hidden": "true" }, ...texts.map((text) => html("span", {}, text)));
  return html(
    "div",
    { class: "chart" },
    axis("heights", [`${top} ${unit}`, `${top / 2}`, "0"]),
    svg("svg", box, ...rules, ...marks),
    axis("times", [from, "now"]),
  );
}

/**
 * Lines over the last `spanMs`. A null breaks a line, so a time without a reading is not drawn as one.
 * @param {string} label
 * @param {{ tone: string, points: [number, number | null][] }[]} series Each point is an age in ms, and MiB.
 * @param {number} spanMs
 */
export function lineChart(label, series, spanMs) {
  const top = roundUp(Math.max(...series.flatMap(({ points }) => points.map(([, value]) => value ?? 0))));
  const lines = series.map(({ tone, points }) => {
    const steps = points.map(([age, value], at) => {
      if (value === null) return "";
      const place = `${(WIDTH * (1 - age / spanMs)).toFixed(1)} ${(HEIGHT * (1 - value / top)).toFixed(1)}`;
      return (points[at - 1]?.[1] ?? null) === null ? `M${place}h0` : `L${place}`;
    });
    return svg("path", { class: "line", "data-tone": tone, d: steps.join("") });
  });
  return chart({ label, top, unit: "MiB", from: `${spanMs / 60_000} min ago` }, lines);
}

/**
 * A bar for each frame, with the newest at the right.
 * @param {string} label
 * @param {{ duration_ms: number, missed_deadline: boolean, slowest_stage: string }[]} frames
 * @param {number} slots
 */
export function frameChart(label, frames, slots) {
  const top = roundUp(Math.max(20, ...frames.map((frame) => frame.duration_ms)));
  const bars = frames.slice(-slots).map((frame, at, shown) => {
    const height = (HEIGHT * frame.duration_ms) / top;
    const place = { x: (WIDTH * (slots - shown.length + at)) / slots, y: HEIGHT - height, width: WIDTH / slots - 1, height };
    const title = svg("title", {}, `${frame.duration_ms} ms, mostly ${frame.slowest_stage}`);
    return svg("rect", { ...place, "data-tone": frame.missed_deadline ? "bad" : "accent" }, title);
  });
  return chart({ label, top, unit: "ms", from: `${slots} frames ago` }, bars);
}
