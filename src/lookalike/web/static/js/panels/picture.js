// @ts-check
// The query picture, on which a box can be dragged.

/** @import { Panel, Picture } from "../types.js" */

import { attempt, change, revise, state } from "../address.js";
import { api, imageOf, routeOf } from "../api.js";
import { openDetail } from "../detail/dialog.js";
import { ARROWS, button, clamp, fill, h, linkButton, onDrag, remembered } from "../dom.js";
import { factsOf, nameOf } from "../format.js";
import { regionOf } from "../query.js";
import { chooseAnotherExample, chooseFile } from "../upload.js";

const LEAST_SIDE = 0.03;
const STEP = 0.05;

/** Boxes are left, top, right and bottom, in pixels. @typedef {number[]} Box */

/**
 * A box after an arrow key. It stops at an edge, and keeps its size unless that is what changes.
 * @param {Box} box
 * @param {number[]} sides The picture's width and height.
 * @param {number[]} arrow
 * @param {boolean} resizes
 */
function nudged(box, sides, arrow, resizes) {
  const moved = [...box];
  sides.forEach((side, axis) => {
    const [low, high, step] = [box[axis], box[axis + 2], Math.ceil(STEP * side)];
    const shift = clamp(
      step * arrow[axis],
      resizes ? Math.min(0, low + step - high) : -low,
      side - high,
    );
    moved[axis] += resizes ? 0 : shift;
    moved[axis + 2] += shift;
  });
  return moved;
}

/** @returns {Panel} */
export function picturePanel() {
  const box = h("div.box", { hidden: true });
  const frame = h("div.frame", {
    tabindex: 0,
    role: "application",
    "aria-label": "The query. Arrow keys move a box to search by, and with Shift they resize it.",
    onkeydown: nudge,
  });
  const about = h("div.about");
  const query = h(
    "div.query",
    { hidden: true },
    frame,
    about,
    h(
      "p.links",
      {},
      linkButton("Details", () => picture && openDetail(picture.id)),
      linkButton("Find its copies", () => change({ view: "copies" })),
      linkButton("Add another picture", chooseAnotherExample),
    ),
  );
  const offer = button("Add a picture", chooseFile, { hidden: true });
  /** @type {Picture | null} */
  let picture = null;

  const sides = () => [picture?.width || 1, picture?.height || 1];
  /** @param {number[]} shares @returns {Box} */
  const inPixels = (shares) => shares.map((share, edge) => Math.round(share * sides()[edge % 2]));

  /** @param {Box | undefined} edges */
  function drawBox(edges) {
    box.hidden = !edges;
    const [left, top, right, bottom] = (edges ?? []).map((at, edge) => at / sides()[edge % 2]);
    box.style.inset = [top, 1 - right, 1 - bottom, left].map((part) => `${100 * part}%`).join(" ");
  }

  /** Only a file or an upload can be cut. */
  const canBeCut = () => Boolean(picture && (picture.modified !== null || !picture.path));

  /** @param {KeyboardEvent} event */
  function nudge(event) {
    const arrow = ARROWS[event.key];
    if (!arrow || !canBeCut() || event.altKey) return;
    event.preventDefault();
    const from = regionOf() ?? inPixels([0.25, 0.25, 0.75, 0.75]);
    revise("box", { region: nudged(from, sides(), arrow, event.shiftKey).join() });
  }

  onDrag(frame, ([x0, y0]) => {
    let shares = [0, 0, 0, 0];
    return {
      move([x, y]) {
        shares = [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
        if (canBeCut()) drawBox(inPixels(shares));
      },
      end() {
        const least = Math.min(shares[2] - shares[0], shares[3] - shares[1]);
        if (least > LEAST_SIDE && canBeCut()) change({ region: inPixels(shares).join() });
        drawBox(regionOf());
      },
    };
  });

  /** If the picture cannot be had, the hits say why. @type {() => Promise<Picture | null>} */
  const wanted = remembered(
    () => [state.picture, attempt],
    async () => (state.picture ? api(routeOf(state.picture)).catch(() => null) : null),
  );

  /** @param {Picture | null} found */
  function show(found) {
    picture = found;
    query.hidden = !found;
    offer.hidden = Boolean(found);
    if (!found) return;
    frame.style.setProperty("--shape", String(found.width / found.height || 1.5));
    fill(frame, imageOf(found, "image", { side: 800 }), box);
    fill(
      about,
      h("h2", { title: found.path }, nameOf(found)),
      h("small", {}, factsOf(found)),
      canBeCut() && h("p.hint", {}, "Drag a box on it to search by a part."),
    );
  }

  async function update() {
    const asked = wanted();
    const found = await asked;
    if (asked !== wanted()) return;
    if (found !== picture || !found) show(found);
    drawBox(regionOf());
  }

  return { element: h("div.stack", {}, query, offer), update };
}
