// @ts-check
// Colours with shares. The address holds them as "d12b2b:30,16224d": those without divide the rest.

/** @typedef {{ hex: string, share: number }} Wish A share is in percent, and 0 if there is none. */

import { listOf, state } from "./address.js";

const LEAST_OF_THE_REST = 10;

/** @param {Wish[]} colors */
const total = (colors) => colors.reduce((sum, { share }) => sum + share, 0);

/**
 * Colours that a picture can hold: the shares shrink to fit, and to leave some to those without.
 * @param {Wish[]} colors
 * @param {Wish} [favoured] Shrinks last.
 */
export function fitted(colors, favoured) {
  const stated = colors.filter(({ share }) => share);
  const others = stated.filter((color) => color !== favoured);
  const room = 100 - LEAST_OF_THE_REST * (colors.length - stated.length);
  if (total(stated) <= room) return colors;
  const own = Math.min(favoured?.share ?? 0, room - others.length);
  // Each keeps 1%, since no share at all would mean "the rest".
  const scale = (room - own - others.length) / (total(others) - others.length || 1);
  return colors.map((color) => ({
    hex: color.hex,
    share: color === favoured ? own : color.share && 1 + Math.floor((color.share - 1) * scale),
  }));
}

/** The colours in the address. Two rows of one colour add up. @returns {Wish[]} */
export function readColors() {
  const rows = listOf(state.colors?.toLowerCase())
    .map((text) => text.split(":"))
    .filter(([hex]) => /^[0-9a-f]{6}$/.test(hex))
    .map(([hex, share]) => ({ hex, share: Math.max(0, Math.ceil(Number(share)) || 0) }));
  const byHex = Map.groupBy(rows, ({ hex }) => hex);
  const colors = [...byHex].map(([hex, same]) => ({ hex, share: total(same) }));
  const isPossible = total(colors) + colors.filter(({ share }) => !share).length <= 100;
  return isPossible ? colors : fitted(colors);
}

/** @param {Wish[]} colors */
export const spellColors = (colors) =>
  colors.map(({ hex, share }) => (share ? `${hex}:${share}` : hex)).join();

/** The share that each colour without one is searched with. @param {Wish[]} colors */
export const restOf = (colors) =>
  (100 - total(colors)) / colors.filter(({ share }) => !share).length;

/** The colours as the API takes them, if there are any. */
export function wantedColors() {
  const pairs = readColors().map(({ hex, share }) => [`#${hex}`, share / 100 || null]);
  return pairs.length ? Object.fromEntries(pairs) : undefined;
}
