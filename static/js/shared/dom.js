// Builds elements from values. Text from a device is only ever put in text nodes and attributes.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */
/** @typedef {Node | string | false | null | undefined} Child */

const AT_END_PX = 8;

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes `false`, `null` and `undefined` leave one out.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} name */
export function icon(name) {
  return svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/** An input or a select. @param {string} id */
export function fieldById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** The value of the checked radio button in a fieldset. @param {string} id */
export function choiceIn(id) {
  return /** @type {HTMLInputElement} */ (byId(id).querySelector(":checked")).value;
}

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export function closest(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * Shows an element with this content, or hides it if there is none.
 * @param {Element} element
 * @param {Child[]} children
 */
export function say(element, ...children) {
  fill(element, ...children);
  element.toggleAttribute("hidden", !element.hasChildNodes());
}

/** A sentence from the server, with its `commands` set as code. @param {string} text */
export function prose(text) {
  return text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
}

/**
 * The content of a `.notice`.
 * @param {string} title
 * @param {string} [nextStep]
 */
export function notice(title, nextStep) {
  return [html("strong", {}, title), nextStep && html("p", {}, ...prose(nextStep))];
}

/** @param {Record<string, unknown>} values */
export function pairs(values) {
  const rows = Object.entries(values).flatMap(([name, value]) => [
    html("dt", {}, name),
    html("dd", {}, typeof value === "string" && value ? value : JSON.stringify(value)),
  ]);
  return html("dl", { class: "pairs" }, ...rows);
}

/** @param {string} moment In ISO 8601. */
export function timeOfDay(moment) {
  const date = new Date(moment);
  const clock = date.toLocaleTimeString("en-GB");
  return html("time", { datetime: moment, title: date.toLocaleString() }, clock);
}

/**
 * Keeps a list at its end as it grows or is resized, until its reader scrolls up.
 * @param {Element} list
 * @returns {() => void} To be called after adding to it.
 */
export function followEnd(list) {
  let follows = true;
  let lastTop = 0;
  const catchUp = () => {
    if (follows) list.scrollTop = list.scrollHeight;
    lastTop = list.scrollTop;
  };
  list.addEventListener("scroll", () => {
    const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < AT_END_PX;
    follows = isAtEnd || (follows && list.scrollTop >= lastTop);
    lastTop = list.scrollTop;
  });
  new ResizeObserver(catchUp).observe(list);
  return catchUp;
}

/** By the reader's clock. @param {string} moment */
export function minuteOf(moment) {
  return new Date(moment).toLocaleTimeString("en-GB", { timeStyle: "short" });
}

/** @param {string} id Of a file input. @param {(files: File[]) => unknown} onFiles */
export function onPicked(id, onFiles) {
  const picker = fieldById(id);
  picker.addEventListener("change", () => {
    if (picker.files?.length) onFiles([...picker.files]);
    // So that choosing the same file again counts again.
    picker.value = "";
  });
}

/** Has the browser save a file that the server has stored. @param {string} file @param {string} name */
export function download(file, name) {
  html("a", { href: `/api/v1/artifacts/file/${file}`, download: name }).click();
}
