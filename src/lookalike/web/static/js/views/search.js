// A query's panel beside its hits.

import { change, filters, listOf, state } from "../address.js";
import { api } from "../api.js";
import { collection, defaultMethod } from "../collection.js";
import { h } from "../dom.js";
import { labelOf } from "../format.js";
import { judgedPanel } from "../panels/judged.js";
import { resultsColumn } from "./results.js";

/**
 * A panel has an `element`, a `title`, `update`, perhaps `settings`, and `search(shared)`, which returns the request
 * for the hits. Without a query it returns null, and its `invitation` is shown.
 */
export function searchView(panel) {
  const judged = judgedPanel();
  const [first, second] = [resultsColumn(), resultsColumn()];
  const columns = h("div.columns", {}, first.element, second.element);
  const element = h(
    "div.search",
    {},
    h("aside", { "aria-label": "Query" }, panel.element, judged.element, panel.settings),
    columns,
  );

  function request(method) {
    const [like, unlike] = [listOf(state.like), listOf(state.unlike)];
    const picture = state.view === "search" ? state.picture : like.shift();
    if (!picture) return panel.search?.(filters());
    const region = state.region && listOf(state.region).map(Number);
    const body = { ...filters(), picture, region, like, unlike, method };
    return (k) => api("search", { body: { ...body, k } });
  }

  function update() {
    panel.update();
    judged.update();
    const isPaired = state.view === "search" && Boolean(state.versus);
    const { detail, method = defaultMethod(), versus, ...query } = state;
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
        subject: state.picture,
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
