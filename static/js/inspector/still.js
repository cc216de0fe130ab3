import { byId } from "../shared/dom.js";

/** @import { Inspector } from "./inspector.js" */
/** @import { Tree, View } from "../shared/types.js" */

/** The surface for a tree without a picture. Pointing at it works as pointing at the mirror does. */
export class Still {
  surface = /** @type {SVGSVGElement} */ (/** @type {Element} */ (byId("still")));

  /** @param {Inspector} inspector */
  constructor(inspector) {
    this.inspector = inspector;
    this.surface.addEventListener("pointermove", (event) => inspector.hoverAt(this.#pointOf(event)));
    this.surface.addEventListener("pointerleave", () => inspector.hoverAt(null));
    this.surface.addEventListener("click", (event) => inspector.chooseAt(this.#pointOf(event)));
  }

  /** @param {Tree} tree */
  show({ width, height }) {
    this.surface.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.surface.toggleAttribute("data-landscape", width > height);
    this.surface.removeAttribute("hidden");
    this.inspector.drawing.moveTo(this.surface, true);
    this.inspector.drawing.setFits(true);
  }

  hide() {
    this.surface.setAttribute("hidden", "");
    this.surface.removeAttribute("data-landscape");
  }

  /** @param {MouseEvent} event */
  #pointOf({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.surface.getScreenCTM()?.inverse());
  }
}

/**
 * A view of a tree that never changes.
 * @param {"generation" | "dump" | "step"} origin
 * @param {(query: string) => Promise<any>} fetchAnswer
 * @returns {Promise<View>}
 */
export async function savedView(origin, fetchAnswer) {
  /** @type {View["ask"]} */
  const ask = (question) =>
    fetchAnswer(
      String(new URLSearchParams(Object.entries(question).map(([name, value]) => [name, String(value)]))),
    );
  return { origin, ask, ...(await ask({ ask: "tree" })) };
}
