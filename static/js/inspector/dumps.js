import { installDropped } from "../device/installing.js";
import { fetchJson, Refusal } from "../shared/requests.js";
import { savedView } from "./still.js";

// The server's limit on a request. A larger file is not worth sending.
const LARGEST_MIB = 8;

/** @param {File} file */
export async function viewOfDump(file) {
  /** @param {string} message @param {string} remediation */
  const refuse = (message, remediation) => {
    throw new Refusal({ code: "ERR_INVALID_DUMP", message, remediation });
  };
  if (file.size > LARGEST_MIB * 2 ** 20) {
    refuse(`The file is over ${LARGEST_MIB} MiB.`, "If it is a dump, read it with `agentweb ui parse FILE`.");
  }
  // Read once, so that the answers stay true to the tree even if the file is saved again.
  const bytes = await file
    .arrayBuffer()
    .catch(() => refuse("It cannot be read.", "Drop one file, not a folder."));
  return savedView("dump", (query) => fetchJson(`/inspect/ask?${query}`, bytes));
}

/**
 * Takes a file that is dropped anywhere on the page. An APK that is dropped on a live device is installed.
 * @param {(file: File) => void} onFile
 */
export function acceptDrops(onFile) {
  const { body } = document;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    body.dataset.dragging = "";
  });
  addEventListener("dragleave", () => delete body.dataset.dragging);
  addEventListener("drop", (event) => {
    delete body.dataset.dragging;
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    if (!installDropped(event)) onFile(file);
  });
}
