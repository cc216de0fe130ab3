// What the cards of a device's page share.
import { byId, fill, html, notice } from "../shared/dom.js";
import { asRefusal, fetchJson, runCommand } from "../shared/requests.js";

/** @import { Child } from "../shared/dom.js" */

export const serial = byId("main").dataset.serial ?? "";

/** A command that only reads. It gives its reply, or a Refusal. @param {string} route @param {object} [fields] */
export function ask(route, fields) {
  return fetchJson(`/api/v1${route}`, JSON.stringify({ serial, ...fields })).catch(asRefusal);
}

/** A command whose refusal is shown, and gives null. @param {string} route @param {object} [fields] */
export function act(route, fields) {
  return runCommand(route, { serial, ...fields });
}

/** @param {string} tag @param {string} title @param {string} [nextStep] */
export function emptiness(tag, title, nextStep) {
  return html(tag, { class: "notice" }, ...notice(title, nextStep));
}

/**
 * Leaves an unchanged part alone, and keeps the keyboard on the control of the same `data-key`.
 * @param {HTMLElement} container
 * @param {Child[]} children
 */
export function redraw(container, ...children) {
  const drawn = html("div", {}, ...children).cloneNode(true);
  if (drawn.isEqualNode(lastDrawn.get(container) ?? null)) return;
  lastDrawn.set(container, drawn);
  const focused = container.querySelector(":focus")?.getAttribute("data-key");
  fill(container, ...children);
  const again = focused && container.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (again instanceof HTMLElement) again.focus();
}

/** @type {WeakMap<HTMLElement, Node>} */
const lastDrawn = new WeakMap();

/**
 * Runs `poll` again and again, one at a time, but only while a card is on screen in a tab that shows.
 * @param {HTMLElement} card
 * @param {number} everyMs
 * @param {() => Promise<unknown>} poll
 * @returns {() => void} Brings the next run forward.
 */
export function pollWhileSeen(card, everyMs, poll) {
  let isOnScreen = false;
  let isBusy = false;
  let timer = 0;
  const run = async () => {
    clearTimeout(timer);
    if (isBusy || !isOnScreen || document.hidden) return;
    isBusy = true;
    try {
      await poll();
    } finally {
      isBusy = false;
      timer = setTimeout(run, everyMs);
    }
  };
  new IntersectionObserver((changes) => {
    isOnScreen = changes[changes.length - 1].isIntersecting;
    run();
  }).observe(card);
  document.addEventListener("visibilitychange", run);
  return run;
}
