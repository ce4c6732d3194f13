// @ts-check
// Starts the page, and shows the view that the address names.

/** @import { View } from "./types.js" */

import { adjust, arrive, state, watchAddress } from "./address.js";
import { collection, loadCollection } from "./collection.js";
import { showDetail } from "./detail/dialog.js";
import { button, field, fill, h, notice } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { header } from "./header.js";
import { hasQuery } from "./query.js";
import { selectionBar } from "./selection.js";
import { acceptFiles } from "./upload.js";
import { browseView } from "./views/browse.js";
import { copiesView } from "./views/copies.js";
import { duplicatesView } from "./views/duplicates.js";
import { searchView } from "./views/search.js";

/** @type {Record<string, () => View>} */
const MAKERS = {
  browse: browseView,
  search: searchView,
  duplicates: duplicatesView,
  copies: copiesView,
};

const stage = h("div", {}, h("p.notice", {}, "Opening the index…"));
const main = h("main.keeps-focus", { tabindex: -1 }, stage);
/** @type {Map<string, View>} */
const views = new Map();

function start() {
  const [top, selection] = [header(), selectionBar()];
  document.body.prepend(top.element);
  main.prepend(selection.element);
  acceptFiles();

  function draw() {
    const name = state.view ?? (hasQuery() ? "" : "browse");
    if (!Object.hasOwn(MAKERS, name)) return adjust({ view: "search" });
    const view = views.get(name) ?? MAKERS[name]();
    views.set(name, view);
    document.title = `${view.title} · Lookalike`;
    keepingFocus(() => {
      if (!view.element.isConnected) fill(stage, view.element);
      top.update();
      selection.update();
      view.update();
    });
    if (!view.sequence) arrive();
    showDetail(view.sequence?.());
  }

  collection.addEventListener("change", draw);
  watchAddress(draw);
}

/** @param {Error & { status?: number }} error */
function refusal(error) {
  if (error.status !== 401)
    return notice(
      "The page cannot start",
      error.message,
      button("Try again", () => location.reload()),
    );
  const token = field("Token", h("input", { name: "token", type: "password", required: true }));
  return notice(
    "This page needs its key",
    "Open the address that “lookalike serve” printed, or paste the token from its end.",
    h("form.add-folder", { action: `./${location.hash}` }, token, h("button.primary", {}, "Open")),
  );
}

document.documentElement.style.colorScheme = localStorage.theme ?? "";
document.body.prepend(main);
loadCollection().then(start, (error) => fill(stage, refusal(error)));
