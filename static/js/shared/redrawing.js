import { byId } from "./dom.js";
import { morph } from "./morph.js";
import { LiveSocket } from "./socket.js";

// Times such as "2 minutes ago" grow old.
const REDRAW_EVERY_MS = 30_000;
let redraws = 0;

/** This page's content as the server would draw it now, or null. @param {string} selector */
export async function fetchMain(selector) {
  const text = await fetch(location.href)
    .then((response) => response.text())
    .catch(() => "");
  return new DOMParser().parseFromString(text, "text/html").querySelector(selector);
}

/**
 * Fetches this page again, and makes its content like that.
 * @returns {Promise<boolean>} False if it could not be fetched, or a later redraw has overtaken it.
 */
export async function redrawPage() {
  const turn = ++redraws;
  const wanted = await fetchMain("main.overview");
  if (!wanted || turn !== redraws) return false;
  wanted.querySelector("details")?.toggleAttribute("open", !!document.querySelector("details[open]"));
  morph(byId("main"), wanted);
  return true;
}

/** Redraws the page whenever this websocket says that something has changed. @param {string} socketPath */
export function keepDrawn(socketPath) {
  new LiveSocket(socketPath, { onUpdate: async () => void (await redrawPage()) });
  setInterval(() => document.hidden || redrawPage(), REDRAW_EVERY_MS);
}
