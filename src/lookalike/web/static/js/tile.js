// One picture in a grid.

import { change, fresh, hrefOf, listOf, state } from "./address.js";
import { imageOf } from "./api.js";
import { openDetail } from "./detail/dialog.js";
import { h, iconButton } from "./dom.js";
import { nameOf, percent } from "./format.js";

const judge = (verdict, { id }) => change({ [verdict]: [...listOf(state[verdict]), id].join() });

export function tile(picture, grid, { canJudge = false } = {}) {
  const name = nameOf(picture);
  // Tab goes from picture to picture. Each action has its own key.
  const action = (kind, label, key, act) =>
    iconButton(kind, label, act, {
      tabindex: -1,
      "aria-keyshortcuts": key,
      title: `${label} (${key})`,
    });
  const actions = [
    canJudge && action("good", "Good hit", "G", () => judge("like", picture)),
    canJudge && action("close", "Bad hit", "B", () => judge("unlike", picture)),
    action("info", "Details", "I", () => openDetail(picture.id, grid)),
  ].filter(Boolean);
  const link = h("a", { href: "#", "aria-label": `More like ${name}` }, imageOf(picture));
  const aim = () => (link.href = hrefOf(fresh({ view: "search", picture: picture.id })));
  for (const kind of ["pointerenter", "focus", "click"]) link.addEventListener(kind, aim);
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    actions.find((each) => each.ariaKeyShortcuts === event.key.toUpperCase())?.click();
  };
  const caption = h("span.caption", {}, h("span.name", {}, name), h("span.score"));
  return h("li.tile", { onkeydown }, link, caption, h("span.actions", {}, actions));
}

export function showScore(element, hit) {
  element.querySelector(".score").textContent = percent(hit.similarity);
}
