import { byId, say } from "../shared/dom.js";
import { once } from "../shared/requests.js";
import { toast } from "../shared/toasts.js";
import { act, ask } from "./page.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

/** The switches. Each shows what the device reports, never just what was asked for. */
export class Settings {
  #readings = 0;
  /** @type {{ name: string, value: string | null, original?: string }[]} */
  #reported = [];

  constructor() {
    byId("settings").addEventListener("change", (event) => this.#change(/** @type {Control} */ (event.target)));
    const restore = byId("restore");
    restore.addEventListener("click", () =>
      once(restore, async () => {
        if (await act("/devices/restore")) toast("good", "The settings are as they were");
        await this.refresh();
      }),
    );
  }

  /** @param {Control} [edited] A field that may be rewritten though it has the focus. */
  async refresh(edited) {
    const turn = ++this.#readings;
    const reply = await ask("/devices/settings");
    if (turn !== this.#readings) return;
    say(byId("settings-fault"), reply instanceof Error && reply.message);
    // Without an answer the last one stays, or every switch would read "off".
    this.#reported = reply.settings ?? this.#reported;
    const settings = this.#reported;
    for (const control of /** @type {NodeListOf<Control>} */ (byId("settings").querySelectorAll("[name]"))) {
      const { value = null, original } = settings.find(({ name }) => name === control.name) ?? {};
      const row = /** @type {HTMLElement} */ (control.closest(".setting"));
      control.disabled = value === null || reply instanceof Error;
      row.toggleAttribute("data-changed", Boolean(original));
      row.title = value === null ? "The device does not report this." : original ? `It was ${original}.` : "";
      const isBeingTyped = control.type === "text" && control === document.activeElement && control !== edited;
      if (!control.ariaBusy && !isBeingTyped) show(control, value ?? "");
    }
    const changes = settings.filter((setting) => setting.original).length;
    say(byId("restore"), changes > 0 && `Restore ${changes} ${changes > 1 ? "changes" : "change"}`);
  }

  /** @param {Control} control */
  async #change(control) {
    const { field } = control.dataset;
    const state = "checked" in control && control.checked ? "on" : "off";
    const fields = field ? { [field]: control.value.trim() || "real" } : { state };
    await once(control, async () => {
      const reply = await act(`/devices/${control.name}`, fields);
      if (reply?.warning) toast("warn", reply.warning);
    });
    await this.refresh(control);
  }
}

/** @param {Control} control @param {string} value */
function show(control, value) {
  if (control instanceof HTMLSelectElement) {
    const isOffered = [...control.options].some((option) => option.value === value);
    if (value && !isOffered) control.add(new Option(`${Math.round(Number(value) * 100)}%`, value));
    control.value = value;
  } else if (control.type === "checkbox") {
    control.checked = value === "on";
  } else {
    control.value = value === "real" ? "" : value;
  }
}
