// @ts-check
// The query's colours, each with a slider for its share.

/** @import { Wish } from "../shares.js" */
/** @import { Panel } from "../types.js" */

import { change, revise, state } from "../address.js";
import { collection } from "../collection.js";
import { fill, h, iconButton, once, remembered, slider } from "../dom.js";
import { fitted, readColors, restOf, spellColors } from "../shares.js";
import { toast } from "../toast.js";
import { section } from "./section.js";
import { colorName, swatches } from "./swatches.js";

/** The colours before a slider began to move, so that those which gave way can grow back. */
let sliding = { hex: "", from: readColors(), to: "" };

/** @param {Wish[]} colors */
const put = (colors) => change({ colors: spellColors(colors) });

/** @param {string} hex */
function add(hex) {
  const [colors, most] = [readColors(), collection.info.limits.colors];
  if (colors.some((color) => color.hex === hex)) return;
  if (colors.length >= most) return toast(`A search takes up to ${most} colours.`);
  put(fitted([...colors, { hex, share: 0 }]));
}

/** @param {string} hex @param {number} share */
function resize(hex, share) {
  const from = sliding.hex === hex && sliding.to === state.colors ? sliding.from : readColors();
  const moved = { hex, share };
  const colors = from.map((color) => (color.hex === hex ? moved : color));
  sliding = { hex, from, to: spellColors(fitted(colors, moved)) };
  revise(`share of ${hex}`, { colors: sliding.to });
}

/** @param {Wish} color */
function row({ hex }) {
  const name = colorName(hex);
  const share = slider(
    name,
    { min: 0, max: 100, step: 1 },
    (value) => (value ? `${value}%` : `the rest, ${Math.round(restOf(readColors())) || 0}%`),
    (value) => resize(hex, value),
  );
  const well = h("input.well", { type: "color", value: `#${hex}`, "aria-label": `Change ${name}` });
  well.addEventListener("change", () =>
    put(
      readColors().map((each) => (each.hex === hex ? { ...each, hex: well.value.slice(1) } : each)),
    ),
  );
  const remove = once(() => put(readColors().filter((each) => each.hex !== hex)));
  return {
    set: share.set,
    element: h(
      "div.color-row",
      {},
      well,
      share.element,
      iconButton("close", `Remove ${name}`, remove),
    ),
  };
}

/** The colours side by side, each as wide as the share that is searched for. */
export function colorStripes() {
  const colors = readColors();
  return colors.map(({ hex, share }) =>
    h("span", { style: { background: `#${hex}`, width: `${share || restOf(colors)}%` } }),
  );
}

/** @returns {Panel} */
export function colorsPanel() {
  const [bar, list] = [h("div.mix", { "aria-hidden": true }), h("div.stack")];
  const frame = section("Colours", "colors", swatches("Colours to find", add), bar, list);
  const rows = remembered(
    () => readColors().map(({ hex }) => hex),
    () => {
      const made = readColors().map(row);
      fill(
        list,
        made.map(({ element }) => element),
      );
      return made;
    },
  );
  function update() {
    frame.update();
    const [colors, shown] = [readColors(), rows()];
    colors.forEach(({ share }, position) => shown[position].set(share));
    fill(bar, colorStripes()).hidden = !colors.length;
  }
  return { element: frame.element, update };
}
