// @ts-check
// Methods as text, such as "cld:weight=2+ehd", and what each one is.

/** @typedef {{ name: string, options: Record<string, string | number> }} Term */

import { aboutMethod } from "./collection.js";
import { labelOf } from "./format.js";

export const MIX = "mix";

/** @type {Record<string, string | undefined>} */
const LINES = {
  combined: "Colour, texture and layout together, and what a picture shows if words are turned on.",
  meaning: "What a picture shows, as a neural model sees it.",
  frcfe: "The eight most frequent of 38 fixed colours.",
  gla: "Up to eight main colours, found by clustering the picture’s own.",
  cld: "Where the colours lie, on a grid of 8 × 8.",
  ehd: "The directions of edges, on a grid of 4 × 4.",
  scd: "How much there is of each colour, wherever it lies.",
  csd: "Which colours there are, and whether they clump or scatter.",
  htd: "How coarse the texture is, and in which direction it runs.",
  threshold: "Ranks only pictures near the query in mean brightness and amount of edges.",
  "threshold-cld": "Ranks only pictures near the query in mean brightness.",
  "threshold-ehd": "Ranks only pictures near the query in amount of edges.",
  look: "Colour, texture and layout, as in Combined but without re-ranking.",
  palette: "The 32 colours that a search by colours reads.",
  grid: "The grid of mean colours that a sketch is compared with.",
  swatches: "The shares of thirteen named colours, without a plain backdrop.",
  miniature: "A tiny version of the picture, made for finding copies.",
  landmarks: "Distinctive spots, made for finding crops and edits.",
  [MIX]: "The mean of several descriptors’ distances, with weights of your choice.",
};

/** @param {string} text @returns {Term[]} */
export const termsOf = (text) =>
  text.split("+").map((term) => {
    const [name, ...options] = term.split(":");
    return { name, options: Object.fromEntries(options.map((option) => option.split("="))) };
  });

/** @param {Term[]} terms */
export const spellTerms = (terms) =>
  terms
    .map(({ name, options }) =>
      [name, ...Object.entries(options).map((o) => o.join("="))].join(":"),
    )
    .join("+");

/** A method's name, or `MIX`. @param {string} text */
export const kindOf = (text) => (/\+|:weight=/.test(text) ? MIX : termsOf(text)[0].name);

/** One line that says what a method is. @param {string} kind */
export const lineAbout = (kind) =>
  LINES[kind] ?? (aboutMethod(kind) ? "A descriptor from another package." : "");

/** A method with all of its options, for a heading. @param {string} text */
export const titleOf = (text) =>
  termsOf(text)
    .filter(({ options }) => options.weight !== "0")
    .map(({ name, options }) => {
      const set = Object.entries(options).map((pair) => pair.join(" ").replace("_", " "));
      return labelOf(name) + (set.length ? ` (${set.join(", ")})` : "");
    })
    .join(" + ");

/** The tests that a threshold method makes, with their tolerances. @param {string} text */
export function tolerancesOf(text) {
  const [{ name, options }] = termsOf(text);
  const usual = Object.entries(aboutMethod(name)?.tolerances ?? {});
  return new Map(usual.map(([option, value]) => [option, Number(options[option] ?? value)]));
}
