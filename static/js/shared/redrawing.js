// Keeps a page that the server draws up to date.
import { byId } from "./dom.js";
import { morph } from "./morph.js";
import { LiveSocket } from "./socket.js";

// Times such as "2 minutes ago" grow old.
const EVERY_MS = 60_000;
let latest = 0;

export async function redraw() {
  const turn = ++latest;
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const wanted = page.getElementById("main");
  if (wanted && turn === latest) morph(byId("main"), wanted);
}

/** @param {string} socketPath Where word of a change comes from. */
export function keepDrawn(socketPath) {
  new LiveSocket(socketPath, { onUpdate: redraw });
  setInterval(() => document.hidden || redraw(), EVERY_MS);
}
