import { byId } from "./dom.js";
import { morph } from "./morph.js";
import { LiveSocket, noteAnswer } from "./socket.js";

// Times such as "2 minutes ago" grow old.
const REDRAW_EVERY_MS = 30_000;
let redraws = 0;

/** This page's content as the server would draw it now, or null. @param {string} selector */
export async function fetchMain(selector) {
  const response = await fetch(location.href).catch(() => null);
  // What the page shows is gone, or no longer this person's to see. The server's own page says which.
  if (response && response.status >= 400 && response.status < 500) location.reload();
  const text = await response?.text().catch(() => "");
  return new DOMParser().parseFromString(text ?? "", "text/html").querySelector(selector);
}

/**
 * Fetches this page again, and makes its content like that.
 * @returns {Promise<boolean>} False if it could not be fetched, or a later redraw has overtaken it.
 */
export async function redrawPage() {
  const turn = ++redraws;
  const wanted = await fetchMain("main.overview");
  if (turn !== redraws) return false;
  noteAnswer(redrawPage, Boolean(wanted));
  if (!wanted) return false;
  wanted.querySelector("details")?.toggleAttribute("open", !!document.querySelector("details[open]"));
  morph(byId("main"), wanted);
  return true;
}

/** Redraws the page for another query. Until then, what it shows is dimmed. @param {URLSearchParams} query */
export function redrawFor(query) {
  history.replaceState(null, "", `?${query}`);
  // The server's page does not have this attribute, so the redraw takes it away.
  byId("main").ariaBusy = "true";
  redrawPage();
}

/** Redraws the page whenever this websocket says that something has changed. @param {string} socketPath */
export function keepDrawn(socketPath) {
  new LiveSocket(socketPath, { onUpdate: async () => void (await redrawPage()) });
  setInterval(() => document.hidden || redrawPage(), REDRAW_EVERY_MS);
}
