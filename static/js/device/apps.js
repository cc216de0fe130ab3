import { byId, choiceIn, closest, fieldById, fill, html } from "../shared/dom.js";
import { morph } from "../shared/morph.js";
import { once, Refusal } from "../shared/requests.js";
import { toast } from "../shared/toasts.js";
import { act, ask, emptiness, redraw } from "./page.js";

/** @import { Child } from "../shared/dom.js" */
/** @typedef {{ permission: string, granted: boolean | null, source: string }} Permission */

// What cannot be undone has a question, and needs a second press.
/** @type {Record<string, { label: string, done: string, question?: string }>} */
const ACTIONS = {
  launch: { label: "Launch", done: "Launched" },
  force_stop: { label: "Stop", done: "Stopped" },
  reset: { label: "Clear data", done: "Cleared", question: "Delete its data?" },
  uninstall: { label: "Uninstall", done: "Uninstalled", question: "Remove it and its data?" },
};

/** The list of apps, and the one that is chosen. */
export class Apps {
  /** @type {string[] | Error} */
  #names = [];
  /** @type {string | null} */
  #chosen = null;
  #listings = 0;
  #descriptions = 0;

  /** @param {(name: string) => void} browseFiles */
  constructor(browseFiles) {
    byId("scope").addEventListener("change", () => this.refresh());
    byId("app-filter").addEventListener("input", () => this.#drawList());
    byId("app-list").addEventListener("click", (event) => {
      const name = closest(event, "button")?.dataset.key;
      if (name) this.#choose(name);
    });
    const detail = byId("app");
    detail.addEventListener("click", (event) => {
      const button = closest(event, "button");
      if (button?.dataset.key === "files") browseFiles(button.dataset.app ?? "");
      else if (button) this.#press(button);
    });
    detail.addEventListener("focusout", (event) => disarm(closest(event, "button[data-tone]")));
    detail.addEventListener("change", (event) => this.#permit(/** @type {HTMLInputElement} */ (event.target)));
  }

  async refresh() {
    const turn = ++this.#listings;
    const reply = await ask("/app/list", { scope: choiceIn("scope") });
    if (turn !== this.#listings) return;
    this.#names = reply instanceof Error ? reply : reply.packages;
    const names = reply.packages ?? [];
    await this.#choose(names.includes(this.#chosen) ? this.#chosen : (names[0] ?? null));
  }

  /** @param {string} name */
  reveal(name) {
    /** @type {HTMLInputElement} */ (byId("scope").querySelector("input")).checked = true;
    fieldById("app-filter").value = "";
    this.#chosen = name;
    return this.refresh();
  }

  /** @param {string | null} name */
  async #choose(name) {
    this.#chosen = name;
    this.#drawList();
    const main = byId("main");
    if (main.dataset.app !== (name ?? "")) {
      main.dataset.app = name ?? "";
      main.dispatchEvent(new CustomEvent("app-chosen", { detail: name }));
    }
    const turn = ++this.#descriptions;
    if (!name) return drawApp([]);
    const routes = ["/app/info", "/system/permissions/list"];
    const [app, listed] = await Promise.all(routes.map((route) => ask(route, { package: name })));
    if (turn !== this.#descriptions) return;
    const fault = [app, listed].find((reply) => reply instanceof Refusal);
    const parts = fault ? [emptiness("div", fault.message, fault.remediation)] : describe(app, listed.permissions);
    drawApp(parts);
  }

  #drawList() {
    const list = byId("app-list");
    if (this.#names instanceof Error) return redraw(list, emptiness("li", this.#names.message));
    const wanted = fieldById("app-filter").value.trim().toLowerCase();
    const rows = this.#names
      .filter((name) => name.toLowerCase().includes(wanted))
      .map((name) => {
        const button = { type: "button", class: "entry", "data-key": name };
        const current = { "aria-current": name === this.#chosen && "true" };
        return html("li", {}, html("button", { ...button, ...current }, html("span", { class: "clip" }, name)));
      });
    redraw(list, ...(rows.length ? rows : [emptiness("li", wanted ? "No app matches" : "No apps yet")]));
  }

  /** @param {HTMLElement} button */
  #press(button) {
    const { key = "", app = "" } = button.dataset;
    const { question, done } = ACTIONS[key];
    if (question && !button.dataset.tone) {
      arm(button);
      // Safari does not focus a button on a click, and only losing the focus withdraws the question.
      return button.focus();
    }
    disarm(button);
    return once(button, async () => {
      const reply = await act(`/app/${key}`, { package: app });
      if (reply) toast(reply.warning ? "warn" : "good", done, reply.warning ?? app);
      await this.refresh();
    });
  }

  /** @param {HTMLInputElement} input */
  async #permit(input) {
    const wanted = input.checked;
    const fields = { package: input.dataset.app, permission: input.dataset.key };
    const reply = await act(`/system/permissions/${wanted ? "grant" : "revoke"}`, fields);
    if (reply?.warning) toast("warn", reply.warning);
    await this.#choose(this.#chosen);
  }
}

/**
 * Changes the shown controls in place, so that an answer from the device never takes a click or a question away.
 * @param {Child[]} parts
 */
function drawApp(parts) {
  const shown = byId("app");
  const wanted = /** @type {HTMLElement} */ (shown.cloneNode());
  fill(wanted, ...parts);
  for (const button of wanted.querySelectorAll("button")) {
    const { key = "", app = "" } = button.dataset;
    const old = shown.querySelector(`button[data-key="${key}"][data-app="${CSS.escape(app)}"]`);
    button.ariaBusy = old?.ariaBusy ?? null;
    if (old?.hasAttribute("data-tone")) arm(button);
  }
  wanted.querySelector("details")?.toggleAttribute("open", !!shown.querySelector("details[open]"));
  morph(shown, wanted);
  // A switch that was clicked no longer follows its attribute.
  for (const input of shown.querySelectorAll("input")) input.checked = input.defaultChecked;
}

/** @param {HTMLElement} button */
function arm(button) {
  button.dataset.tone = "bad";
  button.textContent = ACTIONS[button.dataset.key ?? ""].question ?? "";
}

/** @param {HTMLElement | null} button */
function disarm(button) {
  if (!button) return;
  delete button.dataset.tone;
  button.textContent = ACTIONS[button.dataset.key ?? ""].label;
}

/** @param {any} app @param {Permission[]} permissions */
function describe(app, permissions) {
  /** @param {string} key @param {string} label */
  const button = (key, label) =>
    html("button", { type: "button", class: key === "files" ? "button" : "button changes-device", "data-key": key, "data-app": app.package }, label);
  /** @param {string} text @param {string} [tone] */
  const badge = (text, tone) => html("span", { class: tone ? "badge dotted" : "badge", "data-tone": tone }, text);
  /** @param {Permission} each @param {Node} control */
  const row = (each, control) => {
    const name = each.permission.replace(/^android\.permission\./, "");
    return html("label", { class: "setting" }, html("code", { class: "clip" }, name), control);
  };
  /** @param {Permission} each */
  const toggle = (each) => {
    const names = { "data-key": each.permission, "data-app": app.package };
    const state = { checked: each.granted, disabled: "noInput" in byId("main").dataset };
    return html("input", { type: "checkbox", role: "switch", class: "switch", ...state, ...names });
  };
  // Up to Android 10, a runtime permission that was never asked for is listed only as requested.
  const changeable = permissions.filter((each) => each.source !== "install_permissions");
  const fixed = permissions.filter((each) => each.source === "install_permissions");
  const actions = Object.entries(ACTIONS).filter(([key]) => !(app.system && key === "uninstall"));
  return [
    html(
      "div",
      { class: "wrapping" },
      html("h3", {}, app.package),
      html("span", { class: "muted" }, `${app.version_name ?? ""} (${app.version_code})`),
      app.debuggable && badge("Debuggable"),
      app.pids.length > 0 && badge("Running", "good"),
    ),
    html("div", { class: "wrapping" }, ...actions.map(([key, { label }]) => button(key, label)), button("files", "Its files")),
    html(
      "div",
      {},
      html("h4", {}, permissions.length ? "Permissions" : "It asks for no permissions."),
      ...changeable.map((each) => row(each, toggle(each))),
      fixed.length > 0 &&
        html(
          "details",
          {},
          html("summary", {}, `${fixed.length} set at install`),
          ...fixed.map((each) => row(each, badge(each.granted ? "Granted" : "Denied"))),
        ),
    ),
  ];
}
