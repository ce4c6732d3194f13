// @ts-check
// One ranking, which grows as the user scrolls.

/** @import { Item, Panel, Results, Sequence } from "../types.js" */

import { arrive, change, filters, redraw, returningTo, state, tryAgain } from "../address.js";
import { api, latestOnly, messageOf } from "../api.js";
import { collection, edition, isIndexing } from "../collection.js";
import { button, fill, h, linkButton, notice, remembered } from "../dom.js";
import { isFocusFree, keepingFocus } from "../focus.js";
import { counted } from "../format.js";
import { clearFilters, isFiltered } from "../funnel.js";
import { Grid } from "../grid.js";
import { justified } from "../layouts.js";
import { titleOf } from "../methods.js";
import { fillMeaning } from "../panels/words.js";
import { hasPictures, hasQuery, methodOf, queryOf } from "../query.js";
import { selectAll } from "../selection.js";
import { tile, updateTile } from "../tile.js";
import { chooseFile } from "../upload.js";

const FIRST_HITS = 60;

/** @param {Results} results */
const notesOn = ({ counts, left_out }) =>
  [
    counts &&
      `${counts.accepted.toLocaleString()} accepted, ${counts.rejected.toLocaleString()} rejected`,
    left_out &&
      counted(left_out, "picture") +
        (state.text ? " not seen yet by words" : " left out, for lack of a descriptor"),
    isIndexing() && !left_out && "among the pictures indexed so far",
  ]
    .filter(Boolean)
    .join(" · ");

/** @param {Results | null} results */
function inPlaceOfHits(results) {
  if (!results)
    return notice(
      "What are you looking for?",
      "Type some words, add a picture, pick colours or paint a sketch. They all work together.",
    );
  if (state.text && results.left_out)
    return notice("Nothing to show yet", "The model is still to look at the pictures.");
  if (results.counts?.rejected)
    return notice("Every picture was rejected", "Widen the tolerances, under “How to compare”.");
  if (!isFiltered()) return notice("Nothing to show", "The index holds no other picture yet.");
  const clear = button("Clear the filters", clearFilters);
  return notice("Nothing found", "No other picture passes the filters.", clear);
}

/** @param {unknown} error @param {string} side */
function failure(error, side) {
  const status = /** @type {{ status?: number }} */ (error).status;
  const isRefused = status === 400 || status === 422;
  return notice(
    "That search did not work",
    messageOf(error),
    status === 404 && button("Choose the picture", chooseFile),
    button("Try again", tryAgain),
    isRefused && isFiltered() && button("Clear the filters", clearFilters),
    isRefused &&
      state[side] &&
      button("Use the default method", () => change({ method: "", versus: "" })),
  );
}

/** @param {string} side The setting with its method. @returns {Panel & { sequence: Sequence }} */
export function resultsColumn(side) {
  /** @param {string} label */
  function gridOf(label) {
    /** @type {Grid} */
    const own = new Grid({
      label,
      layout: justified,
      tile: ({ picture }) => tile(picture, side),
      update: updateTile,
      onRange(_, stop) {
        const isLast = own === (weakGrid.list.length ? weakGrid : grid);
        if (isLast && stop && stop === own.list.length) loadMore();
      },
    });
    return own;
  }
  const [grid, weakGrid] = [gridOf("Hits"), gridOf("Weak hits")];
  const [summary, message] = [h("p.summary"), h("div")];
  const divider = h(
    "p.summary.weak",
    { hidden: true },
    h("strong", {}, "Weak hits"),
    h("span", {}, "The nearest of the rest, which probably show something else"),
  );
  const element = h("div.results", {}, summary, grid.element, divider, weakGrid.element, message);

  const request = () => (hasQuery() ? { ...filters(), ...queryOf(side), explain: true } : null);
  const subject = () => [state.picture, state.text].join();
  /** @type {{ request?: string, subject?: string, k: number, results: Results | null, hits: Item[] }} */
  let shown = { k: 0, results: null, hits: [] };
  let [searches, loading] = [0, Promise.resolve()];

  const hasMore = () =>
    shown.hits.length >= shown.k && shown.k > 0 && shown.k < collection.info.limits.k;
  const positionOf = (/** @type {string | undefined} */ id) =>
    shown.hits.findIndex(({ picture }) => picture.id === id);

  function loadMore() {
    if (element.ariaBusy || !hasMore()) return loading;
    return load(Math.min(collection.info.limits.k, 3 * shown.k));
  }

  /** @param {number} k */
  function load(k) {
    element.ariaBusy = "true";
    return (loading = fetchHits(k, request(), subject(), ++searches));
  }

  function heading() {
    if (!grid.list.length) return `No picture seems to show “${state.text}”`;
    if (state.versus && hasPictures()) return titleOf(methodOf(side));
    return "Best hits first";
  }

  /** @param {typeof shown} answer */
  function present(answer) {
    const { results, hits } = (shown = answer);
    const [good, weak] = [false, true].map((kind) => hits.filter((hit) => hit.is_weak === kind));
    divider.hidden = !weak.length;
    grid.show(good);
    weakGrid.show(weak);
    const unseen = state.text && results?.left_out;
    const notes = results && notesOn(results);
    fill(
      summary,
      hits.length && h("strong", { role: "status" }, heading()),
      notes && h("span", {}, notes),
      hits.length && [
        h(
          "span.wide",
          {},
          "Each % compares one hit with the query. Marks and re-ranking only move hits.",
        ),
        linkButton(`Select these ${hits.length.toLocaleString()}`, () =>
          selectAll(hits.map(({ picture }) => picture)),
        ),
      ],
      unseen && isIndexing() && linkButton("Search again", tryAgain),
      unseen &&
        !isIndexing() &&
        collection.info.can_add_folders &&
        linkButton("Look at them", fillMeaning),
    );
  }

  /** @param {number} position @param {"visit" | "focus"} how */
  function turnTo(position, how) {
    if (position < grid.list.length) grid[how](position);
    else weakGrid[how](position - grid.list.length);
  }

  /** Return to the user's place, once there are hits enough to reach it. */
  function settle() {
    const bottom = scrollY + element.getBoundingClientRect().bottom;
    if (returningTo && bottom < returningTo.scrollY + innerHeight && hasMore())
      return void loadMore();
    const focused = arrive()?.focused;
    const isWaiting = document.activeElement?.matches("main");
    if (focused ? isFocusFree() : isWaiting) turnTo(Math.max(0, positionOf(focused)), "focus");
  }

  // While the user paints or slides, answers that are a moment old are still worth showing.
  /** @type {(k: number, body: object | null, about: string, asked: number) => Promise<void>} */
  const fetchHits = latestOnly(async (k, body, about, asked) => {
    try {
      /** @type {Results | null} */
      const results = body && (await api("search", { body: { ...body, k } }));
      const hits = results?.hits.toSorted((a, b) => Number(a.is_weak) - Number(b.is_weak)) ?? [];
      if (asked !== searches && about !== subject()) return;
      keepingFocus(() => {
        fill(message, !hits.length && inPlaceOfHits(results));
        present({ request: JSON.stringify(body), subject: about, k, results, hits });
      });
    } catch (error) {
      keepingFocus(() => {
        fill(message, failure(error, side));
        present({ k: 0, results: null, hits: [] });
      });
    }
    if (asked !== searches) return;
    element.ariaBusy = null;
    redraw();
  });

  const search = remembered(
    () => [request(), edition()],
    () => {
      if (shown.subject !== subject()) present({ k: 0, results: null, hits: [] });
      load(shown.request === JSON.stringify(request()) ? shown.k : FIRST_HITS);
    },
  );

  function update() {
    search();
    for (const each of [grid, weakGrid]) each.show(each.list);
    if (!element.ariaBusy) settle();
  }

  /** @type {Sequence} */
  const sequence = {
    async neighbour(id, way) {
      if (positionOf(id) + way === shown.hits.length) await loadMore();
      return positionOf(id) < 0 ? undefined : shown.hits[positionOf(id) + way]?.picture;
    },
    hasNeighbour: (id, way) =>
      positionOf(id) >= 0 && (positionOf(id) + way in shown.hits || (way > 0 && hasMore())),
    visit: (id) => turnTo(positionOf(id), "visit"),
    counts: () => shown.results?.counts,
  };
  return { element, update, sequence };
}
