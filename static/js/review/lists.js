// The inbox and the list of traces. The server draws them, and says when to fetch them again.
import { byId, closest } from "../shared/dom.js";
import { morph } from "../shared/morph.js";
import { asRefusal, runCommand } from "../shared/requests.js";
import { LiveSocket } from "../shared/socket.js";
import { toast, toastProblem } from "../shared/toasts.js";
import { acceptDrops } from "../inspector/dumps.js";
import { upload } from "../uploads.js";

const TYPING_PAUSE_MS = 150;
// Times such as "2 minutes ago" grow old.
const REDRAW_EVERY_MS = 60_000;
let redraws = 0;
let typing = 0;

async function redraw() {
  const turn = ++redraws;
  const text = await fetch(location.href).then(
    (response) => response.text(),
    () => "",
  );
  const wanted = new DOMParser().parseFromString(text, "text/html").querySelector("main.overview");
  if (wanted && turn === redraws) morph(byId("main"), wanted);
}

function applyFilters() {
  const chosen = [...new FormData(/** @type {HTMLFormElement} */ (byId("filters")))];
  const query = new URLSearchParams(
    chosen.flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
  );
  history.replaceState(null, "", `?${query}`);
  redraw();
}

/** @param {File} file */
async function importArchive(file) {
  toast("warn", "Importing…", file.name);
  const path = await upload(file).catch((error) => toastProblem(asRefusal(error)));
  const imported = path && (await runCommand("/trace/import", { path }));
  if (imported) location.assign(`/traces/${imported.trace_id}/`);
}

addEventListener("input", (event) => {
  if (!closest(event, "#filters")) return;
  clearTimeout(typing);
  typing = setTimeout(applyFilters, TYPING_PAUSE_MS);
});
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.files?.length) return;
  importArchive(target.files[0]);
  target.value = "";
});
acceptDrops(importArchive);
new LiveSocket("/ws/review/", { onUpdate: redraw });
setInterval(() => document.hidden || redraw(), REDRAW_EVERY_MS);
