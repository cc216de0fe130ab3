import { byId, html } from "../shared/dom.js";
import { ask, emptiness, pollWhileSeen } from "./page.js";

const EVERY_MS = 10_000;
/** @type {Record<string, string>} */
const KINDS = { java: "Crash", native: "Native crash", anr: "ANR" };

/** Keeps the list of the device's latest crashes and ANRs current. */
export function watchCrashes() {
  const list = byId("crash-list");
  /** A row is made once, so that one that is being read stays open. @type {Map<string, HTMLElement>} */
  let rows = new Map();
  pollWhileSeen(byId("crashes"), EVERY_MS, async () => {
    const reply = await ask("/reliability/crashes", { limit: 8 });
    if (reply instanceof Error) return list.replaceChildren(emptiness("li", reply.message));
    /** @type {any[]} */
    const reports = reply.reports;
    rows = new Map(reports.map((report) => [JSON.stringify(report), rows.get(JSON.stringify(report)) ?? row(report)]));
    const wanted = rows.size ? [...rows.values()] : [emptiness("li", "No crashes or ANRs are recorded")];
    const isSame = wanted.length === list.children.length && wanted.every((each, at) => each === list.children[at]);
    if (!isSame) list.replaceChildren(...wanted);
  });
}

/** @param {any} report */
function row(report) {
  /** @param {string} heading @param {string[]} stack */
  const block = (heading, stack) => [heading, ...stack.map((frame) => `    ${frame}`)];
  const lines = [
    ...block([report.summary, report.abort_message, report.probable_cause].filter(Boolean).join("\n"), report.stack),
    ...report.causes.flatMap((/** @type {any} */ cause) => block(`Caused by: ${cause.exception}`, cause.stack)),
    ...report.blocking_chain
      .slice(1)
      .flatMap((/** @type {any} */ thread) => block(`Lock held by "${thread.name}" (${thread.state})`, thread.stack)),
  ];
  const summary = html(
    "summary",
    {},
    html("span", { class: "badge", "data-tone": report.kind === "anr" ? "warn" : "bad" }, KINDS[report.kind]),
    html("strong", { class: "clip" }, report.process ?? "Unknown process"),
    html("span", { class: "muted clip" }, report.abort_message ?? report.summary),
    html("span", { class: "faint", title: "By the device's clock" }, report.time?.slice(5, 19)),
  );
  return html("li", {}, html("details", {}, summary, html("pre", { class: "mono", tabindex: 0 }, lines.join("\n"))));
}
