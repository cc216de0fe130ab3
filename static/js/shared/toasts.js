import { byId, html, icon, prose } from "./dom.js";

/** @import { Problem } from "./types.js" */

const GOOD_NEWS_MS = 2500;
const BAD_NEWS_MS = 10_000;

/**
 * Only the latest is shown.
 * @param {"good" | "warn" | "bad"} tone
 * @param {string} title
 * @param {string} [detail]
 */
export function toast(tone, title, detail = "") {
  const isGood = tone === "good";
  const message = html(
    "div",
    { class: "toast", "data-tone": tone },
    icon(isGood ? "done" : "warning"),
    html(
      "div",
      { class: "grow" },
      html("strong", {}, title),
      detail &&
        (isGood
          ? html("p", { class: "muted mono clip" }, detail)
          : html("p", { class: "muted" }, ...prose(detail))),
    ),
  );
  byId("toasts").replaceChildren(message);
  setTimeout(() => message.remove(), isGood ? GOOD_NEWS_MS : BAD_NEWS_MS);
}

/** @param {Pick<Problem, "message" | "remediation">} problem */
export function toastProblem(problem) {
  toast("bad", problem.message, problem.remediation);
}
