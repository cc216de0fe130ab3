// Sends files to a device, with their progress in a toast.
import { byId, closest, html, icon } from "../shared/dom.js";
import { asRefusal, runCommand } from "../shared/requests.js";
import { toast, toastProblem } from "../shared/toasts.js";
import { upload } from "../uploads.js";

const APP_FILE = /\.(apk|apks|xapk|aab)$/i;

/**
 * @param {File[]} files
 * @param {string} doing
 * @param {(handles: string[]) => Promise<any>} use It runs once all have reached the server.
 * @returns {Promise<any>} What `use` gives, or null after a refusal has been shown.
 */
export async function withUploads(files, doing, use) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  const title = `${doing} ${files.length > 1 ? `${files.length} files` : files[0].name}…`;
  const bar = html("progress", { max: total || 1, value: 0, "aria-label": title });
  const text = html("div", { class: "grow" }, html("strong", {}, title), bar);
  const shown = html("div", { class: "toast", "data-tone": "accent" }, icon("upload"), text);
  Object.assign(bar.style, { width: "100%", accentColor: "var(--accent-solid)" });
  byId("toasts").replaceChildren(shown);
  try {
    const handles = [];
    let sent = 0;
    for (const file of files) {
      handles.push(await upload(file, (bytes) => bar.setAttribute("value", String(sent + bytes))));
      sent += file.size;
    }
    // The device does not say how far it has got.
    bar.removeAttribute("value");
    return await use(handles);
  } catch (error) {
    toastProblem(asRefusal(error));
    return null;
  } finally {
    shown.remove();
  }
}

/** The window then gets the event `app-installed`. @param {File[]} files @param {string} serial */
export async function install(files, serial) {
  const app = await withUploads(files, "Installing", (handles) =>
    runCommand("/app/install", { serial, apk_path: handles }),
  );
  if (!app) return;
  toast("good", "Installed", `${app.package} ${app.version_name ?? app.version_code}`);
  dispatchEvent(new CustomEvent("app-installed", { detail: app.package }));
}

/** @param {DragEvent} event @returns {boolean} Whether it was an app, dropped on a live device. */
export function installDropped(event) {
  const files = [...(event.dataTransfer?.files ?? [])];
  const serial =
    closest(event, "[data-serial]")?.dataset.serial ?? document.querySelector("[data-live] .serial")?.textContent;
  if (!serial || !files.every((file) => APP_FILE.test(file.name))) return false;
  install(files, serial);
  return true;
}
