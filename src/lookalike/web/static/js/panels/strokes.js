// A sketch as strokes, and as text for the address: "colour.width.points", joined by commas.

import { listOf } from "../address.js";

export const [WIDTH, HEIGHT] = [240, 160];
export const ERASER = "x";

const twoDigits = (number) => number.toString(36).padStart(2, "0");

export const spellStrokes = (strokes) =>
  strokes
    .map(({ color, width, points }) =>
      [color, width, points.flat().map(twoDigits).join("")].join("."),
    )
    .join();

export const readStrokes = (text) =>
  listOf(text).map((stroke) => {
    const [color, width, digits = ""] = stroke.split(".");
    const points = (digits.match(/..../g) ?? []).map((pair) =>
      pair.match(/../g).map((part) => parseInt(part, 36)),
    );
    return { color, width: Number(width), points };
  });

export function paint(canvas, strokes) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(canvas.width / WIDTH, canvas.height / HEIGHT);
  pen.lineCap = pen.lineJoin = "round";
  for (const { color, width, points } of strokes) {
    pen.globalCompositeOperation = color === ERASER ? "destination-out" : "source-over";
    pen.strokeStyle = `#${color}`;
    pen.lineWidth = width;
    pen.beginPath();
    for (const [x, y] of points.slice(0, 1)) pen.moveTo(x + 0.01, y); // So that a dab shows.
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  }
}

export function toPng(strokes) {
  const canvas = new OffscreenCanvas(WIDTH, HEIGHT);
  paint(canvas, strokes);
  return canvas.convertToBlob();
}
