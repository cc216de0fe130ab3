import { byId, fill, followEnd, html } from "../shared/dom.js";

/** @import { LogHit } from "./types.js" */

const HITS_SHOWN = 200;

export class LogHits {
  #list = byId("debug-log");
  #catchUp = followEnd(this.#list);

  /** @param {LogHit[]} hits @param {number} total @param {boolean} afresh */
  add(hits, total, afresh) {
    if (afresh) fill(this.#list);
    this.#list.append(...hits.map(row));
    while (this.#list.childElementCount > HITS_SHOWN) this.#list.firstElementChild?.remove();
    this.#list.hidden = !total;
    byId("debug-log-notice").hidden = total > 0;
    const shown = this.#list.childElementCount;
    fill(byId("debug-log-count"), total > shown && `The last ${shown} of ${total.toLocaleString("en")}`);
    this.#catchUp();
  }
}

/** @param {LogHit} hit */
function row({ timestamp_ms: at, breakpoint_id: id, thread, message }) {
  return html(
    "div",
    { class: "line", title: `Thread ${thread}` },
    html("span", { class: "when" }, new Date(at).toLocaleTimeString("en-GB")),
    html("span", { class: "source" }, String(id)),
    html("span", { class: "message" }, message),
  );
}
