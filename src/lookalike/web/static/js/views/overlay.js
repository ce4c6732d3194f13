// Two pictures laid over each other, with the outline of the one that shows less.

import { imageOf } from "../api.js";
import { h } from "../dom.js";
import { nameOf } from "../format.js";

const SIDE = 1600;

/** The CSS transform that takes a box of some width and height onto four corners. */
function onto(width, height, [[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [bendX, bendY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (bendX * (y3 - y2) - bendY * (x3 - x2)) / area;
  const k = (bendY * (x1 - x2) - bendX * (y1 - y2)) / area;
  const across = [x1 - x0 + g * x1, y1 - y0 + g * y1, 0, g].map((part) => part / width);
  const down = [x3 - x0 + k * x3, y3 - y0 + k * y3, 0, k].map((part) => part / height);
  return `matrix3d(${[...across, ...down, 0, 0, 1, 0, x0, y0, 0, 1]})`;
}

export const cornersOf = ({ width, height }) => [
  [0, 0],
  [width, 0],
  [width, height],
  [0, height],
];

/** A picture as an element that `fit` can place. */
export const layerOf = (picture, side = SIDE) =>
  h("div.layer", {}, imageOf(picture, "image", { side, alt: nameOf(picture) }));

/**
 * Keep layers at their corners, which share one picture's pixels, so that all of `extent` fits a stage.
 * Returns a function that stops doing so.
 */
export function fit(stage, layers, extent = layers.flatMap(([, corners]) => corners)) {
  const [xs, ys] = [0, 1].map((axis) => extent.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) - left, Math.max(...ys) - top];
  const place = () => {
    const [across, down] = [stage.clientWidth, stage.clientHeight];
    const scale = Math.min(across / width, down / height);
    const [x0, y0] = [(across - scale * width) / 2, (down - scale * height) / 2];
    for (const [layer, corners] of layers) {
      const points = corners.map(([x, y]) => [x0 + scale * (x - left), y0 + scale * (y - top)]);
      const [w, v] = [1, 3].map((at) => Math.hypot(...points[at].map((p, i) => p - points[0][i])));
      Object.assign(layer.style, { width: `${w}px`, height: `${v}px` });
      layer.style.transform = onto(w, v, points);
    }
  };
  const observer = new ResizeObserver(place);
  observer.observe(stage);
  place();
  return () => observer.disconnect();
}

/** The layers of a query, that of its copy, and an outline around each. */
export function overlayOf(query, copy) {
  const [own, theirs] = [cornersOf(query), copy.corners];
  return [
    [layerOf(query), own],
    [h("div.layer.over", {}, layerOf(copy.picture).firstChild), theirs],
    [h("div.layer.outline.own"), own],
    [h("div.layer.outline"), theirs],
  ];
}
