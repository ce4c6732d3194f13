// @ts-check
// A sketch as strokes, and as text for the address: "colour.width.points", joined by commas.

/** @typedef {{ color: string, width: number, points: number[][] }} Stroke */

import { listOf, state } from "./address.js";
import { h, remembered } from "./dom.js";

export const [WIDTH, HEIGHT] = [240, 160];
export const ERASER = "x";

const HALF_OPAQUE = 128; // The eraser leaves faint edges.

/** @param {number} number */
const twoDigits = (number) => number.toString(36).padStart(2, "0");

/** @param {Stroke[]} strokes */
export const spellStrokes = (strokes) =>
  strokes
    .map(({ color, width, points }) =>
      [color, width, points.flat().map(twoDigits).join("")].join("."),
    )
    .join();

/** @returns {Stroke[]} */
export const readStrokes = () =>
  listOf(state.sketch).map((stroke) => {
    const [color, width, digits = ""] = stroke.split(".");
    const points = (digits.match(/..../g) ?? []).map((pair) =>
      [pair.slice(0, 2), pair.slice(2)].map((part) => parseInt(part, 36)),
    );
    return { color, width: Number(width), points };
  });

/** Paint the sketch in the address. @param {HTMLCanvasElement} canvas */
export function paint(canvas) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(canvas.width / WIDTH, canvas.height / HEIGHT);
  pen.lineCap = pen.lineJoin = "round";
  for (const { color, width, points } of readStrokes()) {
    pen.globalCompositeOperation = color === ERASER ? "destination-out" : "source-over";
    pen.strokeStyle = `#${color}`;
    pen.lineWidth = width;
    pen.beginPath();
    for (const [x, y] of points.slice(0, 1)) pen.moveTo(x + 0.01, y); // So that a dab shows.
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  }
  return pen;
}

/** The sketch in base64, unless there is none or all of it has been erased. */
export const sketchAsPng = remembered(
  () => state.sketch,
  () => {
    if (!state.sketch) return undefined;
    const canvas = h("canvas", { width: WIDTH, height: HEIGHT });
    const { data } = paint(canvas).getImageData(0, 0, WIDTH, HEIGHT);
    const hasPaint = data.some((value, at) => at % 4 === 3 && value > HALF_OPAQUE);
    return hasPaint ? canvas.toDataURL().split(",")[1] : undefined;
  },
);
