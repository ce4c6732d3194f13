// The whole collection, in an endless grid.

import { filters } from "../address.js";
import { api } from "../api.js";
import { collection, isIndexing } from "../collection.js";
import { button, fill, h, notice } from "../dom.js";
import { clearFilters } from "../filters.js";
import { addFolderForm, isLost, openFolders, progressText } from "../folders.js";
import { counted } from "../format.js";
import { Grid } from "../grid.js";
import { tile } from "../tile.js";

const PAGE = 200;

const isFiltered = () => Object.keys(filters()).length > 0;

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

export function browseView() {
  const grid = new Grid({
    label: "Pictures",
    tile: ({ picture }) => tile(picture, grid),
    onEnd: () => load(),
  });
  const [summary, message] = [h("p.summary"), h("div")];
  const element = h("section.browse", {}, summary, grid.element, message);
  let listing;

  async function load() {
    const mine = listing;
    if (mine.isLoading || mine.isAtEnd) return;
    mine.isLoading = true;
    try {
      const after = mine.items.at(-1)?.picture.id ?? 0;
      const page = await api("pictures", { query: { ...mine.filters, after, limit: PAGE } });
      if (mine !== listing) return;
      mine.items = mine.items.concat(page.pictures.map((picture) => ({ picture })));
      Object.assign(mine, { isLoading: false, isAtEnd: !page.next });
      fill(message, !mine.items.length && emptyNotice());
      grid.show(mine.items);
    } catch (error) {
      if (mine !== listing) return;
      grid.show(mine.items);
      fill(
        message,
        notice("The pictures cannot be listed", error.message, button("Try again", restart)),
      );
    }
  }

  function summarise() {
    const { pictures, skipped_count } = collection.info;
    const { last } = collection.indexing;
    const lost = collection.info.folders.filter(isLost).length;
    const count = isIndexing()
      ? progressText()
      : pictures && (isFiltered() ? "Filtered from " : "") + counted(pictures, "picture");
    fill(
      summary,
      count && [
        h("strong", {}, count),
        h("span", {}, "Pick one for more like it, or drop or paste your own."),
        skipped_count &&
          button(`${counted(skipped_count, "file")} skipped`, openFolders, { class: "link" }),
      ],
      lost &&
        button(`${counted(lost, "folder")} moved or out of reach`, openFolders, { class: "link" }),
      !lost && last?.problem && button("Indexing did not finish", openFolders, { class: "link" }),
    );
  }

  const currentKey = () => JSON.stringify([filters(), collection.indexing.runs]);

  function restart() {
    listing = { key: currentKey(), filters: filters(), items: [] };
    load();
  }

  function update() {
    summarise();
    if (listing?.key === currentKey()) return grid.show(listing.items);
    // A run that only added pictures need not take the user back to the top.
    const { last, runs } = collection.indexing;
    const onlyGrew = last && !last.removed && !last.moved && !last.updated;
    if (!onlyGrew || listing?.key !== JSON.stringify([filters(), runs - 1])) return restart();
    listing.key = currentKey();
    resume();
  }

  function resume() {
    if (!listing.isAtEnd && listing.items.length) return;
    Object.assign(listing, { isAtEnd: false });
    if (listing.isLoading) restart();
    else load();
  }

  collection.addEventListener("progress", () => {
    if (!element.isConnected || !isIndexing()) return;
    summarise();
    if (listing.isAtEnd) resume();
  });
  return { element, title: "Browse", update };
}
