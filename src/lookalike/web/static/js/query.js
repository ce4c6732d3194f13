// @ts-check
// The one query: its parts in the address, and the request that they make.

/** @import { Child, Settings } from "./types.js" */

import { change, fresh, go, hrefOf, listOf, pick, state, without } from "./address.js";
import { collection, defaultMethod } from "./collection.js";
import { h } from "./dom.js";
import { joined } from "./format.js";
import { wantedColors } from "./shares.js";
import { sketchAsPng } from "./strokes.js";
import { toast } from "./toast.js";

export const PARTS = ["text", "picture", "region", "colors", "sketch", "like", "unlike"];

/** The parts that take effort to make, and make sense beside any picture. */
const WISHES = { text: "words", colors: "colours", sketch: "sketch" };

const hasWishes = () => Boolean(state.text || wantedColors() || sketchAsPng());

/** Bad marks alone are nothing to search by. */
export const hasQuery = () => Boolean(state.picture || state.like || hasWishes());

export const hasPictures = () => Boolean(state.picture || state.like || state.unlike);

/** The picture that a hit is called alike to. */
export const pairedPicture = () =>
  state.picture ?? (hasWishes() ? undefined : listOf(state.like)[0]);

/** @param {string} [side] "method" for the first column of hits, "versus" for the second. */
export const methodOf = (side = "method") => state[side] ?? defaultMethod();

export const regionOf = () =>
  state.picture && state.region ? listOf(state.region).map(Number) : undefined;

/** The query as the API takes it. @param {string} [side] */
export const queryOf = (side) => ({
  ...pick(["picture", "text"]),
  region: regionOf(),
  colors: wantedColors(),
  sketch: sketchAsPng(),
  like: listOf(state.like),
  unlike: listOf(state.unlike),
  method: hasPictures() ? methodOf(side) : undefined,
});

/** @param {string} verdict "like" or "unlike" @param {string} id */
const apartFrom = (verdict, id) => listOf(state[verdict]).filter((other) => other !== id);

/** @param {"like" | "unlike"} verdict @param {string} id */
export function mark(verdict, id) {
  const [others, most] = [apartFrom(verdict, id), collection.info.limits.judged];
  const kind = verdict === "like" ? "good" : "bad";
  if (others.length >= most) return toast(`A search takes up to ${most} ${kind} marks.`);
  const opposite = verdict === "like" ? "unlike" : "like";
  change({ [opposite]: apartFrom(opposite, id).join(), [verdict]: [...others, id].join() });
}

/** @param {string} verdict @param {string} id */
export const unmark = (verdict, id) => change({ [verdict]: apartFrom(verdict, id).join() });

/** The wishes that the last new search left behind. @type {Settings} */
let leftBehind = {};

function leaveBehind() {
  if (hasWishes()) leftBehind = pick(Object.keys(WISHES));
}

export function clearQuery() {
  leaveBehind();
  change(without([...PARTS, "method", "versus"]));
}

/** What can be brought back of an earlier search, if anything. */
export function earlierWishes() {
  const lacking = Object.entries(WISHES).filter(([name]) => leftBehind[name] && !state[name]);
  if (!lacking.length) return null;
  const changes = Object.fromEntries(lacking.map(([name]) => [name, leftBehind[name]]));
  return {
    label: `Add the ${joined(lacking.map(([, noun]) => noun))} again`,
    restore() {
      leftBehind = {};
      change(changes);
    },
  };
}

/** In the search view, a part joins the others. Elsewhere it starts anew. @param {Settings} part */
export function searchBy(part) {
  if (state.view === "search") return change({ ...part, detail: "" });
  leaveBehind();
  go(fresh({ view: "search", ...part }));
}

/**
 * A link that starts a new search.
 * @param {Settings} part
 * @param {Record<string, string>} attributes
 * @param {Child} content
 */
export function searchLink(part, attributes, content) {
  const aim = () => (link.href = hrefOf(fresh({ view: "search", ...part })));
  const link = h("a", { ...attributes, onpointerenter: aim, onfocus: aim }, content);
  link.addEventListener("click", (event) => {
    aim();
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) leaveBehind();
  });
  aim();
  return link;
}
