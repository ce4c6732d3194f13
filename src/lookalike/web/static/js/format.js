// @ts-check
// Values as people read them.

/** @import { MethodInfo, Picture } from "./types.js" */

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;
/** @param {number} value */
export const figure = (value) => String(Number(value.toPrecision(3)));
/** @param {string[]} words */
export const joined = (words) => new Intl.ListFormat("en-GB").format(words);
/** @param {string} text */
export const sentence = (text) =>
  text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
/** @param {string} path */
export const lastNameIn = (path) => path.split(/[/\\]/).pop() || path;
/** @param {Picture} picture */
export const nameOf = (picture) => lastNameIn(picture.path) || "Your picture";

/** @param {number} bytes */
export function fileSize(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** Resolution, file size and date, as far as they are known. @param {Picture} picture */
export function factsOf({ width, height, size, format, taken, modified }) {
  const day = (/** @type {string | number} */ time) =>
    new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  return [
    width && `${width} × ${height}`,
    size && `${fileSize(size)} ${format.toUpperCase()}`,
    taken ? `taken ${day(taken)}` : modified && `saved ${day(modified * 1000)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

const LABELS = new Map([
  ["color", "Colour"],
  ["colors", "Colours"],
]);

/**
 * Take the methods' titles from the server, which knows those of other packages too.
 * @param {MethodInfo[]} methods
 */
export function learnLabels(methods) {
  for (const { name, title } of methods) LABELS.set(name, title);
}

/** The name of a method, a descriptor or an aspect. @param {string} name */
export const labelOf = (name) =>
  LABELS.get(name) ?? (/[:+]/.test(name) ? name : sentence(name).slice(0, -1));
