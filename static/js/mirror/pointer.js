/** Mouse, finger and wheel on the picture. */

/** @typedef {{x: number, y: number}} Point */
/**
 * @typedef {object} Surface
 * @property {HTMLCanvasElement} canvas
 * @property {import("./gestures.js").Gestures} gestures
 * @property {() => {width: number, height: number, rotation: number} | null} shown The display as last painted.
 * @property {() => boolean} controls False in inspect mode.
 * @property {() => boolean} mayAim Whether the picture is the present one. If not, it tells the page.
 * @property {(name: string, detail: unknown) => void} emit
 * @property {AbortSignal} signal
 */

const WHEEL_IDLE_MS = 150;
const PIXELS_PER_LINE = 16;
// In the display's pixels. Where a finger stands in for the wheel, a shorter drag would be a tap.
const SHORTEST_SCROLL = 64;

/** @param {Surface} surface @param {MouseEvent} event @returns {Point | null} */
function pointOf({ canvas, shown }, event) {
  const display = shown();
  const box = canvas.getBoundingClientRect();
  if (!display || !box.width || !box.height) return null;
  /** @param {number} share @param {number} side */
  const within = (share, side) => Math.max(0, Math.min(Math.floor(share * side), side - 1));
  return {
    x: within((event.clientX - box.left) / box.width, display.width),
    y: within((event.clientY - box.top) / box.height, display.height),
  };
}

/** @param {Surface} surface */
export function listenToPointer(surface) {
  const { canvas, gestures, emit, signal } = surface;
  /** @type {number | null} */
  let finger = null;
  /** @param {PointerEvent} event */
  const isTouching = (event) => event.pointerId === finger && gestures.open?.command === "touch";
  /** @param {"down" | "move" | "up" | "cancel" | "leave"} phase @param {(event: PointerEvent) => void} handle */
  const on = (phase, handle) => canvas.addEventListener(`pointer${phase}`, handle, { signal });

  on("down", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    canvas.focus({ preventScroll: true });
    const point = pointOf(surface, event);
    if (!surface.controls()) {
      if (point) emit("pick", point);
    } else if (surface.mayAim() && point) {
      finger = event.pointerId;
      canvas.setPointerCapture(finger);
      gestures.begin("touch", { ...point, ...surface.shown() }, event.timeStamp);
    }
  });
  on("move", (event) => {
    const point = pointOf(surface, event);
    if (!point) return;
    if (isTouching(event)) gestures.extend(point, event.timeStamp);
    emit("hover", point);
  });
  on("up", (event) => {
    if (isTouching(event)) gestures.end(pointOf(surface, event) ?? {}, event.timeStamp);
  });
  on("cancel", (event) => {
    if (isTouching(event)) gestures.interrupt();
  });
  on("leave", () => emit("hover", null));
  // On a touch screen, a long press would open the browser's menu and cancel the touch.
  canvas.addEventListener("contextmenu", (event) => gestures.open && event.preventDefault(), { signal });
  addEventListener("blur", () => gestures.interrupt(), { signal });
}

/** The content moves as far on the page as a web page's would, along one axis. @param {Surface} surface */
export function listenToWheel(surface) {
  const { canvas, gestures, signal } = surface;
  let travel = 0;
  let isSideways = false;
  let isHeldBack = false;

  /** @param {WheelEvent} event */
  function turn(event) {
    // With Ctrl, the wheel zooms the page.
    if (!surface.controls() || event.ctrlKey) return;
    event.preventDefault();
    const [point, display] = [pointOf(surface, event), surface.shown()];
    if (gestures.open?.command === "touch" || !surface.mayAim() || !point || !display) return;
    const isNew = gestures.open?.command !== "wheel";
    const leansSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (isNew && !(isHeldBack && leansSideways === isSideways)) [travel, isSideways] = [0, leansSideways];
    const unit = [1, PIXELS_PER_LINE, canvas.clientHeight][event.deltaMode];
    travel -= ((isSideways ? event.deltaX : event.deltaY) * unit * display.height) / canvas.clientHeight;
    // Nudges add up until they are enough.
    isHeldBack = isNew && Math.abs(travel) < SHORTEST_SCROLL;
    if (isHeldBack) return;
    const [x, y] = isSideways ? [Math.round(travel), 0] : [0, Math.round(travel)];
    if (isNew) gestures.begin("wheel", { ...point, ...display, by_x: x, by_y: y }, event.timeStamp);
    else gestures.extend({ x, y }, event.timeStamp);
    gestures.endAfter(WHEEL_IDLE_MS);
  }

  canvas.addEventListener("wheel", turn, { passive: false, signal });
}
