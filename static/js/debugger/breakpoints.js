import { byId, closest, fieldById, fill, html, icon } from "../shared/dom.js";
import { once } from "../shared/requests.js";

/** @import { Breakpoint, Run } from "./types.js" */

export class Breakpoints {
  /** @type {Breakpoint[]} */
  #all = [];
  #shape = "";
  #list = byId("debug-breakpoints");

  /** @param {Run} run */
  constructor(run) {
    /** @param {Breakpoint} each */
    const remove = ({ line, breakpoint_id }) =>
      run(line ? "breakpoint/remove" : "exception_breakpoint/remove", { breakpoint_id });
    const form = /** @type {HTMLFormElement} */ (byId("debug-add"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const fields = {
        class_pattern: fieldById("debug-place").value,
        condition: fieldById("debug-condition").value.trim() || null,
        log_message: fieldById("debug-message").value || null,
      };
      once(form, async () => (await run("breakpoint/set", fields)) && form.reset());
    });
    this.#list.addEventListener("click", (event) => {
      const button = closest(event, "button");
      const chosen = this.#all.find((each) => String(each.breakpoint_id) === button?.dataset.id);
      if (button && chosen) once(button, () => remove(chosen));
    });
    const onCrash = byId("debug-on-crash");
    onCrash.addEventListener("click", () => {
      const set = this.#all.find(isOnCrash);
      once(onCrash, () => (set ? remove(set) : run("exception_breakpoint/set", { caught: false })));
    });
  }

  /** @param {Breakpoint[]} all @param {boolean} canChange */
  show(all, canChange) {
    this.#all = all;
    byId("debug-add").hidden = byId("debug-on-crash").hidden = !canChange;
    byId("debug-on-crash").ariaPressed = String(all.some(isOnCrash));
    // Counts change many times a second. Rows that were rebuilt each time could not be clicked.
    const shape = JSON.stringify([canChange, all.map((each) => ({ ...each, hit_count: 0 }))]);
    if (shape !== this.#shape) fill(this.#list, ...all.map((each) => row(each, canChange)));
    this.#shape = shape;
    for (const [at, { hit_count: hits }] of all.entries()) {
      const count = this.#list.children[at].querySelector(".hits");
      if (count) fill(count, hits > 0 && `${hits.toLocaleString("en")} ${hits === 1 ? "hit" : "hits"}`);
    }
  }
}

/** @param {Breakpoint} each */
function isOnCrash(each) {
  return each.class_pattern === "*" && !each.line && !each.caught;
}

/** @param {Breakpoint} each @param {boolean} canChange */
function row(each, canChange) {
  const { breakpoint_id: id, class_pattern: pattern, line, status, condition_error: fault } = each;
  const fates = [each.caught && "caught", each.uncaught && "uncaught"].filter(Boolean).join(" or ");
  const title = line ? `${pattern}:${line}` : `${pattern === "*" ? "Any exception" : pattern}, ${fates}`;
  const details = [
    each.condition && `if ${each.condition}`,
    each.log_message && `logs ${each.log_message}`,
    each.note ?? (status === "pending" && "Waits for its class to load."),
  ].filter(Boolean);
  const remove = { class: "button quiet square", "data-id": id, "aria-label": `Remove ${title}` };
  return html(
    "li",
    { "data-tone": status === "invalid" || fault ? "warn" : each.log_message ? "accent" : "bad" },
    html("span", { class: "mark", "data-status": status }),
    html(
      "div",
      { class: "grow", title: [each.location, ...details].filter(Boolean).join("\n") },
      html("p", { class: "mono clip" }, html("span", { class: "faint" }, `${id} `), title),
      details.length > 0 && html("p", { class: "muted clip" }, details.join(" · ")),
      fault && html("p", { class: "note", "data-tone": "warn" }, `The condition failed: ${fault}`),
    ),
    html("span", { class: "hits faint" }),
    canChange && html("button", remove, icon("close")),
  );
}
