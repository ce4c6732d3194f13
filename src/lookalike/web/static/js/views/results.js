// One ranking, which grows as the user scrolls.

import { filters, listOf, state } from "../address.js";
import { latestOnly } from "../api.js";
import { collection, isIndexing } from "../collection.js";
import { showDetail } from "../detail/dialog.js";
import { button, fill, h, notice } from "../dom.js";
import { clearFilters } from "../filters.js";
import { counted, figure } from "../format.js";
import { Grid } from "../grid.js";
import { showScore, tile } from "../tile.js";

const FIRST_HITS = 60;
const SCROLL_A_HIT = 20;

function notesOn({ counts, left_out }) {
  return [
    counts &&
      `${counts.accepted.toLocaleString()} accepted, ${counts.rejected.toLocaleString()} rejected`,
    counts?.color_threshold != null && `CTh ${figure(counts.color_threshold)}`,
    counts?.edge_threshold != null && `ETh ${figure(counts.edge_threshold)}`,
    left_out && `${counted(left_out, "picture")} left out, for lack of a descriptor`,
    isIndexing() && "among the pictures indexed so far",
  ]
    .filter(Boolean)
    .join(" · ");
}

function nothingFound({ counts }) {
  if (counts?.rejected) return notice("Every picture was rejected", "Widen the tolerances.");
  if (!Object.keys(filters()).length)
    return notice("Nothing to show", "The index holds no other picture yet.");
  return notice(
    "Nothing found",
    "No other picture passes the filters.",
    button("Clear the filters", clearFilters),
  );
}

export function resultsColumn() {
  const grid = new Grid({
    label: "Hits",
    tile: ({ picture }) => tile(picture, grid, { canJudge: true }),
    update: showScore,
    onEnd: () => shown.more && !element.ariaBusy && load(wanted, shown.more),
  });
  const [summary, message] = [h("p.summary", { role: "status" }), h("div")];
  const element = h("section.results", {}, summary, grid.element, message);
  let wanted;
  let shown = {};

  function present(search, hits, notes, more) {
    shown = { subject: search.subject, more };
    fill(
      summary,
      hits.length && h("strong", {}, search.title || "Most alike first"),
      notes && h("span", {}, notes),
    );
    grid.show(hits);
  }

  // While the user paints or slides, answers that are a moment old are still worth showing.
  const load = latestOnly(async (search, k) => {
    element.ariaBusy = "true";
    try {
      const results = search.request && (await search.request(k));
      const rejected = listOf(state.unlike);
      const hits = results?.hits.filter(({ picture }) => !rejected.includes(picture.id)) ?? [];
      const most = collection.info.limits.k;
      fill(message, results ? !hits.length && nothingFound(results) : notice(...search.invitation));
      const isReturn = !grid.items.length && history.state?.scrollY;
      present(
        search,
        hits,
        results && notesOn(results),
        results?.hits.length === k && k < most && Math.min(most, 3 * k),
      );
      if (isReturn) scrollTo(0, history.state.scrollY);
      showDetail(grid);
    } catch (error) {
      const retry = button("Try again", () => load(wanted, FIRST_HITS));
      fill(
        message,
        notice(
          "That search did not work",
          error.message,
          retry,
          search.onReset && button("Use the default method", search.onReset),
        ),
      );
      present(search, []);
    }
    element.ariaBusy = null;
  });

  function show(search) {
    if (search.key === wanted?.key) return grid.show(grid.items);
    if (search.subject !== shown.subject) present(search, []);
    // Enough hits to reach the place that the user is at, or has come back to.
    const depth = Math.max(scrollY, history.state?.scrollY ?? 0);
    const k = Math.min(FIRST_HITS + Math.ceil(depth / SCROLL_A_HIT), collection.info.limits.k);
    load((wanted = search), k);
  }

  return { element, show };
}
