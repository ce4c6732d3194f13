// One ranking, which grows as the user scrolls.

import { filters, listOf, state } from "../address.js";
import { latestOnly } from "../api.js";
import { collection, isIndexing } from "../collection.js";
import { showDetail } from "../detail/dialog.js";
import { button, fill, h, notice } from "../dom.js";
import { clearFilters } from "../filters.js";
import { counted, figure } from "../format.js";
import { Grid } from "../grid.js";
import { fillMeaning } from "../panels/words.js";
import { showScore, tile } from "../tile.js";

const FIRST_HITS = 60;
const SCROLL_A_HIT = 20;
const LINK = { class: "link" };

function notesOn({ counts, left_out }) {
  return [
    counts &&
      `${counts.accepted.toLocaleString()} accepted, ${counts.rejected.toLocaleString()} rejected`,
    counts?.color_threshold != null && `CTh ${figure(counts.color_threshold)}`,
    counts?.edge_threshold != null && `ETh ${figure(counts.edge_threshold)}`,
    left_out &&
      counted(left_out, "picture") +
        (state.text ? " not seen yet by words" : " left out, for lack of a descriptor"),
    isIndexing() && !left_out && "among the pictures indexed so far",
  ]
    .filter(Boolean)
    .join(" · ");
}

function nothingFound({ counts, left_out }) {
  if (state.text && left_out)
    return notice("Nothing to show yet", "The model is still to look at the pictures.");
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
  const gridOf = (label) => {
    const own = new Grid({
      label,
      tile: ({ picture }) => tile(picture, own, { canJudge: true }),
      update: showScore,
      onEnd: () =>
        own === shown.last && shown.more && !element.ariaBusy && load(wanted, shown.more),
    });
    return own;
  };
  const [grid, weakGrid] = [gridOf("Hits"), gridOf("Weak hits")];
  const [summary, message] = [h("p.summary", { role: "status" }), h("div")];
  const divider = h(
    "p.summary.weak",
    { hidden: true },
    h("strong", {}, "Weak hits"),
    h("span", {}, "The nearest of the rest, which probably show something else"),
  );
  const element = h(
    "section.results",
    {},
    summary,
    grid.element,
    divider,
    weakGrid.element,
    message,
  );
  let wanted;
  let shown = {};

  function present(search, hits, results, more) {
    const { false: good = [], true: rest = [] } = Object.groupBy(hits, (hit) => hit.is_weak);
    const notes = results && notesOn(results);
    const unseen = state.text && results?.left_out;
    const title = search.title || (state.text ? "Best fit first" : "Most alike first");
    shown = { subject: search.subject, more, last: rest.length ? weakGrid : grid };
    fill(
      summary,
      hits.length &&
        h("strong", {}, good.length ? title : `No picture seems to show “${state.text}”`),
      notes && h("span", {}, notes),
      unseen && isIndexing() && button("Search again", () => load(wanted, FIRST_HITS), LINK),
      unseen &&
        !isIndexing() &&
        collection.info.can_add_folders &&
        button("Look at them", fillMeaning, LINK),
    );
    divider.hidden = !rest.length;
    grid.show(good);
    weakGrid.show(rest);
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
      const isReturn = !shown.last?.items.length && history.state?.scrollY;
      present(
        search,
        hits,
        results,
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
    if (search.key === wanted?.key)
      return [grid, weakGrid].forEach((each) => each.show(each.items));
    if (search.subject !== shown.subject) present(search, []);
    // Enough hits to reach the place that the user is at, or has come back to.
    const depth = Math.max(scrollY, history.state?.scrollY ?? 0);
    const k = Math.min(FIRST_HITS + Math.ceil(depth / SCROLL_A_HIT), collection.info.limits.k);
    load((wanted = search), k);
  }

  return { element, show };
}
