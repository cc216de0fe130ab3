import { Still } from "../inspector/still.js";
import { byId, choiceIn, closest, download, fill, html, icon, notice, prose, say } from "../shared/dom.js";
import { describeMirror, listen, openMirror } from "../shared/phone-screen.js";
import { once, runCommand } from "../shared/requests.js";
import { showTab } from "../shared/tabs.js";
import { toast } from "../shared/toasts.js";

/** @import { Inspector } from "../inspector/inspector.js" */
/** @import { MirrorStatus } from "../shared/phone-screen.js" */
/** @import { Status, Tree } from "../shared/types.js" */

/** The left of the page: the live screen with its buttons, or a saved tree's wireframe in its place. */
export class Stage {
  #container = document.getElementById("mirror");
  #mayTouch = false;
  /** @type {ReturnType<typeof openMirror> | null} */
  #mirror = null;
  /** @type {MirrorStatus} */
  #mirrorStatus = { state: "connecting", path: null, reason: "" };
  /** @type {Status["device"] | null} */
  #device = null;
  /** @type {string | null} */
  #sessionId = null;
  /** @type {{ width: number, height: number } | null} */
  #frame = null;
  /** @type {Tree | null} */
  #liveTree = null;
  /** @type {{ tree: Tree, name: string } | null} */
  #saved = null;

  /** @param {Inspector} inspector @param {() => void} onPictureChanged */
  constructor(inspector, onPictureChanged) {
    this.inspector = inspector;
    this.onPictureChanged = onPictureChanged;
    this.still = new Still(inspector);
    if (!this.#container) return;
    byId("mode").addEventListener("change", () => this.#applyMode());
    byId("screenshot").addEventListener("click", () =>
      once(byId("screenshot"), () => this.#saveScreenshot()),
    );
    byId("keys").addEventListener("click", (event) => {
      const key = closest(event, "[data-key]")?.dataset.key;
      if (key === "rotate") this.#mirror?.rotate();
      else if (key === "back" || key === "home" || key === "recents") this.#mirror?.press(key);
    });
    this.#draw();
  }

  /** @param {Status} status */
  update({ device, session, control, may }) {
    if (!this.#container) return;
    this.#device = device;
    this.#container.toggleAttribute("data-controlled", Boolean(control?.mine));
    // A person's input goes into the open session's history.
    const sessionId = session && may.use_session ? session.id : null;
    this.#mayTouch = may.touch;
    if (!this.#mirror || sessionId !== this.#sessionId) this.#openMirror(this.#container, sessionId);
    this.#applyMode();
    this.#draw();
  }

  /** @param {Tree | null} tree */
  setLiveTree(tree) {
    this.#liveTree = tree;
    this.#checkFit();
  }

  /** @param {{ tree: Tree, name: string } | null} saved Null goes back to the live screen. */
  showSaved(saved) {
    this.#saved = saved;
    this.#draw();
  }

  /** @param {string} title @param {string} nextStep */
  showNothing(title, nextStep) {
    this.still.hide();
    fill(byId("stage-note"));
    say(byId("stage-notice"), ...notice(title, nextStep));
  }

  /** @param {HTMLElement} container @param {string | null} sessionId */
  #openMirror(container, sessionId) {
    this.#mirror?.close();
    this.#sessionId = sessionId;
    const mirror = (this.#mirror = openMirror(container, sessionId));
    listen(mirror, "status", (status) => {
      this.#mirrorStatus = status;
      this.#draw();
    });
    listen(mirror, "frame", (frame) => {
      this.#frame = frame;
      this.#checkFit();
      this.onPictureChanged();
    });
    listen(mirror, "hover", (point) => this.inspector.hoverAt(point, mirror.mode === "inspect"));
    listen(mirror, "pick", (point) => {
      showTab("inspector");
      this.inspector.chooseAt(point);
    });
  }

  #applyMode() {
    if (this.#mirror) this.#mirror.mode = this.#mayTouch && choiceIn("mode") !== "inspect" ? "control" : "inspect";
  }

  #checkFit() {
    const [frame, tree] = [this.#frame, this.#liveTree];
    if (this.#saved || !frame) return;
    const isWide = frame.width > frame.height;
    this.#container?.toggleAttribute("data-landscape", isWide);
    this.inspector.drawing.setFits(
      this.#mirrorStatus.state === "secure" || !tree || isWide === tree.width > tree.height,
    );
  }

  #draw() {
    const saved = this.#saved;
    if (this.#container) {
      for (const id of ["mirror", "mode", "keys"]) byId(id).hidden = Boolean(saved);
      byId("back-to-live").hidden = !saved;
    }
    if (!saved) return this.#drawLive();
    this.still.show(saved.tree);
    say(byId("stage-notice"));
    fill(
      byId("stage-note"),
      html("span", { class: "badge" }, "Not live"),
      `${saved.name}, drawn from its tree.`,
    );
  }

  #drawLive() {
    const remedy = this.#device?.remedy;
    const status = remedy ? { state: "offline", path: null, reason: remedy } : this.#mirrorStatus;
    const { badge, reason } = describeMirror(status);
    const isSecure = status.state === "secure";
    const isDown = status.state === "offline" || status.state === "error";
    this.still.hide();
    if (this.#mirror) this.inspector.drawing.moveTo(this.#mirror.overlay, isSecure);
    this.#checkFit();
    const state = this.#device?.state === "absent" ? "not attached" : this.#device?.state;
    const title = remedy ? `The device is ${state}` : "There is no picture";
    say(
      byId("stage-notice"),
      ...(isDown ? [html("span", { class: "emblem" }, icon("phone")), ...notice(title, reason)] : []),
    );
    const why = isSecure
      ? "The app blocks capture, so this is drawn from its tree. Input still works."
      : reason;
    fill(byId("stage-note"), badge, ...(isDown ? [] : prose(why)));
  }

  async #saveScreenshot() {
    const target = this.#sessionId ? { session_id: this.#sessionId } : { serial: this.#device?.serial };
    const shot = await runCommand("/ui/screenshot", target);
    if (!shot) return;
    download(shot.file, `${shot.virtual ? "virtual-phone" : "screenshot"}-${shot.diagnostic_id}.png`);
    if (shot.warning) toast("warn", shot.warning);
  }
}
