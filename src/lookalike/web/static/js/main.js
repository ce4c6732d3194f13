// Starts the page, and shows the view that the address names.

import { state, watchAddress } from "./address.js";
import { collection, loadCollection } from "./collection.js";
import { showDetail } from "./detail/dialog.js";
import { button, field, fill, h, notice } from "./dom.js";
import { header } from "./header.js";
import { colorsPanel, moreColors } from "./panels/colors.js";
import { picturePanel } from "./panels/picture.js";
import { sketchPanel } from "./panels/sketch.js";
import { moreWords, wordsPanel } from "./panels/words.js";
import { acceptFiles } from "./upload.js";
import { browseView } from "./views/browse.js";
import { copiesView } from "./views/copies.js";
import { duplicatesView } from "./views/duplicates.js";
import { searchView } from "./views/search.js";

// A view has an `element`, a `title`, and `update` to draw what the address says.
const MAKERS = new Map([
  ["browse", browseView],
  ["search", () => searchView(picturePanel(), moreWords(), moreColors())],
  ["words", () => searchView(wordsPanel(), moreColors())],
  ["colors", () => searchView(colorsPanel(), moreWords())],
  ["sketch", () => searchView(sketchPanel())],
  ["duplicates", duplicatesView],
  ["copies", copiesView],
]);

const main = h("main");
const views = new Map();

function start() {
  const top = header();
  document.body.prepend(top.element);
  acceptFiles();
  const draw = () => {
    const name = MAKERS.has(state.view) ? state.view : "browse";
    if (!views.has(name)) views.set(name, MAKERS.get(name)());
    const view = views.get(name);
    if (!view.element.isConnected) fill(main, view.element);
    document.title = `${view.title} · Lookalike`;
    top.update();
    view.update();
    showDetail();
  };
  collection.addEventListener("change", draw);
  watchAddress(draw);
}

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
document.body.prepend(fill(main, h("p.notice", {}, "Opening the index…")));
loadCollection().then(start, (error) => fill(main, refusal(error)));
