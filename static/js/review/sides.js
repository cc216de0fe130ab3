import { Drawing } from "../inspector/drawing.js";
import { savedView } from "../inspector/still.js";
import { byId, fill, html, notice, svg } from "../shared/dom.js";
import { asRefusal, fetchJson } from "../shared/requests.js";
import { showTab } from "../shared/tabs.js";
import { comparedFigures } from "./slider.js";

/** @import { Inspector } from "../inspector/inspector.js" */
/** @import { View } from "../shared/types.js" */
/** @import { Compared } from "./slider.js" */
/** @typedef {{ name: string, tree: [string, string] | null, picture: string }} Side */
/** @typedef {{ side: Side, view: View | null, width: number, height: number }} Loaded */

const { files } = byId("main").dataset;

/** The screen before and after a step. The inspector is on one of them at a time. */
export class Sides {
  #container = byId("sides");
  #shown = "";

  /** @param {Inspector} inspector */
  constructor(inspector) {
    this.inspector = inspector;
  }

  /** @param {string} scene As the server writes it, in JSON. */
  async show(scene) {
    if (scene === this.#shown) return;
    this.#shown = scene;
    /** @type {{ sides: Side[], touches: number[][], compared?: Compared }} */
    const { sides, touches, compared } = JSON.parse(scene);
    const loaded = await Promise.all(sides.map(load));
    if (scene !== this.#shown) return;
    const figures = loaded.map((each, at) => this.#figure(each, at === 0 ? touches : []));
    const nothing = notice(
      "This step did not read the screen",
      "After `agentweb trace start`, each action has a picture before and after.",
    );
    fill(
      this.#container,
      ...(compared ? comparedFigures(compared, `${files}/pictures`) : []),
      ...figures.map(({ figure }) => figure),
      !figures.length && html("div", { class: "notice" }, ...nothing),
    );
    for (const { drawTouch } of figures) drawTouch();
    if (figures.length) figures.at(-1)?.inspect();
    else this.inspector.showNothing("This step has no tree");
  }

  /** @param {Loaded} loaded @param {number[][]} touches */
  #figure({ side, view, width, height }, touches) {
    const surface = /** @type {SVGSVGElement} */ (
      svg(
        "svg",
        {
          class: "still",
          role: "img",
          "aria-label": side.name,
          viewBox: `0 0 ${width} ${height}`,
          "data-landscape": width > height,
        },
        side.picture && svg("image", { href: pictureOf(side), width, height, preserveAspectRatio: "none" }),
        side.picture && svg("rect", { class: "bezel", width, height, rx: 40 }),
      )
    );
    const own = new Drawing();
    own.moveTo(surface, !side.picture);
    own.show(view);
    const label = side.picture ? side.name : `${side.name}, drawn from its tree`;
    const button = html(
      "button",
      { type: "button", class: "button small", title: "Inspect this screen" },
      label,
    );
    const inspect = async () => {
      if (button.ariaPressed === "true") return;
      for (const each of this.#container.querySelectorAll("button[title]"))
        each.ariaPressed = String(each === button);
      this.inspector.drawing.moveTo(surface, false);
      await (view ? this.inspector.show(view) : this.inspector.showNothing("The tree could not be read"));
    };
    /** @param {MouseEvent} event */
    const pointOf = (event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(surface.getScreenCTM()?.inverse());
    button.addEventListener("click", inspect);
    surface.addEventListener(
      "pointermove",
      (event) => button.ariaPressed === "true" && this.inspector.hoverAt(pointOf(event)),
    );
    surface.addEventListener("pointerleave", () => this.inspector.hoverAt(null));
    surface.addEventListener("click", async (event) => {
      await inspect();
      showTab("inspector");
      this.inspector.chooseAt(pointOf(event));
    });
    return {
      figure: html("figure", {}, html("figcaption", {}, button), surface),
      inspect,
      drawTouch: () => own.pinTouch(touches),
    };
  }
}

/** @param {Side} side */
function pictureOf(side) {
  return `${files}/pictures/${side.picture}`;
}

/** @param {Side} side @returns {Promise<Loaded>} */
async function load(side) {
  const path = side.tree?.filter(Boolean).join("/");
  const asking = path && savedView("step", (query) => fetchJson(`${files}/trees/${path}/ask?${query}`));
  const image = Object.assign(new Image(), side.picture && { src: pictureOf(side) });
  const [view] = await Promise.all([
    asking ? asking.catch((error) => void asRefusal(error)) : null,
    side.picture && image.decode().catch(() => null),
  ]);
  const { width, height } = view?.tree.width
    ? view.tree
    : { width: image.width || 1080, height: image.height || 2400 };
  return { side, view: view ?? null, width, height };
}
