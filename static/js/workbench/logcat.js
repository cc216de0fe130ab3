import { byId, fieldById, fill, followEnd, html, notice, prose, say } from "../shared/dom.js";

/** @import { LogLine, LogNews } from "../shared/types.js" */

const LEVELS = "VDIWEFA";
const LINES_KEPT = 5000;
const LINES_SHOWN = 1000;

/** The device's log. Filters apply here, so changing one also applies to what has already come. */
export class Logcat {
  /** @type {LogLine[]} */
  #lines = [];
  #apps = new Set([""]);
  #list = byId("log");
  #catchUp = followEnd(this.#list);
  #hasStarted = false;

  constructor() {
    for (const id of ["log-search", "log-app", "log-level"])
      byId(id).addEventListener("input", () => this.#redraw());
    byId("logcat").addEventListener("shown", () => this.#redraw());
    byId("log-clear").addEventListener("click", () => {
      this.#lines = [];
      this.#redraw();
    });
  }

  /** @param {LogNews} news */
  add(news) {
    if ("fault" in news) {
      const { message, remediation } = news.fault;
      return say(
        byId("log-fault"),
        html("span", {}, `The log has stopped. ${message} `, ...prose(remediation)),
      );
    }
    say(byId("log-fault"));
    this.#hasStarted = true;
    const gap = {
      time: "",
      level: "A",
      tag: "agentweb",
      app: "",
      message: `${news.skipped} lines came too fast, and are not shown.`,
    };
    const lines = news.skipped ? [gap, ...news.lines] : news.lines;
    this.#lines = [...(news.afresh ? [] : this.#lines), ...lines].slice(-LINES_KEPT);
    for (const { app } of lines) this.offerApp(app);
    if (byId("logcat").hidden) return;
    if (news.afresh) return this.#redraw();
    this.#list.append(...this.#rowsFor(lines));
    while (this.#list.childElementCount > LINES_SHOWN) this.#list.firstElementChild?.remove();
    this.#explainIfEmpty();
    this.#catchUp();
  }

  /** @param {string} app */
  offerApp(app) {
    if (this.#apps.has(app)) return;
    this.#apps.add(app);
    const choice = byId("log-app");
    const later = [...choice.querySelectorAll("option")].find(({ value }) => value > app);
    choice.insertBefore(html("option", { value: app }, app), later ?? null);
  }

  #redraw() {
    fill(this.#list, ...this.#rowsFor(this.#lines));
    this.#explainIfEmpty();
    this.#list.scrollTop = this.#list.scrollHeight;
  }

  #explainIfEmpty() {
    this.#list.hidden = !this.#list.hasChildNodes();
    let why = notice("Waiting for the log…");
    if (this.#lines.length) why = notice("No line passes the filters", "Choose a lower level, or all apps.");
    else if (this.#hasStarted)
      why = notice("No lines yet", "New ones appear here as the device writes them.");
    say(byId("log-notice"), ...(this.#list.hidden ? why : []));
  }

  /** @param {LogLine[]} lines */
  #rowsFor(lines) {
    const lowest = LEVELS.indexOf(fieldById("log-level").value);
    const app = fieldById("log-app").value;
    const sought = fieldById("log-search").value.toLowerCase();
    /** The system reports an app's starts and ANRs under its own process. @param {LogLine} line */
    const passes = (line) =>
      LEVELS.indexOf(line.level) >= lowest &&
      (line.app === app || line.message.includes(app)) &&
      `${line.tag} ${line.message}`.toLowerCase().includes(sought);
    // A line without a time is our own note of a gap, which no filter may hide.
    return lines
      .filter((line) => !line.time || passes(line))
      .slice(-LINES_SHOWN)
      .map(row);
  }
}

/** @param {LogLine} line */
function row({ time, level, tag, app, message }) {
  const tone = level === "W" || !time ? "warn" : "EFA".includes(level) ? "bad" : "";
  return html(
    "div",
    { class: "line", "data-tone": tone },
    html("span", { class: "when" }, time.split(" ").at(-1)?.slice(0, 12)),
    html("span", { class: "level" }, time && level),
    html("span", { class: "source clip", title: `${tag} ${app}` }, tag),
    html("span", { class: "message" }, message),
  );
}
