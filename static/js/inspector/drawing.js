import { svg } from "../shared/dom.js";
import { refNames } from "./refs.js";

/** @import { Tree, TreeNode, View } from "../shared/types.js" */

// Sizes are shares of the display's shorter side, so they look the same on any device.
const REF_TEXT = 1 / 32;
const WIRE_TEXT = 1 / 27;
const FINGER = 1 / 16;
const CHARACTER_WIDTH = 0.6;
const FEWEST_CHARACTERS = 6;
const MOST_PASSING_TOUCHES = 8;

/** What is drawn over the screen, in the display's pixels. It can move between the mirror and a still. */
export class Drawing {
  #wireframe = svg("g");
  #refs = svg("g");
  #matches = svg("g");
  #findings = svg("g");
  #hovered = svg("g");
  #chosen = svg("g");
  #pinned = svg("g");
  #passing = svg("g");
  #marks = [this.#matches, this.#hovered, this.#chosen, this.#refs, this.#findings];
  #boxes = svg("g", {}, this.#wireframe, ...this.#marks);
  #root = svg("g", { class: "drawing" }, this.#boxes, this.#pinned, this.#passing);
  /** @type {View | null} */
  #view = null;
  #withWireframe = false;
  #withRefs = false;

  /** @param {SVGSVGElement} surface @param {boolean} withWireframe */
  moveTo(surface, withWireframe) {
    if (this.#root.parentNode !== surface) surface.append(this.#root);
    if (withWireframe === this.#withWireframe) return;
    this.#withWireframe = withWireframe;
    this.#redraw();
  }

  /**
   * Just after a rotation the tree is still of the other shape, and its boxes would be wrong.
   * @param {boolean} fits
   */
  setFits(fits) {
    this.#boxes.toggleAttribute("hidden", !fits);
  }

  /** @param {View | null} view */
  show(view) {
    this.#view = view;
    this.#redraw();
  }

  /** @param {boolean} shown */
  showRefs(shown) {
    this.#withRefs = shown;
    this.#redraw();
  }

  /** @param {"match" | "hovered" | "chosen"} kind @param {(number | null)[]} ids */
  outline(kind, ids) {
    const group = { match: this.#matches, hovered: this.#hovered, chosen: this.#chosen }[kind];
    const nodes = ids.flatMap((id) => (id !== null && this.#view?.tree.nodes[id]) || []);
    group.replaceChildren(...nodes.map((node) => box(node, kind)));
  }

  /** Numbers them from 1. @param {{ bounds: number[], is_advice: boolean }[]} findings */
  markFindings(findings) {
    const tree = this.#view?.tree;
    const marks = findings.flatMap((each, at) => {
      const classes = each.is_advice ? "finding advice" : "finding";
      return tree ? svg("g", { class: classes }, ...tabbed(tree, each, String(at + 1))) : [];
    });
    this.#findings.replaceChildren(...marks);
  }

  /** Marks a touch for a few seconds. @param {number[][]} points */
  flashTouch(points) {
    const mark = this.#touch(points, "touch passing");
    mark.addEventListener("animationend", (event) => event.target === mark && mark.remove());
    this.#passing.replaceChildren(...[...this.#passing.children, mark].slice(-MOST_PASSING_TOUCHES));
  }

  /** @param {number[][]} points None clears the mark. */
  pinTouch(points) {
    this.#pinned.replaceChildren(...(points.length ? [this.#touch(points, "touch")] : []));
  }

  /** @param {number[][]} points @param {string} classes */
  #touch(points, classes) {
    const { width = 0, height = 0 } = this.#root.ownerSVGElement?.viewBox.baseVal ?? {};
    const r = Math.min(width, height) * FINGER;
    const [cx, cy] = points[0];
    return svg(
      "g",
      { class: classes },
      points.length > 1 && svg("polyline", { points: points.join(" "), fill: "none" }),
      svg("circle", { class: "halo", cx, cy, r }),
      svg("circle", { class: "core", cx, cy, r: r / 3 }),
    );
  }

  #redraw() {
    const view = this.#view;
    this.#wireframe.replaceChildren(...(view && this.#withWireframe ? wireframe(view.tree) : []));
    this.#refs.replaceChildren(...(view && this.#withRefs ? refTabs(view) : []));
    this.#refs.classList.toggle("preview", !view?.refs.held);
  }
}

/** @param {{ bounds: number[] }} node @param {string} classes */
function box({ bounds: [x, y, right, bottom] }, classes) {
  return svg("rect", {
    class: classes,
    x,
    y,
    width: Math.max(0, right - x),
    height: Math.max(0, bottom - y),
    rx: 6,
  });
}

/** @param {Tree} tree */
function wireframe({ width, height, nodes }) {
  const size = Math.min(width, height) * WIRE_TEXT;
  const shapes = [svg("rect", { class: "paper", width, height, rx: size })];
  const backToFront = [...nodes.entries()].sort(([, a], [, b]) => a.rank[0] - b.rank[0]);
  for (const [id, node] of backToFront) {
    if (!node.visible) continue;
    const [left, top, right, bottom] = node.bounds;
    // A dialog or a keyboard hides what is behind it.
    const isWindow = node.depth === 0 && node.rank[0] > 0 && bottom - top > height / 10;
    if (isWindow) shapes.push(box(node, "paper"));
    else if (node.tappable || node.owner === id)
      shapes.push(box(node, node.tappable ? "wire tappable" : "wire"));
    if (!node.label || hasWordsInside(nodes, id)) continue;
    const fontSize = Math.min(size, (bottom - top) * 0.7);
    const room = Math.floor((right - left) / (fontSize * CHARACTER_WIDTH * 0.85));
    const words = node.label.length > room ? `${node.label.slice(0, Math.max(0, room - 1))}…` : node.label;
    const place = {
      x: left + (node.tappable ? fontSize / 4 : 0),
      y: (top + bottom) / 2,
      "font-size": fontSize,
    };
    if (words === node.label || room >= FEWEST_CHARACTERS)
      shapes.push(svg("text", { class: "wire-text", ...place }, words));
  }
  return shapes;
}

/**
 * A control is named after the text in it, which is written only once.
 * @param {TreeNode[]} nodes
 * @param {number} id
 */
function hasWordsInside(nodes, id) {
  for (let inner = id + 1; nodes[inner]?.depth > nodes[id].depth; inner++) {
    if (nodes[inner].label && nodes[inner].visible) return true;
  }
  return false;
}

/** @param {View} view */
function refTabs(view) {
  const names = refNames(view);
  return view.tree.listed.flatMap(({ node: id }) => {
    const node = view.tree.nodes[id];
    const name = names.get(id);
    return name && node.tappable && node.visible ? tabbed(view.tree, node, name) : [];
  });
}

/** A box with a name on a tab. @param {Tree} tree @param {{ bounds: number[] }} node @param {string} name */
function tabbed(tree, node, name) {
  const size = Math.min(tree.width, tree.height) * REF_TEXT;
  const width = (name.length + 0.8) * size * CHARACTER_WIDTH;
  // Mostly above the box, where it hides little of a small control.
  const [x, y] = [Math.min(node.bounds[0], tree.width - width), Math.max(0, node.bounds[1] - size * 0.9)];
  return [
    box(node, "ref-box"),
    svg("rect", { class: "ref-tab", x, y, width, height: size * 1.3, rx: size / 5 }),
    svg("text", { class: "ref-text", x: x + size / 4, y: y + size * 0.65, "font-size": size }, name),
  ];
}
