// @ts-check
// A canvas whose hits change as the user paints.

/** @import { Panel } from "../types.js" */

import { adjust, change, state } from "../address.js";
import { ARROWS, button, clamp, h, onDrag, remembered, slider } from "../dom.js";
import { ERASER, HEIGHT, WIDTH, paint, readStrokes, spellStrokes } from "../strokes.js";
import { section } from "./section.js";
import { swatches } from "./swatches.js";

const LEAST_STEP = 4;
const KEY_STEP = 20;

/** @param {number[]} point From 0 to 1 each way. */
const onCanvas = ([x, y]) => [Math.round(x * WIDTH), Math.round(y * HEIGHT)];

/** @returns {Panel} */
export function sketchPanel() {
  const brush = { color: "7db8ea", width: 48 };
  let spot = [WIDTH / 2, HEIGHT / 2];
  /** The last sketch that there was, for Undo to bring back. */
  let lastSketch = "";
  const canvas = h("canvas", {
    width: 3 * WIDTH,
    height: 3 * HEIGHT,
    tabindex: 0,
    role: "application",
    "aria-label": "The sketch. Arrow keys move the brush, and Space paints.",
    onkeydown: paintByKey,
  });
  const ring = h("span.brush");
  const palette = swatches("Colours to paint with", (color) => choose({ color }));
  const eraser = button("Eraser", () => choose({ color: ERASER }));
  const size = slider("Brush", { min: 8, max: 120, step: 4 }, String, (width) => choose({ width }));
  const undo = button("Undo", () => {
    const sketch = state.sketch ? spellStrokes(readStrokes().slice(0, -1)) : lastSketch;
    lastSketch = "";
    change({ sketch });
  });
  const clear = button("Clear", () => change({ sketch: "" }));

  /** @param {Partial<typeof brush>} changes */
  function choose(changes) {
    Object.assign(brush, changes);
    for (const swatch of palette.querySelectorAll("button"))
      swatch.ariaPressed = String(swatch.value === `#${brush.color}`);
    eraser.ariaPressed = String(brush.color === ERASER);
    size.set(brush.width);
    moveBrush(spot);
  }

  /** @param {number[]} point */
  function moveBrush([x, y]) {
    spot = [clamp(x, 0, WIDTH), clamp(y, 0, HEIGHT)];
    const [left, top, width] = [spot[0] / WIDTH, spot[1] / HEIGHT, brush.width / WIDTH].map(
      (part) => `${100 * part}%`,
    );
    Object.assign(ring.style, { left, top, width });
  }

  /** @param {KeyboardEvent} event */
  function paintByKey(event) {
    const arrow = ARROWS[event.key];
    if (event.altKey || (!arrow && event.key !== " ")) return;
    event.preventDefault();
    if (arrow) moveBrush(spot.map((part, axis) => part + KEY_STEP * arrow[axis]));
    else change({ sketch: spellStrokes([...readStrokes(), { ...brush, points: [spot] }]) });
  }

  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) =>
    moveBrush(onCanvas([offsetX / canvas.clientWidth, offsetY / canvas.clientHeight])),
  );
  onDrag(canvas, (start) => {
    const points = [onCanvas(start)];
    const all = [...readStrokes(), { ...brush, points }];
    change({ sketch: spellStrokes(all) });
    return {
      move(to) {
        const [[x, y], [lastX, lastY]] = [onCanvas(to), points[points.length - 1]];
        if (Math.hypot(x - lastX, y - lastY) < LEAST_STEP) return;
        points.push([x, y]);
        adjust({ sketch: spellStrokes(all) });
      },
    };
  });

  const frame = section(
    "Sketch",
    "sketch",
    h("div.easel", {}, canvas, ring),
    palette,
    size.element,
    h("div.buttons", {}, eraser, undo, clear),
    h("p.hint", {}, "Rough blobs do best. What you leave blank can be anything."),
  );
  const repaint = remembered(
    () => state.sketch,
    () => paint(canvas),
  );

  function update() {
    frame.update();
    repaint();
    lastSketch = state.sketch ?? lastSketch;
    undo.disabled = !lastSketch;
    clear.disabled = !state.sketch;
  }

  choose({});
  return { element: frame.element, update };
}
