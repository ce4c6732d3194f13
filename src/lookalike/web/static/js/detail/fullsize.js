// @ts-check
// A picture with all of its pixels, over the whole screen.

/** @import { Picture } from "../types.js" */

import { imageOf } from "../api.js";
import { button, clamp, dialog, fill, h, iconButton } from "../dom.js";
import { nameOf } from "../format.js";

const [LEAST_SIDE, MOST_SIDE] = [16, 16384];

const element = dialog("full-size", "Full size");

// A large picture takes much memory.
element.addEventListener("close", () => element.open || fill(element));

/** @param {Picture} picture */
export function showFullSize(picture) {
  const side = clamp(Math.max(picture.width, picture.height), LEAST_SIDE, MOST_SIDE);
  const image = imageOf(picture, "image", { alt: nameOf(picture), side });
  const pane = h("div.pane", { tabindex: 0, role: "group", "aria-label": "The picture" }, image);

  /** Change between fitting the screen and actual pixels, around a point from 0 to 1 each way. */
  function zoom(x = 0.5, y = 0.5) {
    actual.ariaPressed = String(pane.classList.toggle("actual"));
    pane.scrollTo(
      x * pane.scrollWidth - pane.clientWidth / 2,
      y * pane.scrollHeight - pane.clientHeight / 2,
    );
  }

  const actual = button("Actual pixels", () => zoom(), { "aria-pressed": false });
  image.onclick = ({ offsetX, offsetY }) =>
    zoom(offsetX / image.clientWidth, offsetY / image.clientHeight);
  const title = h("h2", {}, `${nameOf(picture)}, ${picture.width} × ${picture.height}`);
  const close = iconButton("close", "Close", () => element.close());
  fill(element, h("header", {}, title, actual, close), pane);
  element.showModal();
}
