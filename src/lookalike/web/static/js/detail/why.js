// @ts-check
// How alike two pictures are. In every chart, a longer bar means more alike.

/** @import { Explanation, Gap } from "../types.js" */

import { h } from "../dom.js";
import { figure, labelOf, percent } from "../format.js";
import { lineAbout } from "../methods.js";

/** @param {string} label @param {number} share @param {string} [note] */
const bar = (label, share, note) =>
  h(
    "div.measure",
    {},
    h("span", {}, label),
    h("span.track", {}, h("span", { style: { width: percent(share) } })),
    h("span.value", {}, percent(share)),
    note && h("small", {}, note),
  );

/** @param {Explanation} explanation */
export function why({ summary, overall, likeness, aspects, fits }) {
  const wishes = Object.entries(fits);
  const figures = [
    overall !== null && wishes.length > 0 && `${percent(overall)} fit`,
    likeness !== null && `${percent(likeness)} alike`,
  ];
  return h(
    "section.why",
    {},
    h(
      "div",
      {},
      h("p.verdict", {}, summary),
      h(
        "p.hint",
        {},
        h("strong", {}, figures.filter(Boolean).join(", ")),
        " Unrelated photographs get about 6%. Marks and re-ranking change the order of the hits,",
        " and never these figures.",
      ),
    ),
    h(
      "div",
      {},
      [...Object.entries(aspects), ...wishes].map(([name, share]) => bar(labelOf(name), share)),
    ),
  );
}

/** @param {Gap[]} gaps */
export const byDescriptor = (gaps) =>
  h(
    "section",
    {},
    h("h3", {}, "Likeness by descriptor"),
    h(
      "p.hint",
      {},
      "A descriptor is one way to sum a picture up. Each distance is on its own scale.",
    ),
    h(
      "div.descriptors",
      {},
      gaps.map(({ descriptor, likeness, distance }) =>
        bar(
          labelOf(descriptor),
          likeness,
          `${lineAbout(descriptor)} Distance ${figure(distance)}.`,
        ),
      ),
    ),
  );
