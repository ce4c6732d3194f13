// Where a picture came from: its copies in the collection, each laid over it.

import { filters, fresh, hrefOf, state } from "../address.js";
import { api, imageOf } from "../api.js";
import { collection } from "../collection.js";
import { button, fill, h, notice, slider } from "../dom.js";
import { counted, factsOf, nameOf, percent } from "../format.js";
import { chooseFile } from "../upload.js";
import { fit, layerOf, cornersOf, overlayOf } from "./overlay.js";

const FIRST_COPIES = 12;

function card(query, copies, signal) {
  const stage = h("div.overlay", { role: "img" });
  const list = h("ul.copies");
  const blend = slider("The copy over your picture", { min: 0, max: 1, step: 0.05 }, percent, mix);
  const difference = button("Show the difference", () => {
    difference.ariaPressed = stage.classList.toggle("difference");
    blend.element.inert = difference.ariaPressed === "true";
  });
  let release;

  function mix(share) {
    stage.style.setProperty("--mix", share);
    blend.set(share);
  }

  function show(position) {
    const copy = copies[position];
    const layers = copy ? overlayOf(query, copy) : [[layerOf(query), cornersOf(query)]];
    release?.();
    stage.ariaLabel = copy ? `${nameOf(copy.picture)} laid over ${nameOf(query)}` : nameOf(query);
    fill(
      stage,
      layers.map(([layer]) => layer),
    );
    release = fit(stage, layers);
    list.querySelectorAll(".copy").forEach((row, i) => (row.ariaPressed = i === position));
  }

  function row({ picture, relation, changes }, position) {
    const about = h(
      "span",
      {},
      h("strong", {}, h("span.tag", {}, relation), nameOf(picture)),
      changes.length > 0 && h("span", {}, changes.join(", ")),
      h("small", {}, factsOf(picture)),
      h("small.path", {}, picture.path),
    );
    return h(
      "li",
      {},
      h("button.copy", { onclick: () => show(position) }, imageOf(picture), about),
    );
  }

  function draw(listed) {
    const rest = copies.length - listed;
    const more = button(`${rest.toLocaleString()} more`, () => draw(4 * listed));
    fill(list, copies.slice(0, listed).map(row), rest > 0 && h("li", {}, more));
    show(0);
  }

  signal.addEventListener("abort", () => release());
  difference.ariaPressed = false;
  mix(0.5);
  draw(FIRST_COPIES);
  const hasCopies = copies.length > 0;
  return h(
    "article.group.traced",
    {},
    h("div.stack", {}, stage, hasCopies && h("div.flip", {}, difference, blend.element)),
    h(
      "div.stack",
      {},
      hasCopies
        ? list
        : notice("No copies found", "No indexed picture shows this one, or a part of it."),
    ),
  );
}

export function copiesView() {
  const element = h("section.duplicates");
  const another = () => button("Choose a picture", chooseFile);
  let shown;
  let cards;

  async function load(id, key) {
    fill(element, notice("Looking for copies…", ""));
    try {
      const [query, { copies, stale, left_out }] = await Promise.all([
        api(`pictures/${encodeURIComponent(id)}`),
        api("copies", { body: { ...filters(), picture: id } }),
      ]);
      if (key !== shown) return;
      const count = `${copies.length.toLocaleString()} ${copies.length === 1 ? "copy" : "copies"}`;
      const summary = h(
        "p.summary",
        { role: "status" },
        h("strong", {}, `${count} of ${query.path ? nameOf(query) : "your picture"}`),
        stale &&
          h("span", {}, `${counted(stale, "changed file")} passed over: refresh the folders.`),
        left_out &&
          h(
            "span",
            {},
            `Refresh the folders to search ${counted(left_out, "picture")} for edits too.`,
          ),
      );
      const similar = h(
        "a",
        { href: hrefOf(fresh({ view: "search", picture: id })) },
        "More like this",
      );
      fill(
        element,
        h("div.review-bar", {}, summary, similar, another()),
        card(query, copies, cards.signal),
      );
    } catch (error) {
      if (key === shown) fill(element, notice("Copies cannot be listed", error.message, another()));
    }
  }

  function update() {
    const key = JSON.stringify([state.picture, filters(), collection.indexing.runs]);
    if (key === shown) return;
    shown = key;
    cards?.abort();
    cards = new AbortController();
    if (state.picture) load(state.picture, key);
    else
      fill(
        element,
        notice(
          "Where did a picture come from?",
          "Drop, paste or choose one to find its copies.",
          another(),
        ),
      );
  }

  return { element, title: "Copies", update };
}
