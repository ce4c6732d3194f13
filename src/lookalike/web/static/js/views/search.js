// @ts-check
// The editors of the query, beside its hits.

/** @import { View } from "../types.js" */

import { FILTERS, pick, returningTo, state } from "../address.js";
import { h, remembered } from "../dom.js";
import { colorsPanel } from "../panels/colors.js";
import { judgedPanel } from "../panels/judged.js";
import { methodPanel } from "../panels/method.js";
import { picturePanel } from "../panels/picture.js";
import { sketchPanel } from "../panels/sketch.js";
import { hasMeaning, meaningOffer } from "../panels/words.js";
import { PARTS, hasPictures, hasQuery } from "../query.js";
import { partsBar } from "./parts.js";
import { resultsColumn } from "./results.js";

/** @returns {View} */
export function searchView() {
  const panels = [picturePanel(), judgedPanel(), colorsPanel(), sketchPanel(), methodPanel()];
  const [parts, offer] = [partsBar({ withQuery: true }), meaningOffer()];
  const [first, second] = [resultsColumn("method"), resultsColumn("versus")];
  const columns = h("div.columns", {}, first.element, second.element);
  const body = h("div.found", {}, parts.element, offer, columns);
  const editors = h(
    "aside",
    { "aria-label": "Query" },
    panels.map((panel) => panel.element),
  );

  const showBestHits = remembered(
    () => pick([...PARTS, ...FILTERS, "method", "versus"]),
    () => {
      const covered = document.querySelector(".top")?.getBoundingClientRect().bottom ?? 0;
      const hidden = Math.max(0, covered) - body.getBoundingClientRect().top;
      if (!returningTo && hidden > 0) scrollBy(0, -hidden);
    },
  );

  function update() {
    for (const each of [...panels, parts]) each.update();
    offer.hidden = !state.text || hasMeaning();
    columns.hidden = !offer.hidden;
    second.element.hidden = !(state.versus && hasPictures() && hasQuery());
    columns.classList.toggle("paired", !second.element.hidden);
    showBestHits();
    for (const column of [first, second]) if (column.element.checkVisibility()) column.update();
  }

  return {
    element: h("div.search", {}, editors, body),
    title: "Search",
    update,
    sequence: () => (state.side === "versus" ? second : first).sequence,
  };
}
