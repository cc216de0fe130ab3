import { Mirror } from "../mirror/mirror.js";
import { byId, fill, html, prose } from "./dom.js";
import { canOperate } from "./requests.js";
import { toastProblem } from "./toasts.js";

/** @typedef {{ state: string, path: string | null, reason: string }} MirrorStatus */

/** @type {Record<string, string>} */
const PATHS = { h264: "H.264", jpeg: "JPEG", stills: "masked stills" };
/** @type {Record<string, [string, import("./types.js").Tone]>} */
const STATES = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  secure: ["Secure window", "warn"],
  offline: ["Offline", "bad"],
  reconnecting: ["Reconnecting", "warn"],
  error: ["No picture", "bad"],
};

/**
 * A mirror whose state is also on its container, for the styles.
 * @param {HTMLElement} container
 * @param {string | null} sessionId
 */
export function openMirror(container, sessionId) {
  const deviceId = Number(/** @type {HTMLElement} */ (container.closest("[data-device]")).dataset.device);
  container.replaceChildren();
  const mirror = new Mirror(container, { deviceId, sessionId });
  if (!canOperate) mirror.mode = "inspect";
  listen(mirror, "status", ({ state }) => (container.dataset.state = state));
  listen(mirror, "refused", toastProblem);
  return mirror;
}

/** @param {Mirror} mirror @param {string} type @param {(detail: any) => unknown} listener */
export function listen(mirror, type, listener) {
  mirror.addEventListener(type, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

/** Its state, which path is in use, and why. @param {MirrorStatus} status */
export function describeMirror({ state, path, reason }) {
  const [name, tone] = STATES[state];
  const by = state === "live" && path ? ` · ${PATHS[path]}` : "";
  return { badge: html("span", { class: "badge dotted", "data-tone": tone }, name + by), reason };
}

/** Keeps `#mirror-state` saying whether the picture is live, and why not. @param {Mirror} mirror */
export function reportState(mirror) {
  listen(mirror, "status", (status) => {
    const { badge, reason } = describeMirror(status);
    fill(byId("mirror-state"), badge, ...(status.state === "live" ? [] : prose(reason)));
  });
}
