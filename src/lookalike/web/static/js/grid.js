// Pictures in justified rows. Only the rows near the screen exist, however long the list is.

import { h } from "./dom.js";

const GAP = 6;
const MARGIN = 700;

const shapeOf = ({ width, height }) => Math.min(2.4, Math.max(0.6, width / height || 1.5));

export class Grid {
  /** Objects with a `picture`. */
  items = [];
  #places = [];
  #tiles = new Map();
  #width = 0;
  #options;

  /** `tile(item)` makes an element, `update(tile, item, position)` fills it, `onEnd` asks for more. */
  constructor(options) {
    this.#options = options;
    this.element = h("ul.grid", {
      "aria-label": options.label,
      onkeydown: (event) => this.#move(event),
    });
    new ResizeObserver(() => {
      if (this.element.clientWidth !== this.#width)
        requestAnimationFrame(() => this.show(this.items));
    }).observe(this.element);
    addEventListener("scroll", () => this.#draw(), { passive: true });
    addEventListener("resize", () => this.#draw());
  }

  /** Show other items. The keyboard's focus stays at its place in the order. */
  show(items) {
    const focused = this.element.querySelector(".tile:focus-within")?.ariaPosInSet;
    this.items = items;
    this.#width = this.element.clientWidth;
    this.#places = this.#width
      ? justify(
          items.map(({ picture }) => shapeOf(picture)),
          this.#width,
        )
      : [];
    const last = this.#places.at(-1);
    this.element.style.height = `${last ? last.top + last.height : 0}px`;
    this.#draw();
    if (focused && !this.element.matches(":focus-within"))
      this.#focus(focused - 1, { preventScroll: true });
  }

  #focus(position, options) {
    this.#tiles.get(this.items[position]?.picture.id)?.querySelector("a").focus(options);
  }

  #draw() {
    if (!this.element.clientWidth) return;
    const top = -this.element.getBoundingClientRect().top;
    const first = firstWhere(this.#places, (place) => place.top + place.height > top - MARGIN);
    const stop = firstWhere(this.#places, (place) => place.top > top + innerHeight + MARGIN);
    const tiles = new Map();
    for (let position = first; position < stop; position++) {
      const item = this.items[position];
      const { left, top, width, height } = this.#places[position];
      const tile = this.#tiles.get(item.picture.id) ?? this.#options.tile(item);
      Object.assign(tile.style, {
        translate: `${left}px ${top}px`,
        width: `${width}px`,
        height: `${height}px`,
      });
      tile.ariaPosInSet = position + 1;
      tile.ariaSetSize = this.items.length;
      this.#options.update?.(tile, item, position);
      tiles.set(item.picture.id, tile);
    }
    for (const [id, tile] of this.#tiles) if (!tiles.has(id)) tile.remove();
    [...tiles.values()].forEach((tile, order) => {
      const there = this.element.children[order] ?? null;
      if (there !== tile) this.element.insertBefore(tile, there);
    });
    this.#tiles = tiles;
    if (stop && stop === this.items.length) this.#options.onEnd();
  }

  #move(event) {
    const from = event.target.closest(".tile").ariaPosInSet - 1;
    const here = this.#places[from];
    const middle = here.left + here.width / 2;
    const inRowAt = (y) =>
      firstWhere(
        this.#places,
        (p) => p.top > y || (p.top + p.height > y && p.left + p.width > middle),
      );
    const to = {
      ArrowLeft: () => from - 1,
      ArrowRight: () => from + 1,
      ArrowUp: () => inRowAt(here.top - 2 * GAP),
      ArrowDown: () => Math.min(inRowAt(here.top + here.height + 2 * GAP), this.items.length - 1),
    }[event.key]?.();
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#focus(to);
  }
}

/** A place for each shape, in rows that fill the width. */
function justify(shapes, width) {
  const aim = width < 700 ? 125 : 165;
  const places = [];
  for (let start = 0, top = 0; start < shapes.length;) {
    let [stop, sum, height] = [start, 0, Infinity];
    while (stop < shapes.length && height > aim * 1.15) {
      sum += shapes[stop++];
      height = (width - GAP * (stop - start - 1)) / sum;
    }
    height = height > aim * 1.15 ? aim : height;
    for (let left = 0; start < stop; left += shapes[start++] * height + GAP) {
      places.push({ left, top, width: shapes[start] * height, height });
    }
    top += height + GAP;
  }
  return places;
}

/** The position of the first element that passes a test which all later ones pass too. */
function firstWhere(list, test) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
