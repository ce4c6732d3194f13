// @ts-check
// What each descriptor sees in one picture, or in two side by side.

/** @import { Child, Subject, Swatch } from "../types.js" */

import { imageOf } from "../api.js";
import { copyButton } from "../clipboard.js";
import { h } from "../dom.js";
import { labelOf, nameOf, percent } from "../format.js";
import { lineAbout } from "../methods.js";

const EDGE_TYPES = ["vertical", "horizontal", "45°", "135°", "no direction"];

/** @type {Record<string, string | undefined>} */
const ACRONYMS = {
  frcfe: "FRCFE is the paper’s fast method, so these are not the picture’s exact colours.",
  gla: "GLA is the Generalised Lloyd Algorithm.",
};

/** @param {Swatch} swatch */
const hexButton = ({ color, share }) =>
  copyButton(
    [
      h("span.dot", { style: { background: color } }),
      h("code", {}, color),
      h("small", {}, percent(share)),
    ],
    () => color,
    { class: "hex", title: `Copy ${color}` },
  );

/** @param {Swatch[]} colors */
function palette(colors) {
  const stripes = colors.map(({ color, share }) =>
    h("span", { style: { background: color, flex: String(100 * share) } }),
  );
  return [h("div.mix", {}, stripes), h("div.hexes", {}, colors.map(hexButton))];
}

/** @param {Subject[]} subjects */
export function figures(subjects) {
  /** @param {string} name @param {Child} note */
  const section = (name, note = ACRONYMS[name]) =>
    h(
      "section",
      {},
      h("h3", {}, labelOf(name)),
      h("p.hint", {}, `${lineAbout(name)} `, note),
      h(
        "div.pair",
        {},
        subjects.map(({ picture, palettes }) =>
          h(
            "div.plate",
            {},
            imageOf(picture, `figures/${name}`, { alt: `${labelOf(name)} of ${nameOf(picture)}` }),
            palettes[name] && palette(palettes[name]),
          ),
        ),
      ),
    );
  const legend = h(
    "span.legend",
    {},
    EDGE_TYPES.map((type) => h("span", {}, type)),
  );
  return h(
    "div.sections",
    {},
    section("frcfe"),
    section("gla"),
    section("cld"),
    section("ehd", legend),
  );
}
