// Shows one copy at a time, each laid where it lies in the best one, at one zoom and place.

import { button, fill, h, iconButton, onDrag, slider } from "../dom.js";
import { cornersOf, fit, layerOf } from "./overlay.js";

const SIDES = { fitted: 1200, zoomed: 8192 };

export function flipper(onFlip) {
  const [sheet, counter] = [h("div.sheet"), h("span.value")];
  const stage = h(
    "div.stage",
    { role: "group", "aria-label": "A copy, laid as the best one" },
    sheet,
  );
  const difference = button("Difference", toggleDifference, { "aria-pressed": false });
  const zoomer = slider(
    "Zoom",
    { min: 1, max: 8, step: 0.5 },
    (value) => `× ${value}`,
    (value) => look(value, centre),
  );
  let [zoom, centre, position, copy] = [1, [0.5, 0.5], 0, null];
  let [wanted, best, release] = [];
  let isNear = false;

  function look(newZoom, point) {
    zoom = newZoom;
    centre = point.map((part) => Math.min(1 - 0.5 / zoom, Math.max(0.5 / zoom, part)));
    sheet.style.transform = `scale(${zoom}) translate(${centre.map((part) => `${100 * (0.5 - part)}%`)})`;
    stage.classList.toggle("zoomed", zoom > 1);
    zoomer.set(zoom);
    load();
  }

  /** What is the same in both turns black, and what differs lights up. */
  function toggleDifference() {
    difference.ariaPressed = sheet.classList.toggle("difference");
    if (!position && difference.ariaPressed === "true") onFlip(1);
    load();
  }

  async function load() {
    const side = zoom > 1 ? SIDES.zoomed : SIDES.fitted;
    const shown = difference.ariaPressed === "true" ? [best, copy] : [copy];
    const key = `${shown.map(({ picture }) => picture.id)} ${side}`;
    if (!isNear || key === wanted) return;
    wanted = key;
    const whole = cornersOf(best.picture);
    const layers = shown.map(({ picture, corners }) => [layerOf(picture, side), corners ?? whole]);
    layers[1]?.[0].classList.add("over");
    // No blank between two copies. A failure leaves a placeholder.
    await Promise.allSettled(layers.map(([layer]) => layer.firstChild.decode?.()));
    if (key !== wanted) return;
    release?.();
    release = fit(
      fill(
        sheet,
        layers.map(([layer]) => layer),
      ),
      layers,
      whole,
    );
  }

  // Of hundreds of groups, only those near the screen fetch their pictures.
  const nearing = ([{ isIntersecting }]) => (isNear = isIntersecting) && load();
  new IntersectionObserver(nearing, { rootMargin: "150%" }).observe(stage);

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

  function show(shown, at, count, bestCopy) {
    [copy, position, best] = [shown, at, bestCopy];
    counter.textContent = `${at + 1} of ${count}`;
    look(zoom, centre);
  }

  const controls = h(
    "div.flip",
    {},
    iconButton("previous", "Previous copy", () => onFlip(position - 1)),
    counter,
    iconButton("next", "Next copy", () => onFlip(position + 1)),
    difference,
    zoomer.element,
  );
  return { element: h("div.stack", {}, stage, controls), show, toggleDifference };
}
