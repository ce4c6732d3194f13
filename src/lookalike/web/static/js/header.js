// @ts-check
// The bar at the top: the views, the words, the filters, the folders and the progress of indexing.

import { hrefOf, state, viewName } from "./address.js";
import { collection, isIndexing } from "./collection.js";
import { h, icon, iconButton } from "./dom.js";
import { filtersMenu } from "./filters.js";
import { openFolders } from "./folders.js";
import { wordsBox } from "./panels/words.js";
import { chooseFile } from "./upload.js";

const TABS = { browse: "Browse", search: "Search", duplicates: "Duplicates" };

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (localStorage.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.style.colorScheme = localStorage.theme = other === system ? "" : other;
}

export function header() {
  const tabs = Object.entries(TABS).map(([view, label]) => ({ view, link: h("a", {}, label) }));
  const [words, filters] = [wordsBox(), filtersMenu()];
  const bar = h("progress", { "aria-label": "Indexing" });
  const count = h("span.wide");
  const showProgress = () => {
    const { done, total } = collection.indexing;
    bar.hidden = !isIndexing();
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    count.textContent = isIndexing()
      ? `Indexing ${total ? Math.floor((100 * done) / total) + "%" : "…"}`
      : "Folders";
  };
  collection.addEventListener("progress", showProgress);
  showProgress();
  const element = h(
    "header.top",
    {},
    h(
      "a.brand",
      { href: "#" },
      h("img", { src: "static/icon.svg", alt: "" }),
      h("h1", {}, "Lookalike"),
    ),
    h(
      "nav",
      { "aria-label": "Views" },
      tabs.map(({ link }) => link),
    ),
    words.element,
    h(
      "div.tools",
      {},
      h(
        "button.primary",
        { onclick: chooseFile, "aria-label": "Search by a picture" },
        icon("picture"),
        h("span.wide", {}, "Search by a picture"),
      ),
      filters.element,
      h("button", { onclick: openFolders, "aria-label": "Folders" }, icon("folder"), count),
      iconButton("theme", "Light or dark", switchTheme),
    ),
    bar,
  );
  const update = () => {
    for (const { view, link } of tabs) {
      link.href = hrefOf({ ...state, view });
      link.ariaCurrent = view === viewName() ? "page" : null;
    }
    words.update();
    filters.update();
  };
  return { element, update };
}
