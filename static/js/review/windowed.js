// Beyond what can be seen, so that scrolling shows no gap.
const SPARE = 30;

/**
 * A long list of items of one size, of which only those near the view are in the page.
 * @template Item
 */
export class Windowed {
  /** @type {Item[]} */
  items = [];
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();

  /**
   * @param {HTMLElement} container Its styles leave room for the rest, by `--before` and `--after`.
   * @param {{ pitch: number, across: boolean, draw: (item: Item) => HTMLElement }} options
   */
  constructor(container, options) {
    this.container = container;
    this.options = options;
    container.addEventListener("scroll", () => this.#drawFrom(this.#view().start));
    new ResizeObserver(() => this.#drawFrom(this.#view().start)).observe(container);
  }

  /** @param {Item[]} items */
  add(items) {
    this.items.push(...items);
    this.container.hidden = !this.items.length;
    this.#drawFrom(this.#view().start);
  }

  /** Draws an item again after it has changed. @param {Item} item */
  redraw(item) {
    const index = this.items.indexOf(item);
    this.#drawn.get(index)?.remove();
    this.#drawn.delete(index);
    this.#drawFrom(this.#view().start);
  }

  /** Centres an item that is not wholly in view. @param {number} index */
  reveal(index) {
    const { pitch, across } = this.options;
    const { start, size } = this.#view();
    if (index < 0 || (index * pitch >= start && (index + 1.5) * pitch <= start + size)) return;
    const wanted = Math.max(0, index * pitch - size / 2);
    this.#drawFrom(wanted);
    this.container[across ? "scrollLeft" : "scrollTop"] = wanted;
  }

  #view() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.container;
    return this.options.across
      ? { start: scrollLeft, size: clientWidth }
      : { start: scrollTop, size: clientHeight };
  }

  /** Items that stay are left in place, so that a click on one is not lost. @param {number} start */
  #drawFrom(start) {
    const { pitch, draw } = this.options;
    const first = Math.max(0, Math.floor(start / pitch) - SPARE);
    const end = Math.min(this.items.length, Math.ceil((start + this.#view().size) / pitch) + SPARE);
    for (const [index, element] of this.#drawn) {
      if (index >= first && index < end) continue;
      element.remove();
      this.#drawn.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (this.#drawn.has(index)) continue;
      const element = draw(this.items[index]);
      this.container.insertBefore(element, this.#drawn.get(index + 1) ?? null);
      this.#drawn.set(index, element);
    }
    this.container.style.setProperty("--before", `${first * pitch}px`);
    this.container.style.setProperty("--after", `${(this.items.length - end) * pitch}px`);
  }
}
