// A canvas whose hits change as the user paints.

import { adjust, change, state } from "../address.js";
import { api } from "../api.js";
import { ARROWS, button, h, onDrag, slider } from "../dom.js";
import { ERASER, HEIGHT, WIDTH, paint, readStrokes, spellStrokes, toPng } from "./strokes.js";
import { swatches } from "./swatches.js";

const LEAST_STEP = 4;
const KEY_STEP = 20;

const strokes = () => readStrokes(state.sketch);
const settingsFor = (list) => ({ sketch: spellStrokes(list), like: "" });

export function sketchPanel() {
  const brush = { color: "7db8ea", width: 48 };
  let spot = [WIDTH / 2, HEIGHT / 2];
  const canvas = h("canvas", {
    width: 3 * WIDTH,
    height: 3 * HEIGHT,
    tabindex: 0,
    role: "application",
    "aria-label": "The sketch. Arrow keys move the brush, and Space paints.",
    onkeydown: paintByKey,
  });
  const ring = h("span.brush");
  const palette = swatches((color) => choose({ color: color.slice(1) }));
  const eraser = button("Eraser", () => choose({ color: ERASER }));
  const size = slider("Brush", { min: 8, max: 120, step: 4 }, String, (width) => choose({ width }));
  const undo = button("Undo", () => change(settingsFor(strokes().slice(0, -1))));
  const clear = button("Clear", () => change({ sketch: "", like: "", unlike: "" }));

  function choose(changes) {
    Object.assign(brush, changes);
    for (const swatch of palette.querySelectorAll("button"))
      swatch.ariaPressed = swatch.value === `#${brush.color}`;
    eraser.ariaPressed = brush.color === ERASER;
    size.set(brush.width);
    moveBrush(spot);
  }

  function moveBrush(point) {
    spot = point;
    const [left, top, width] = [spot[0] / WIDTH, spot[1] / HEIGHT, brush.width / WIDTH].map(
      (part) => `${100 * part}%`,
    );
    Object.assign(ring.style, { left, top, width });
  }

  function paintByKey(event) {
    const arrow = ARROWS[event.key];
    if (event.altKey || (!arrow && event.key !== " ")) return;
    event.preventDefault();
    if (arrow)
      moveBrush(
        [WIDTH, HEIGHT].map((side, i) =>
          Math.min(side, Math.max(0, spot[i] + KEY_STEP * arrow[i])),
        ),
      );
    else change(settingsFor([...strokes(), { ...brush, points: [spot] }]));
  }

  const onCanvas = ([x, y]) => [Math.round(x * WIDTH), Math.round(y * HEIGHT)];
  canvas.addEventListener("pointermove", (event) =>
    moveBrush(
      onCanvas([event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight]).map((n) =>
        Math.max(0, n),
      ),
    ),
  );
  onDrag(canvas, (start) => {
    const points = [onCanvas(start)];
    const all = [...strokes(), { ...brush, points }];
    change(settingsFor(all));
    const move = (to) => {
      const [[x, y], [lastX, lastY]] = [onCanvas(to), points.at(-1)];
      if (Math.hypot(x - lastX, y - lastY) < LEAST_STEP) return;
      points.push([x, y]);
      adjust(settingsFor(all));
    };
    return { move };
  });

  function update() {
    paint(canvas, strokes());
    undo.disabled = clear.disabled = !state.sketch;
  }

  function search(conditions) {
    const painted = strokes();
    if (painted.every(({ color }) => color === ERASER)) return null;
    return async (k) =>
      api("search/sketch", { query: { ...conditions, k }, body: await toPng(painted) });
  }

  choose({});
  return {
    element: [
      h("h2", {}, "Search by a sketch"),
      h("div.easel", {}, canvas, ring),
      palette,
      size.element,
      h("div.buttons", {}, eraser, undo, clear),
    ],
    title: "Sketch",
    invitation: [
      "Paint where the colours go",
      "Rough blobs do best. What you leave blank can be anything.",
    ],
    update,
    search,
  };
}
