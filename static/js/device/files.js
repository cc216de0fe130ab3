import { byId, closest, download, html, icon, onPicked } from "../shared/dom.js";
import { once } from "../shared/requests.js";
import { toast } from "../shared/toasts.js";
import { withUploads } from "./installing.js";
import { act, ask, emptiness, redraw } from "./page.js";

/** @typedef {{ path: string, name: string, kind: string, size_bytes: number, mtime_epoch: number }} Entry */

const SHARED_STORAGE = "/sdcard";
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** One folder of the device, or of an app's private data. */
export class Files {
  #path = SHARED_STORAGE;
  /** @type {string | undefined} */
  #app;
  #listings = 0;

  constructor() {
    byId("files").addEventListener("click", (event) => {
      const button = closest(event, "button");
      const { folder, download: path } = button?.dataset ?? {};
      if (folder) this.open(folder, this.#app);
      else if (button && path) once(button, () => this.#download(path));
    });
    byId("shared-storage").addEventListener("click", () => this.open(SHARED_STORAGE));
    onPicked("push", (files) => this.#push(files));
  }

  /** @param {string} path @param {string} [app] With one, "." is its data folder. */
  async open(path, app) {
    const hadFocus = byId("files").contains(document.activeElement);
    [this.#path, this.#app] = [path === "." ? `/data/data/${app}` : path, app];
    await this.refresh();
    if (hadFocus || path === ".") /** @type {HTMLElement} */ (byId("crumbs").lastElementChild).focus();
  }

  async refresh() {
    const turn = ++this.#listings;
    const reply = await ask("/files/list", { path: this.#path, package: this.#app });
    if (turn !== this.#listings) return;
    byId("shared-storage").hidden = this.#path.startsWith(SHARED_STORAGE);
    redraw(byId("crumbs"), ...this.#crumbs());
    /** @type {Entry[]} */
    const entries = reply.results ?? [];
    entries.sort((a, b) => Number(b.kind === "dir") - Number(a.kind === "dir") || a.name.localeCompare(b.name));
    const remark = reply instanceof Error ? reply.message : (reply.warning ?? (!entries.length && "This folder is empty"));
    redraw(byId("file-list"), ...entries.map(row), remark && emptiness("li", remark, reply.remediation));
  }

  #crumbs() {
    const names = this.#path.split("/").filter(Boolean);
    const steps = names.map((name, at) => [name, `/${names.slice(0, at + 1).join("/")}`]);
    // Nothing above its own folder is open to an app.
    const shown = this.#app ? steps.slice(2) : [["device", "/"], ...steps];
    return shown.flatMap(([name, path], at) => [
      at > 0 && "/",
      html("button", { type: "button", class: "button quiet small", "data-folder": path, "data-key": path }, name),
    ]);
  }

  /** @param {string} path */
  async #download(path) {
    const pulled = await act(this.#app ? "/files/app_pull" : "/files/pull", { remote_path: path, package: this.#app });
    if (!pulled) return;
    download(pulled.file, pulled.file_name + (pulled.is_folder ? ".tar" : ""));
    if (pulled.warning) toast("warn", pulled.warning);
  }

  /** @param {File[]} files */
  async #push(files) {
    const route = this.#app ? "/files/app_push" : "/files/push";
    const place = { remote_path: `${this.#path}/`, package: this.#app };
    if (!(await mayReplace(files, this.#path, this.#app))) return;
    const allArrived = await withUploads(files, "Copying", async (handles) => {
      for (const handle of handles) if (!(await act(route, { ...place, local_path: handle }))) return false;
      return true;
    });
    if (allArrived) toast("good", "Copied to the device", place.remote_path);
    await this.refresh();
  }
}

/**
 * Asks first if a file would be overwritten. The folder is read anew, since the list on the page may be old.
 * @param {File[]} files
 * @param {string} path
 * @param {string} [app]
 */
async function mayReplace(files, path, app) {
  const listed = await act("/files/list", { path, package: app });
  if (!listed) return false;
  const present = new Set(listed.results.map((/** @type {Entry} */ entry) => entry.name.toLowerCase()));
  // Shared storage ignores case.
  const taken = files.map(({ name }) => name).filter((name) => present.has(name.toLowerCase()));
  if (taken.length) return confirm(`Replace ${taken.join(", ")} in ${path}? That cannot be undone.`);
  return !listed.warning || confirm(`Not all of ${path} could be listed. Replace any file of the same name?`);
}

/** @param {Entry} entry */
function row({ path, name, kind, size_bytes: bytes, mtime_epoch: seconds }) {
  const opens = kind === "dir" || kind === "link";
  const facts = `${kind === "file" ? `${size(bytes)} · ` : ""}${WHEN.format(seconds * 1000)}`;
  const parts = [icon(opens ? "folder" : "page"), html("span", { class: "clip grow" }, name), html("span", { class: "faint" }, facts)];
  const saving = { type: "button", class: "button quiet square", "aria-label": `Download ${name}`, title: "Download" };
  return html(
    "li",
    {},
    opens
      ? html("button", { type: "button", class: "entry", "data-folder": path, "data-key": path }, ...parts)
      : html("span", { class: "entry" }, ...parts),
    html("button", { ...saving, "data-download": path, "data-key": `download ${path}` }, icon("download")),
  );
}

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power && 1)} ${["B", "kB", "MB", "GB"][power]}`;
}
