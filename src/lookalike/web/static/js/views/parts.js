// @ts-check
// All that steers what is shown, in one row. Each part can be taken away alone.

/** @import { Child, Panel } from "../types.js" */
/** @typedef {{ label: string, names: string[], face?: Child }} Part */

import { attempt, change, listOf, pick, state, without } from "../address.js";
import { addressOf } from "../api.js";
import { button, fill, h, icon, linkButton, once, remembered } from "../dom.js";
import { counted } from "../format.js";
import { activeFilters, funnelLine } from "../funnel.js";
import { titleOf } from "../methods.js";
import { colorStripes } from "../panels/colors.js";
import { PARTS, clearQuery, earlierWishes } from "../query.js";
import { paint } from "../strokes.js";

const OF_THE_QUERY = [...PARTS, "method", "versus"];

function smallSketch() {
  const canvas = h("canvas.face", { width: 72, height: 48 });
  paint(canvas);
  return canvas;
}

/** @returns {Part[]} */
function queryParts() {
  const { text, picture, region, colors, sketch, like, unlike, method, versus } = state;
  return [
    text && { label: `“${text}”`, names: ["text"] },
    picture && {
      label: "Picture",
      names: ["picture", "region"],
      face: h("img.face", { src: addressOf(picture, "thumbnail"), alt: "" }),
    },
    region && { label: "Box", names: ["region"] },
    colors && { label: "Colours", names: ["colors"], face: h("span.face.mix", {}, colorStripes()) },
    sketch && { label: "Sketch", names: ["sketch"], face: smallSketch() },
    like && { label: counted(listOf(like).length, "good mark"), names: ["like"] },
    unlike && { label: counted(listOf(unlike).length, "bad mark"), names: ["unlike"] },
    method && { label: `Pictures by ${titleOf(method)}`, names: ["method"] },
    versus && { label: `Beside ${titleOf(versus)}`, names: ["versus"] },
  ].filter((part) => typeof part === "object");
}

/** @param {Part} part */
const chip = ({ label, names, face }) =>
  button(
    [face, h("span.label", {}, label), icon("close")],
    once(() => change(without(names))),
    { "aria-label": `Remove ${label}`, title: `Remove ${label}` },
  );

/** @param {{ withQuery: boolean }} options @returns {Panel} */
export function partsBar({ withQuery }) {
  const chips = h("div.parts.keeps-focus", { role: "group", "aria-label": "Parts of the search" });
  const outcome = funnelLine();
  const draw = remembered(
    () => [withQuery && pick(OF_THE_QUERY), activeFilters(), earlierWishes()?.label, attempt],
    () => {
      const own = withQuery ? queryParts() : [];
      const all = [...own, ...activeFilters()];
      const earlier = withQuery && earlierWishes();
      fill(
        chips,
        all.map(chip),
        earlier && linkButton(earlier.label, once(earlier.restore)),
        own.length > 1 && linkButton("Start again", once(clearQuery)),
      );
    },
  );
  const update = () => {
    draw();
    outcome.update();
  };
  return { element: h("div.steering", {}, chips, outcome.element), update };
}
