// @ts-check
// Tiles in rows. Only the rows near the screen exist, however long the list is.

/** @import { Layout, List, Place } from "./layouts.js" */
/** @import { Item } from "./types.js" */
/**
 * @typedef {object} Options
 * @property {string} label
 * @property {(width: number, list: List) => Layout} layout
 * @property {(item: Item) => HTMLElement} tile
 * @property {(tile: HTMLElement, item: Item) => void} [update]
 * @property {(first: number, stop: number) => void} onRange Told which positions are wanted.
 */

import { clamp, h } from "./dom.js";
import { GAP } from "./layouts.js";

const MARGIN = 700;
const HEADER = 130;
const TALLEST = 8e6; // Browsers cannot lay out much more, so a longer list scrolls faster.

export class Grid {
  /** @type {List} */
  list = [];
  /** @type {Map<string, HTMLElement>} */
  #tiles = new Map();
  #width = 0;
  #height = 0;
  #placeOf;
  #options;
  /** The position that gets the focus as soon as its tile is there. @type {number | null} */
  #heir = null;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    this.#placeOf = options.layout(1, []);
    this.element = h("ul.grid", { "aria-label": options.label, tabindex: -1 });
    this.element.addEventListener("keydown", (event) => this.#move(event));
    // The second click of a double one would hit the picture that has slid under the pointer.
    this.element.addEventListener("click", ignoreRepeats, { capture: true });
    new ResizeObserver(() => requestAnimationFrame(() => this.#refit())).observe(this.element);
    addEventListener("scroll", () => this.#draw(), { passive: true });
    addEventListener("resize", () => this.#draw());
  }

  /** Show a list, or more of it. The focus stays at its place in the order. @param {List} list */
  show(list) {
    const focused = this.#focused();
    [this.list, this.#width] = [list, this.element.clientWidth];
    if (!this.#width) return;
    this.#placeOf = this.#options.layout(this.#width, list);
    const last = list.length ? this.#placeOf(list.length - 1) : null;
    this.#height = last ? last.top + last.height : 0;
    this.element.style.height = `${Math.min(this.#height, TALLEST)}px`;
    if (focused !== null) this.#heir = Math.min(focused, list.length - 1);
    this.#draw();
  }

  /** Bring a position on the screen, and give it the focus. @param {number} position */
  visit(position) {
    if (position < 0 || position >= this.list.length || !this.#width) return;
    const { top, height } = this.#placeOf(position);
    this.#scrollTo(clamp(this.#top(), top + height + GAP - innerHeight, top - HEADER));
    this.focus(position);
  }

  /** @param {number} position */
  focus(position) {
    this.#heir = position;
    this.#draw();
  }

  #focused() {
    const position = this.element.querySelector(".tile:focus-within")?.ariaPosInSet;
    return position ? Number(position) - 1 : null;
  }

  /** How much faster than the page the list scrolls. */
  #pace() {
    return this.#height > TALLEST ? (this.#height - innerHeight) / (TALLEST - innerHeight) : 1;
  }

  /** Where the top of the screen is in the list. */
  #top() {
    const top = -this.element.getBoundingClientRect().top;
    return top > 0 ? top * this.#pace() : top;
  }

  /** @param {number} top */
  #scrollTo(top) {
    scrollBy(0, this.element.getBoundingClientRect().top + (top > 0 ? top / this.#pace() : top));
  }

  /** The first position that passes a test which all later ones pass too. @param {(place: Place) => boolean} test */
  #firstWhere(test) {
    let [low, high] = [0, this.list.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (test(this.#placeOf(middle))) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** At another width, as when a phone is turned, the same picture stays at the top. */
  #refit() {
    if ([0, this.#width].includes(this.element.clientWidth)) return;
    const top = this.#width ? this.#top() : 0;
    const first = top > 0 ? this.#firstWhere((place) => place.top >= top) : Infinity;
    this.show(this.list);
    if (first < this.list.length) this.#scrollTo(this.#placeOf(first).top);
  }

  #draw() {
    if (!this.#width || !this.element.clientWidth) return;
    const top = this.#top();
    const shift = top + this.element.getBoundingClientRect().top;
    const first = this.#firstWhere((place) => place.top + place.height > top - MARGIN);
    const stop = this.#firstWhere((place) => place.top > top + innerHeight + MARGIN);
    const [tiles, hadFocus] = [new Map(), this.element.matches(":focus-within")];
    let heir;
    for (let position = first; position < stop; position++) {
      const item = this.list.at(position);
      if (!item) continue;
      const key = `${item.picture.id} ${item.picture.version}`;
      const tile = this.#tiles.get(key) ?? this.#options.tile(item);
      const place = this.#placeOf(position);
      tile.style.translate = `${place.left}px ${place.top - shift}px`;
      tile.style.width = `${place.width}px`;
      tile.style.height = `${place.height}px`;
      tile.ariaPosInSet = String(position + 1);
      tile.ariaSetSize = String(this.list.length);
      this.#options.update?.(tile, item);
      tiles.set(key, tile);
      if (position === this.#heir) heir = tile;
    }
    for (const [key, tile] of this.#tiles) if (!tiles.has(key)) tile.remove();
    [...tiles.values()].forEach((tile, order) => {
      const there = this.element.children[order] ?? null;
      if (there !== tile) this.element.insertBefore(tile, there);
    });
    this.#tiles = tiles;
    if (heir && !heir.matches(":focus-within"))
      heir.querySelector("a")?.focus({ preventScroll: true });
    if (heir || (this.#heir ?? -1) < first || (this.#heir ?? -1) >= stop) this.#heir = null;
    if (hadFocus && !this.element.matches(":focus-within"))
      this.element.focus({ preventScroll: true });
    this.#options.onRange(first, stop);
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    if (!this.list.length || event.altKey || event.metaKey) return;
    const top = this.#top() + HEADER;
    const last = this.list.length - 1;
    const from =
      this.#focused() ??
      Math.min(
        last,
        this.#firstWhere((place) => place.top > top),
      );
    const here = this.#placeOf(from);
    const middle = here.left + here.width / 2;
    const inRowAt = (/** @type {number} */ y) =>
      this.#firstWhere((p) => p.top > y || (p.top + p.height > y && p.left + p.width > middle));
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      ArrowUp: inRowAt(here.top - 2 * GAP),
      ArrowDown: Math.min(inRowAt(here.top + here.height + 2 * GAP), last),
      Home: 0,
      End: last,
    };
    const to = targets[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.visit(to);
  }
}

/** @param {MouseEvent} event */
function ignoreRepeats(event) {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}
