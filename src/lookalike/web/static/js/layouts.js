// @ts-check
// Where the tiles of a grid go.

/** @import { Item } from "./types.js" */
/** @typedef {{ left: number, top: number, width: number, height: number }} Place */
/** @typedef {{ length: number, at(position: number): Item | undefined }} List */
/** @typedef {(position: number) => Place} Layout */

import { clamp } from "./dom.js";

export const GAP = 6;

const NARROW = 700;

/** Equal squares, whose places are known before their pictures are. @param {number} width */
export function squares(width) {
  const columns = Math.max(2, Math.round(width / (width < NARROW ? 125 : 175)));
  const step = (width + GAP) / columns;
  /** @type {Layout} */
  return (position) => ({
    left: (position % columns) * step,
    top: Math.floor(position / columns) * step,
    width: step - GAP,
    height: step - GAP,
  });
}

/**
 * Rows that fill the width, in which pictures keep their shapes.
 * @param {number} width
 * @param {List} list
 * @returns {Layout}
 */
export function justified(width, list) {
  // On a small screen, each tile has to stay large enough for a finger on each of its buttons.
  const [aim, slimmest, widest] = width < NARROW ? [145, 0.9, 1.6] : [165, 0.7, 2.4];
  const shapes = Array.from({ length: list.length }, (_, position) => {
    const picture = list.at(position)?.picture;
    return clamp((picture && picture.width / picture.height) || 1.5, slimmest, widest);
  });
  /** @type {Place[]} */
  const places = [];
  for (let start = 0, top = 0; start < shapes.length;) {
    let [stop, sum, height] = [start, 0, Infinity];
    for (; stop < shapes.length; sum += shapes[stop++]) {
      const lower = (width - GAP * (stop - start)) / (sum + shapes[stop]);
      if (aim / lower > height / aim) break;
      height = lower;
    }
    if (stop === shapes.length) height = Math.min(height, 1.15 * aim);
    for (let left = 0; start < stop; left += shapes[start++] * height + GAP)
      places.push({ left, top, width: shapes[start] * height, height });
    top += height + GAP;
  }
  return (position) => places[position];
}
