import { byId, closest, download, fieldById, followEnd } from "../shared/dom.js";
import { once, runCommand } from "../shared/requests.js";
import { wireSharing } from "./sharing.js";

/** What a member does in the viewer: comments, status and assignee, pins, exports and shared links. */
export class Teamwork {
  #place = 0;
  #showNewestComment = followEnd(byId("comments"));

  /** @param {string} key @param {() => void} redraw */
  constructor(key, redraw) {
    this.key = key;
    addEventListener("click", (event) => {
      const pin = closest(event, "#pin");
      if (pin) once(pin, () => runCommand("/trace/pin", { id: key, remove: pin.ariaPressed === "true" }));
    });
    byId("actions").addEventListener("change", async ({ target }) => {
      if (!(target instanceof HTMLSelectElement)) return;
      if (target.id === "export") await this.#exportAs(target.value);
      else if (await runCommand("/failures/set", { id: key, [target.id]: target.value })) return redraw();
      // Nothing was stored, and the server may be out of reach.
      target.value = target.dataset.value ?? "";
    });
    this.#wireComments(/** @type {HTMLFormElement} */ (byId("comment-form")));
    if (document.getElementById("sharing")) wireSharing(key);
  }

  /**
   * To be called when the server has drawn a step.
   * @param {number} place
   * @returns {number[]} The places of the steps that have comments.
   */
  follow(place) {
    this.#place = place;
    for (const select of byId("actions").querySelectorAll("select"))
      select.value = select.dataset.value ?? "";
    this.#showNewestComment();
    fieldById("comment").placeholder = place ? `Comment on step ${place}` : "";
    const commented = [...byId("comments").querySelectorAll("[data-place]")];
    return commented.map((comment) => Number(comment.getAttribute("data-place")));
  }

  /** @param {string} format */
  async #exportAs(format) {
    const exported = await runCommand("/trace/export", { id: this.key, format });
    if (exported) download(exported.file, exported.file_name);
  }

  /** @param {HTMLFormElement} form */
  #wireComments(form) {
    const field = fieldById("comment");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const text = field.value;
      once(form, async () => {
        const stored = await runCommand("/failures/comment", { id: this.key, step: this.#place, text });
        // Only if nothing more has been written meanwhile.
        if (stored && field.value === text) field.value = "";
      });
    });
    field.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
  }
}
