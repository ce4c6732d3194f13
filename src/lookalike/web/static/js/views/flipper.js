// Shows one copy at a time, each laid where it lies in the best one, at one zoom and place.

import { ARROWS, fill, h, iconButton, onDrag, slider } from "../dom.js";
import { cornersOf, fit, layerOf } from "./overlay.js";

const SIDES = { fitted: 1200, zoomed: 8192 };

export function flipper(onFlip) {
  const [sheet, counter] = [h("div.sheet"), h("span.value")];
  const onkeydown = (event) =>
    !event.altKey && ARROWS[event.key]?.[0] && onFlip(position + ARROWS[event.key][0]);
  const stage = h(
    "div.stage",
    {
      tabindex: 0,
      role: "group",
      "aria-label": "A copy. The left and right arrow keys flip.",
      onkeydown,
    },
    sheet,
  );
  const zoomer = slider(
    "Zoom",
    { min: 1, max: 8, step: 0.5 },
    (value) => `× ${value}`,
    (value) => look(value, centre),
  );
  let [zoom, centre, position, copy] = [1, [0.5, 0.5], 0, null];
  let [wanted, best, release] = [];

  function look(newZoom, point) {
    zoom = newZoom;
    centre = point.map((part) => Math.min(1 - 0.5 / zoom, Math.max(0.5 / zoom, part)));
    sheet.style.transform = `scale(${zoom}) translate(${centre.map((part) => `${100 * (0.5 - part)}%`)})`;
    stage.classList.toggle("zoomed", zoom > 1);
    zoomer.set(zoom);
    load();
  }

  async function load() {
    const side = zoom > 1 ? SIDES.zoomed : SIDES.fitted;
    const key = `${copy.picture.id} ${side}`;
    if (key === wanted) return;
    wanted = key;
    const [layer, corners] = [layerOf(copy.picture, side), copy.corners ?? cornersOf(best)];
    await layer.firstChild.decode?.().catch(() => {}); // No blank between two copies. A failure leaves a placeholder.
    if (key !== wanted) return;
    release?.();
    release = fit(fill(sheet, layer), [[layer, corners]], cornersOf(best));
  }

  onDrag(stage, ([x0, y0]) => {
    const [left, top] = centre;
    return { move: ([x, y]) => look(zoom, [left - (x - x0) / zoom, top - (y - y0) / zoom]) };
  });
  stage.addEventListener("dblclick", (event) => {
    const box = stage.getBoundingClientRect();
    look(zoom > 1 ? 1 : 4, [
      (event.clientX - box.x) / box.width,
      (event.clientY - box.y) / box.height,
    ]);
  });

  function show(shown, at, count, bestPicture) {
    [copy, position, best] = [shown, at, bestPicture];
    counter.textContent = `${at + 1} of ${count}`;
    look(zoom, centre);
  }

  const controls = h(
    "div.flip",
    {},
    iconButton("previous", "Previous copy", () => onFlip(position - 1)),
    counter,
    iconButton("next", "Next copy", () => onFlip(position + 1)),
    zoomer.element,
  );
  return { element: h("div.stack", {}, stage, controls), show };
}
