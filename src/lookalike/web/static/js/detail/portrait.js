// @ts-check
// A picture with its facts, and what can be done with it.

/** @import { Subject } from "../types.js" */

import { addressOf, imageOf } from "../api.js";
import { copyButton } from "../clipboard.js";
import { h, linkButton } from "../dom.js";
import { factsOf, nameOf, percent } from "../format.js";
import { searchLink } from "../query.js";
import { isSelected, toggleSelected } from "../selection.js";
import { spellColors } from "../shares.js";
import { showFullSize } from "./fullsize.js";

/** @param {Subject} subject */
function metadata({ picture, colors }) {
  const named = colors.map(({ name, hex, share }) =>
    h("span", {}, h("span.dot", { style: { background: hex } }), `${name} ${percent(share)}`),
  );
  return h(
    "dl.metadata",
    {},
    Object.entries(picture.metadata).map(([key, value]) => [
      h("dt", {}, key),
      h("dd", {}, [value].flat().join(", ")),
    ]),
    named.length && [h("dt", {}, "colours"), h("dd", {}, named)],
  );
}

/** GLA's colours are the picture's own. FRCFE's are only the nearest of 38. @param {Subject} subject */
function ownColors({ palettes, colors }) {
  const swatches = palettes.gla ?? colors.map(({ hex, share }) => ({ color: hex, share }));
  return spellColors(
    swatches
      .map(({ color, share }) => ({ hex: color.slice(1), share: Math.floor(100 * share) }))
      .filter(({ share }) => share)
      .slice(0, 8),
  );
}

/** @param {Subject} subject */
function actions(subject) {
  const [{ picture }, colors] = [subject, ownColors(subject)];
  const selectLabel = () => (isSelected(picture) ? "Unselect" : "Select");
  const selector = linkButton(selectLabel(), () => {
    toggleSelected(picture);
    selector.textContent = selectLabel();
  });
  const download = (/** @type {string} */ kind, /** @type {string} */ label) =>
    h("a", { href: addressOf(picture.id, kind), download: true }, label);
  return h(
    "span.links",
    {},
    picture.has_pixels && linkButton("Full size", () => showFullSize(picture)),
    picture.path && copyButton("Copy path", () => picture.path, { class: "link" }),
    picture.modified !== null && download("original", "Download the original"),
    picture.path && selector,
    searchLink({ picture: picture.id }, {}, "More like this"),
    colors && searchLink({ colors }, {}, "Search by these colours"),
    download("mpeg7", "MPEG-7 XML"),
  );
}

/** @param {Subject} subject @param {string} role */
export function portrait(subject, role) {
  const { picture } = subject;
  const image = imageOf(picture, "image", { alt: nameOf(picture) });
  if (picture.has_pixels) image.addEventListener("click", () => showFullSize(picture));
  return h(
    "figure.portrait",
    {},
    image,
    h(
      "figcaption",
      {},
      h("strong", {}, role && h("span.tag", {}, role), nameOf(picture)),
      h("small.path", {}, picture.path),
      h("small", {}, factsOf(picture)),
      metadata(subject),
      actions(subject),
    ),
  );
}
