// @ts-check
// Colours to pick from.

import { h } from "../dom.js";

const COLORS = {
  Red: "#d12b2b",
  Orange: "#f08a24",
  Yellow: "#f5d033",
  Lime: "#8fc640",
  Green: "#2f7d32",
  Teal: "#1c9c9c",
  Sky: "#7db8ea",
  Blue: "#2a5cc8",
  Navy: "#16224d",
  Purple: "#7b3fa8",
  Pink: "#ee86b4",
  Sand: "#dcbc8a",
  Brown: "#75482a",
  Olive: "#6d7036",
  White: "#f7f7f7",
  Grey: "#8a8a8a",
  Black: "#111111",
};

/** @param {string} hex Without its #. */
export const colorName = (hex) =>
  Object.entries(COLORS).find(([, color]) => color === `#${hex}`)?.[0] ?? `#${hex}`;

/** @param {string} label @param {(hex: string) => unknown} onPick */
export function swatches(label, onPick) {
  const named = Object.entries(COLORS).map(([name, color]) =>
    h("button.swatch", {
      "aria-label": name,
      title: name,
      value: color,
      style: { background: color },
      onclick: () => onPick(color.slice(1)),
    }),
  );
  const other = h("input.swatch", {
    type: "color",
    "aria-label": "Another colour",
    title: "Another colour",
    onchange: () => onPick(other.value.slice(1)),
  });
  return h("div.swatches", { role: "group", "aria-label": label }, named, other);
}
