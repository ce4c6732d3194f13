// @ts-check
// The whole collection, or a folder or a month of it, in one long grid.

/** @import { Funnel, Sequence, View } from "../types.js" */

import { arrive, filters, hrefOf, redraw, returningTo, state, tryAgain } from "../address.js";
import { latestOnly, messageOf } from "../api.js";
import { collection, isIndexing } from "../collection.js";
import { button, fill, h, linkButton, notice, remembered } from "../dom.js";
import { isFocusFree, keepingFocus } from "../focus.js";
import { addFolderForm, isLost, openFolders, progressText } from "../folders.js";
import { counted } from "../format.js";
import { clearFilters, funnel, isFiltered } from "../funnel.js";
import { Grid } from "../grid.js";
import { squares } from "../layouts.js";
import { placesPanel } from "../places.js";
import { tile, updateTile } from "../tile.js";
import { Pages } from "./pages.js";
import { partsBar } from "./parts.js";

function emptyNotice() {
  const { folder, folders, can_add_folders } = collection.info;
  if (isIndexing())
    return notice("Looking at your pictures", "They appear here as they are indexed.");
  if (isFiltered())
    return notice(
      "No picture passes the filters",
      "Loosen them, or start again.",
      button("Clear the filters", clearFilters),
    );
  if (folder)
    return notice(
      "No pictures here",
      `${folder} holds none that can be read.`,
      button("See the folder", openFolders),
    );
  if (folders.length)
    return notice(
      "No pictures yet",
      "None was found in the added folders.",
      button("See the folders", openFolders),
    );
  if (!can_add_folders)
    return notice("The index is empty", "Run “lookalike index FOLDER” on the server’s machine.");
  return notice(
    "Start with a folder of pictures",
    "Indexing only reads them, and writes nothing beside them.",
    addFolderForm(),
  );
}

/** @param {number} length */
function summaryOf(length) {
  const { folders, skipped_count } = collection.info;
  const lost = folders.filter(isLost).length;
  const count = isIndexing() ? progressText() : length && counted(length, "picture");
  const search = h(
    "a",
    { href: hrefOf({ ...state, view: "search" }) },
    "search by colours or a sketch",
  );
  return [
    count && [
      h("strong", {}, count),
      h("span", {}, "Pick one for more like it, drop your own, or ", search, "."),
      skipped_count && linkButton(`${counted(skipped_count, "file")} skipped`, openFolders),
    ],
    lost && linkButton(`${counted(lost, "folder")} moved or out of reach`, openFolders),
    !lost &&
      collection.indexing.last?.problem &&
      linkButton("Indexing did not finish", openFolders),
  ];
}

/** @returns {View} */
export function browseView() {
  const grid = new Grid({
    label: "Pictures",
    layout: squares,
    tile: ({ picture }) => tile(picture),
    update: updateTile,
    onRange: (first, stop) => fetchRange(first, stop),
  });
  const [places, parts] = [placesPanel(), partsBar({ withQuery: false })];
  const [summary, message] = [h("p.summary.keeps-focus"), h("div")];
  const element = h(
    "div.browse",
    {},
    summary,
    places.element,
    parts.element,
    grid.element,
    message,
  );
  const pages = remembered(filters, () => new Pages(filters()));
  /** @type {Promise<Funnel> | undefined} */
  let counting;
  /** @type {Promise<Funnel> | undefined} */
  let answered;
  /** The picture to give the focus back to, once its page is there. @type {string | undefined} */
  let focused;

  /** @param {unknown} error */
  function fail(error) {
    answered = undefined;
    const clear = isFiltered() && button("Clear the filters", clearFilters);
    const actions = [button("Try again", tryAgain), clear];
    keepingFocus(() => {
      fill(message, notice("The pictures cannot be listed", messageOf(error), actions));
      grid.show([]);
    });
  }

  const fetchRange = latestOnly(async (/** @type {number} */ first, /** @type {number} */ stop) => {
    if (await pages().fetch(first, stop).catch(fail)) redraw();
    const position = pages().positionOf(focused);
    if (position < 0) return;
    focused = undefined;
    if (isFocusFree()) grid.focus(position);
  });

  /** Count the pictures again. The places above the grid come first, lest they push it down. */
  async function count() {
    const [asked, list] = [(counting = funnel()), pages()];
    const [answer] = await Promise.allSettled([asked, places.update()]);
    if (asked !== counting) return;
    if (answer.status === "rejected") return fail(answer.reason);
    answered = asked;
    list.renew(answer.value.passed);
    keepingFocus(() => fill(message, !list.length && emptyNotice()));
    if (element.isConnected) update();
  }

  function update() {
    parts.update();
    if (funnel() !== counting) count();
    if (counting !== answered) return;
    const isOtherList = pages() !== grid.list;
    keepingFocus(() => fill(summary, summaryOf(pages().length)));
    grid.show(pages());
    if (returningTo) {
      focused = arrive()?.focused;
      grid.show(pages());
    } else if (isOtherList) scrollTo(0, 0);
  }

  /** @type {Sequence} */
  const sequence = {
    async neighbour(id, way) {
      const position = pages().positionOf(id) + way;
      if (!sequence.hasNeighbour(id, way)) return undefined;
      await pages().fetch(position, position + 1);
      return pages().at(position)?.picture;
    },
    hasNeighbour(id, way) {
      const position = pages().positionOf(id);
      return position >= 0 && position + way >= 0 && position + way < pages().length;
    },
    visit: (id) => grid.visit(pages().positionOf(id)),
  };

  collection.addEventListener("progress", () => element.isConnected && isIndexing() && update());
  return { element, title: "Browse", update, sequence: () => sequence };
}
