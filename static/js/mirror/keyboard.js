/** Keys and paste, while the picture has the focus. Tab and Escape always leave it. */

const KEYS = new Map([
  ["Enter", "enter"],
  ["Backspace", "backspace"],
  ["Delete", "forward_del"],
  ["ArrowUp", "up"],
  ["ArrowDown", "down"],
  ["ArrowLeft", "left"],
  ["ArrowRight", "right"],
  ["Home", "move_home"],
  ["End", "move_end"],
  ["PageUp", "page_up"],
  ["PageDown", "page_down"],
]);
// Select all, copy, cut and undo. Other shortcuts stay the browser's.
const SHORTCUTS = new Set(["a", "c", "x", "z"]);
const TYPING_IDLE_MS = 500;
// An agent's commands wait while a person types, so a long burst is split to let them through.
const LONGEST_BURST_MS = 2000;

/** @param {KeyboardEvent} event @returns {{key: string} | {text: string} | null} */
function meaningOf(event) {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const modifiers = `${isShortcut ? "ctrl+" : ""}${event.shiftKey ? "shift+" : ""}`;
  const named = KEYS.get(event.key);
  if (named) return event.altKey ? null : { key: modifiers + named };
  if (isShortcut) return SHORTCUTS.has(event.key.toLowerCase()) ? { key: modifiers + event.key.toLowerCase() } : null;
  return [...event.key].length === 1 ? { text: event.key } : null;
}

/** @param {import("./pointer.js").Surface} surface */
export function listenToKeyboard({ canvas, gestures, controls, signal }) {
  let heldKey = "";

  /** @param {string} text @param {number} at */
  function type(text, at) {
    const { open } = gestures;
    if (open?.command === "type" && at - open.beganAt < LONGEST_BURST_MS) gestures.extend({ text }, at);
    else gestures.begin("type", { text }, at);
    gestures.endAfter(TYPING_IDLE_MS);
  }

  /**
   * A held key's repeats are one gesture. As commands of their own, they would queue until too old to send.
   * @param {string} key
   * @param {number} at
   */
  function repeat(key, at) {
    const { open } = gestures;
    const goesOn = open?.command === "key" && key === heldKey && at - open.beganAt < LONGEST_BURST_MS;
    if (goesOn) gestures.extend({ is_repeat: true }, at);
    else gestures.begin("key", { key }, at);
    heldKey = key;
    gestures.endAfter(TYPING_IDLE_MS);
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.key === "Escape") canvas.blur();
    const meaning = controls() && !event.isComposing ? meaningOf(event) : null;
    if (!meaning) return;
    event.preventDefault();
    // Or a page's own shortcuts would fire on what is typed for the device.
    event.stopPropagation();
    if ("text" in meaning) type(meaning.text, event.timeStamp);
    else if (event.repeat) repeat(meaning.key, event.timeStamp);
    else gestures.send("key", meaning, event.timeStamp);
  }

  /** @param {ClipboardEvent} event */
  function paste(event) {
    const text = event.clipboardData?.getData("text/plain");
    if (document.activeElement !== canvas || !controls() || !text) return;
    event.preventDefault();
    gestures.send("type", { text }, event.timeStamp);
  }

  canvas.addEventListener("keydown", press, { signal });
  canvas.addEventListener("keyup", () => gestures.open?.command === "key" && gestures.end(), { signal });
  // A canvas is not editable, so the browser aims a paste at the document.
  document.addEventListener("paste", paste, { signal });
}
