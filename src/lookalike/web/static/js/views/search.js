// A query's panel beside its hits.

import { change, filters, listOf, state } from "../address.js";
import { api } from "../api.js";
import { collection, defaultMethod } from "../collection.js";
import { fill, h } from "../dom.js";
import { labelOf } from "../format.js";
import { wantedColors } from "../panels/colors.js";
import { judgedPanel } from "../panels/judged.js";
import { hasMeaning, meaningOffer } from "../panels/words.js";
import { resultsColumn } from "./results.js";

/**
 * A panel has an `element`, a `title`, `update`, an `invitation` for when there is no query, and
 * perhaps `settings`. If it has `search(filters)`, that returns the request for a query of its own.
 * Each of `extras` adds another part to the query.
 */
export function searchView(panel, ...extras) {
  const judged = judgedPanel();
  const [first, second] = [resultsColumn(), resultsColumn()];
  const columns = h("div.columns", {}, first.element, second.element);
  const [body, offer] = [h("div"), meaningOffer()];
  const controls = [panel, ...extras, judged];
  const element = h(
    "div.search",
    {},
    h(
      "aside",
      { "aria-label": "Query" },
      controls.map((each) => each.element),
      panel.settings,
    ),
    body,
  );

  function request(method) {
    const { picture, text } = state;
    const [like, unlike, colors] = [listOf(state.like), listOf(state.unlike), wantedColors()];
    if (!picture && !text && !colors && !like.length) return panel.search?.(filters());
    const region = state.region && listOf(state.region).map(Number);
    const body = { ...filters(), picture, region, text, colors, like, unlike, method };
    return (k) => api("search", { body: { ...body, k } });
  }

  function update() {
    for (const each of controls) each.update();
    const shown = state.text && !hasMeaning() ? offer : columns;
    if (body.firstChild !== shown) fill(body, shown);
    if (shown === offer) return;
    const isPaired = state.view === "search" && Boolean(state.versus);
    const { detail, method: chosen, versus, ...query } = state;
    // The method's controls are beside a picture. Elsewhere, they would steer the search unseen.
    const method = (state.view === "search" && chosen) || defaultMethod();
    columns.classList.toggle("paired", isPaired);
    second.element.hidden = !isPaired;
    for (const [column, name] of isPaired
      ? [
          [first, method],
          [second, versus],
        ]
      : [[first, method]]) {
      column.show({
        key: JSON.stringify([query, name, collection.indexing.runs]),
        subject: `${state.picture} ${state.text}`,
        request: request(name),
        title: isPaired
          ? labelOf(name.includes("+") ? name : name.split(":")[0])
          : state.like && "Refined by your marks",
        invitation: panel.invitation,
        onReset: state.method && (() => change({ method: "", versus: "" })),
      });
    }
  }

  return { element, title: panel.title, update };
}
