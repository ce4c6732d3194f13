// Colours with shares. The address holds them as "d12b2b:30,16224d", where no share means any.

import { adjust, change, listOf, state } from "../address.js";
import { collection } from "../collection.js";
import { fill, h, iconButton, slider } from "../dom.js";
import { toast } from "../toast.js";
import { swatches } from "./swatches.js";

const UNSTATED_WIDTH = 20;

const read = () =>
  listOf(state.colors).map((text) => ({
    hex: text.split(":")[0],
    share: Number(text.split(":")[1] ?? 0),
  }));
const spell = (colors) => ({
  colors: colors.map(({ hex, share }) => (share ? `${hex}:${share}` : hex)).join(),
});
const total = (colors) => colors.reduce((sum, { share }) => sum + share, 0);

function add(color) {
  const colors = read();
  const most = collection.info.limits.colors;
  if (colors.some(({ hex }) => `#${hex}` === color)) return;
  if (colors.length >= most) return toast(`A search takes up to ${most} colours.`);
  change(spell([...colors, { hex: color.slice(1), share: 0 }]));
}

/** Give one colour a share. The others shrink if the picture would be more than full. */
function resize(position, share) {
  const colors = read();
  const scale = Math.min(1, (100 - share) / (total(colors) - colors[position].share || 1));
  adjust(
    spell(
      colors.map((color, i) => ({
        ...color,
        share: i === position ? share : Math.floor(color.share * scale),
      })),
    ),
  );
}

function row({ hex }, position) {
  const put = (...others) => change(spell(read().toSpliced(position, 1, ...others)));
  const share = slider(
    `#${hex}`,
    { min: 0, max: 100, step: 5 },
    (value) => (value ? `${value}%` : "any share"),
    (value) => resize(position, value),
  );
  const onchange = (event) => put({ ...read()[position], hex: event.target.value.slice(1) });
  const well = h("input.well", {
    type: "color",
    value: `#${hex}`,
    "aria-label": `Change #${hex}`,
    onchange,
  });
  return {
    set: share.set,
    element: h(
      "div.color-row",
      {},
      well,
      share.element,
      iconButton("close", `Remove #${hex}`, () => put()),
    ),
  };
}

/** The colours as the API takes them, if there are any. */
export const wantedColors = () =>
  state.colors &&
  Object.fromEntries(read().map(({ hex, share }) => [`#${hex}`, share / 100 || null]));

function colorControls() {
  const [bar, list] = [h("div.mix", { "aria-hidden": true }), h("div.stack")];
  let rows = [];
  let shown;

  function update() {
    const colors = read();
    if (shown !== (shown = colors.map(({ hex }) => hex).join())) {
      rows = colors.map(row);
      fill(
        list,
        rows.map(({ element }) => element),
      );
    }
    colors.forEach(({ share }, position) => rows[position].set(share));
    fill(
      bar,
      colors.map(({ hex, share }) =>
        h("span", { style: { background: `#${hex}`, width: `${share || UNSTATED_WIDTH}%` } }),
      ),
    );
  }

  return { element: [swatches(add), bar, list], update };
}

export function colorsPanel() {
  const { element, update } = colorControls();
  const invitation = [
    "Pick a colour or a few",
    "Then slide each one to say how much of the picture it should fill.",
  ];
  return {
    element: [h("h2", {}, "Search by colours"), ...element],
    title: "Colours",
    update,
    invitation,
  };
}

/** Controls that add colours to a search by something else. */
export function moreColors() {
  const body = h("div.stack");
  const element = h("details.method", { ontoggle: update }, h("summary", {}, "With colours"), body);
  let controls;
  let had;
  function update() {
    if (state.colors && !had) element.open = true;
    had = state.colors;
    if (element.open && !controls) fill(body, (controls = colorControls()).element);
    controls?.update();
  }
  return { element, update };
}
