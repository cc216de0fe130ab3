// The device wall and the list of sessions. The server draws them, and says when to fetch them again.
import { closest, fill, minuteOf } from "./shared/dom.js";
import { openMirror, reportState } from "./shared/phone-screen.js";
import { redrawPage } from "./shared/redrawing.js";
import { once, runCommand } from "./shared/requests.js";
import { LiveSocket } from "./shared/socket.js";

const THUMBNAILS_EVERY_MS = 2500;
// Times such as "2 minutes ago" grow old, and a takeover can lapse unannounced.
const REDRAW_EVERY_MS = 20_000;

/** @type {{ container: HTMLElement, session: string, mirror: ReturnType<typeof openMirror> } | null} */
let embedded = null;

async function redraw() {
  if (!(await redrawPage())) return;
  showLocalTimes();
  embedMirror();
  loadThumbnails("img[data-thumbnail]:not([src])");
}

/** The server writes UTC, and a device's own page has the reader's time. */
function showLocalTimes() {
  for (const time of document.querySelectorAll("time"))
    if ("local" in time.dataset) fill(time, minuteOf(time.dateTime));
}

/** A person's input goes into the open session's history, so the mirror is opened anew with each session. */
function embedMirror() {
  const container = document.getElementById("mirror");
  const session = container?.closest("[data-session]")?.getAttribute("data-session") ?? "";
  if (container !== embedded?.container || session !== embedded.session) replaceMirror(container, session);
  if (embedded) embedded.mirror.mode = container?.closest("[data-no-input]") ? "inspect" : "control";
}

/** @param {HTMLElement | null} container @param {string} session */
function replaceMirror(container, session) {
  embedded?.mirror.close();
  embedded = container && { container, session, mirror: openMirror(container, session || null) };
  if (embedded) reportState(embedded.mirror);
}

/** @param {string} selector */
function loadThumbnails(selector) {
  for (const image of document.querySelectorAll(selector)) {
    if (!(image instanceof HTMLImageElement) || !image.complete) continue;
    // An old picture must not pass for the present one.
    image.onerror = () => (image.hidden = true);
    image.onload = () => (image.hidden = false);
    image.src = `${image.dataset.thumbnail}?at=${Date.now()}`;
  }
}

addEventListener("click", (event) => {
  const button = closest(event, "[data-start-session]");
  if (!button) return;
  once(button, async () => {
    const started = await runCommand("/sessions/start", { device_serial: button.dataset.startSession });
    if (started) location.assign(`/sessions/${started.session_id}/`);
  });
});

addEventListener("click", (event) => {
  const button = closest(event, "[data-release]");
  if (button && confirm(button.dataset.question))
    once(button, () => runCommand("/devices/release", { serial: button.dataset.release }));
});

showLocalTimes();
embedMirror();
new LiveSocket("/ws/overview/", { onUpdate: redraw });
setInterval(() => document.hidden || redraw(), REDRAW_EVERY_MS);
setInterval(() => document.hidden || loadThumbnails("img[data-thumbnail]"), THUMBNAILS_EVERY_MS);
