import { byId, html } from "../shared/dom.js";
import { frameChart, lineChart } from "./charts.js";
import { ask, emptiness, pollWhileSeen, redraw } from "./page.js";

const EVERY_MS = 2000;
const SPAN_MS = 120_000;
const FRAMES = 120;
const SERIES = [
  { field: "total_pss_kb", name: "Total", tone: "accent" },
  { field: "java_heap_kb", name: "Java heap", tone: "good" },
  { field: "native_private_kb", name: "Native heap", tone: "warn" },
];

/** Live charts of the chosen app's memory and frames. */
export class Vitals {
  /** @type {string | null} */
  #app = null;
  /** A null summary is a gap. @type {{ at: number, summary: Record<string, number | null> | null }[]} */
  #samples = [];

  constructor() {
    const pollNow = pollWhileSeen(byId("vitals"), EVERY_MS, () => this.#read());
    byId("main").addEventListener("app-chosen", (event) => {
      this.#app = /** @type {CustomEvent} */ (event).detail;
      this.#samples = [];
      byId("vitals-app").textContent = this.#app;
      redraw(byId("charts"), emptiness("div", this.#app ? "Reading…" : "No app is chosen"));
      pollNow();
    });
  }

  async #read() {
    const app = this.#app;
    if (!app) return;
    const [memory, frames] = await Promise.all([
      // Asking the app itself would make it collect its garbage each time.
      ask("/reliability/meminfo", { package: app, local: true }),
      ask("/reliability/gfxinfo", { package: app, framestats: true }),
    ]);
    if (app !== this.#app) return;
    const now = Date.now();
    const last = this.#samples.at(-1);
    if (last && now - last.at > 5 * EVERY_MS) this.#samples.push({ at: now, summary: null });
    this.#samples = [...this.#samples.filter(({ at }) => now - at < SPAN_MS), { at: now, summary: memory.summary ?? null }];
    if (memory.code === "ERR_PROCESS_NOT_FOUND") {
      return redraw(byId("charts"), emptiness("div", "The app is not running", "Launch it to see its memory and frames."));
    }
    redraw(byId("charts"), this.#memory(memory, now), describeFrames(frames));
  }

  /** @param {any} reply @param {number} now */
  #memory(reply, now) {
    if (reply instanceof Error) return figure("Memory", [], emptiness("div", reply.message));
    /** @param {number | null | undefined} kibibytes */
    const inMiB = (kibibytes) => (typeof kibibytes === "number" ? kibibytes / 1024 : null);
    const series = SERIES.map(({ field, tone }) => ({
      tone,
      points: this.#samples.map(({ at, summary }) => /** @type {[number, number | null]} */ ([now - at, inMiB(summary?.[field])])),
    }));
    const keys = SERIES.map(({ field, name, tone }) => {
      const value = inMiB(reply.summary[field]);
      return key(name, value === null ? "unavailable" : `${value.toFixed(1)} MiB`, tone);
    });
    return figure("Memory", keys, lineChart("Memory over the last two minutes", series, SPAN_MS));
  }
}

/** @param {any} reply */
function describeFrames(reply) {
  if (reply instanceof Error) return figure("Frames", [], emptiness("div", reply.message));
  const { total_frames: total, janky_ratio: ratio, percentiles } = reply.summary;
  const keys = [
    key("Drawn", total.toLocaleString("en"), "accent"),
    key("Janky", ratio === null ? "unavailable" : `${(100 * ratio).toFixed(1)}%`, "bad"),
    key("90th percentile", percentiles ? `${percentiles.p90_ms} ms` : "unavailable"),
  ];
  const frames = reply.framestats?.frames;
  return figure("Frames", keys, frames ? frameChart("The time of each recent frame", frames, FRAMES) : emptiness("div", "No recent frames"));
}

/** @param {string} name @param {string} value @param {string} [tone] */
function key(name, value, tone) {
  return html("div", { "data-tone": tone }, html("dt", {}, name), html("dd", {}, value));
}

/** @param {string} title @param {HTMLElement[]} keys @param {HTMLElement} body */
function figure(title, keys, body) {
  return html("figure", { "aria-label": title }, html("h3", {}, title), keys.length > 0 && html("dl", { class: "legend" }, ...keys), body);
}
