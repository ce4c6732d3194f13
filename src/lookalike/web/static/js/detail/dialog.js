// One picture in detail, beside the query if there is one.

import { adjust, change, state } from "../address.js";
import { api } from "../api.js";
import { ARROWS, dialog, fill, h, iconButton, notice } from "../dom.js";
import { nameOf } from "../format.js";
import { sections } from "./sections.js";

const element = dialog("detail", "Details");
const [title, body] = [h("h2"), h("div.body")];
const previous = iconButton("previous", "Previous", () => step(-1));
const next = iconButton("next", "Next", () => step(1));
let grid;
let shown;

fill(
  element,
  h(
    "header",
    {},
    title,
    previous,
    next,
    iconButton("close", "Close", () => element.close(), { autofocus: true }),
  ),
  body,
);
element.addEventListener(
  "keydown",
  (event) => !event.altKey && ARROWS[event.key]?.[0] && step(ARROWS[event.key][0]),
);
element.addEventListener("close", () => {
  if (!state.detail || element.open) return;
  if (history.state?.isDetail) history.back();
  else adjust({ detail: "" });
});

const position = () => grid?.items.findIndex(({ picture }) => picture.id === state.detail) ?? -1;
const neighbour = (way) => (position() < 0 ? undefined : grid.items[position() + way]);

function step(way) {
  if (neighbour(way)) adjust({ detail: neighbour(way).picture.id });
}

export function openDetail(id, among) {
  grid = among;
  change({ detail: id }, { isDetail: true, scrollY });
}

async function subject(id) {
  const path = `pictures/${encodeURIComponent(id)}`;
  const [picture, analysis] = await Promise.all([api(path), api(`${path}/analysis`)]);
  return { picture, ...analysis };
}

/** Draw what the address says. A grid that has just got its hits offers itself, for a bookmark's sake. */
export async function showDetail(offered) {
  if (!state.detail) {
    shown = null;
    return element.close();
  }
  grid ??= offered;
  const hit = grid?.items[position()];
  const ids = [...new Set([state.picture, state.detail].filter(Boolean))];
  const key = `${ids} ${hit?.distance}`;
  previous.ariaDisabled = !neighbour(-1);
  next.ariaDisabled = !neighbour(1);
  if (key === shown) return;
  shown = key;
  if (!element.open) {
    fill(title, "Details");
    fill(body, h("p.notice", {}, "Reading the descriptors…"));
    element.showModal();
  }
  try {
    const subjects = await Promise.all(ids.map(subject));
    const content = await sections(subjects, hit);
    if (key !== shown) return;
    element.classList.toggle("single", ids.length === 1);
    fill(title, ids.length === 1 ? nameOf(subjects[0].picture) : "Why they match");
    fill(body, content);
  } catch (error) {
    if (key === shown) fill(body, notice("There are no details to show", error.message));
  }
}
