import { byId } from "./dom.js";
import { morph } from "./morph.js";

let redraws = 0;

/**
 * Fetches this page again, and makes its content like that.
 * @returns {Promise<boolean>} False if it could not be fetched, or a later redraw has overtaken it.
 */
export async function redrawPage() {
  const turn = ++redraws;
  const text = await fetch(location.href).then(
    (response) => response.text(),
    () => "",
  );
  const wanted = new DOMParser().parseFromString(text, "text/html").querySelector("main.overview");
  if (!wanted || turn !== redraws) return false;
  wanted.querySelector("details")?.toggleAttribute("open", !!document.querySelector("details[open]"));
  morph(byId("main"), wanted);
  return true;
}
