// @ts-check
// One picture in a grid.

/** @import { Icon } from "./dom.js" */
/** @import { Item, Picture } from "./types.js" */

import { imageOf } from "./api.js";
import { openDetail } from "./detail/dialog.js";
import { h, iconButton } from "./dom.js";
import { nameOf, percent } from "./format.js";
import { mark, searchLink } from "./query.js";
import { isSelected, toggleSelected } from "./selection.js";

/**
 * Tab goes from picture to picture, so each action has its own key.
 * @param {Icon} kind
 * @param {string} label
 * @param {string} key
 * @param {() => unknown} act
 */
const action = (kind, label, key, act) =>
  iconButton(kind, label, act, {
    class: `icon ${kind}`,
    tabindex: -1,
    "aria-keyshortcuts": key,
    title: `${label} (${key})`,
  });

/** @param {Picture} picture @param {string} [side] For a hit: the column that it is in. */
export function tile(picture, side) {
  const [{ id }, name] = [picture, nameOf(picture)];
  const actions = [
    action("select", "Select", "S", () => toggleSelected(picture)),
    action("info", "Details", "I", () => openDetail(id, side)),
  ];
  if (side)
    actions.push(
      action("good", "Good hit", "G", () => mark("like", id)),
      action("close", "Bad hit", "B", () => mark("unlike", id)),
    );
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    actions.find((each) => each.ariaKeyShortcuts === event.key.toUpperCase())?.click();
  };
  return h(
    "li.tile",
    { "data-id": id, onkeydown },
    searchLink({ picture: id }, { "aria-label": `More like ${name}` }, imageOf(picture)),
    h("span.caption", {}, h("span.name", {}, name), h("span.score")),
    h("span.actions", {}, actions),
  );
}

/** Draw what can change while a tile is shown. @param {HTMLElement} element @param {Item} item */
export function updateTile(element, { picture, explanation }) {
  const [score, selector] = [element.querySelector(".score"), element.querySelector(".select")];
  const text = explanation?.overall == null ? "" : percent(explanation.overall);
  if (score && score.textContent !== text) score.textContent = text;
  if (selector) selector.ariaPressed = String(isSelected(picture));
  element.title = explanation?.summary ?? "";
}
