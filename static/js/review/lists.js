// The inbox and the list of traces. The server draws them, and says when to fetch them again.
import { byId, closest } from "../shared/dom.js";
import { keepDrawn, redrawFor } from "../shared/redrawing.js";
import { asRefusal, canOperate, runCommand } from "../shared/requests.js";
import { toast, toastProblem } from "../shared/toasts.js";
import { acceptDrops } from "../inspector/dumps.js";
import { upload } from "../uploads.js";

const TYPING_PAUSE_MS = 150;
let typing = 0;

function applyFilters() {
  const chosen = [...new FormData(/** @type {HTMLFormElement} */ (byId("filters")))];
  redrawFor(new URLSearchParams(chosen.flatMap(([name, value]) => (value ? [[name, String(value)]] : []))));
}

/** @param {File} file */
async function importArchive(file) {
  toast("warn", "Importing…", file.name);
  const path = await upload(file).catch((error) => toastProblem(asRefusal(error)));
  const imported = path && (await runCommand("/trace/import", { path }));
  if (imported) location.assign(new URL(imported.url).pathname);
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
if (canOperate) acceptDrops(importArchive);
keepDrawn("/ws/review/");
