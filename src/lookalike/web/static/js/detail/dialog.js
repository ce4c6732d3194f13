// @ts-check
// One picture in detail, beside the query if it is a hit.

/** @import { Explanation, Gap, Sequence, Subject } from "../types.js" */

import { adjust, change, state } from "../address.js";
import { api, messageOf, routeOf } from "../api.js";
import { edition } from "../collection.js";
import { ARROWS, dialog, fill, h, iconButton, notice, remembered } from "../dom.js";
import { keepingFocus } from "../focus.js";
import { nameOf } from "../format.js";
import { hasQuery, methodOf, pairedPicture, queryOf, regionOf } from "../query.js";
import { complain } from "../toast.js";
import { figures } from "./figures.js";
import { portrait } from "./portrait.js";
import { thresholds } from "./thresholds.js";
import { byDescriptor, why } from "./why.js";

const element = dialog("detail keeps-focus", "Details");
const [title, body, bands] = [h("h2"), h("div.body"), h("div")];
const previous = iconButton("previous", "Previous", () => step(-1));
const next = iconButton("next", "Next", () => step(1));
const close = iconButton("close", "Close", () => element.close(), { autofocus: true });
/** @type {Sequence | undefined} */
let sequence;
/** @type {Awaited<ReturnType<typeof fetchAll>> | undefined} */
let shown;
let stepping = Promise.resolve();

fill(element, h("header", {}, title, previous, next, close), body);
element.addEventListener("keydown", (event) => {
  const way = ARROWS[event.key]?.[0];
  if (way && !event.altKey) step(way);
});
element.addEventListener("close", () => {
  if (!state.detail || element.open) return;
  sequence?.visit(state.detail);
  if (history.state?.isDetail) history.back();
  else adjust({ detail: "", side: "" });
});

/** Steps wait for each other, since one may have more pictures to fetch. @param {number} way */
function step(way) {
  const take = async () => {
    const picture = state.detail && (await sequence?.neighbour(state.detail, way));
    if (!picture || !element.open) return;
    adjust({ detail: picture.id });
    sequence?.visit(picture.id);
  };
  stepping = stepping.then(take).catch(complain);
}

/** @param {string} id @param {string} [side] The column of hits that it is in. */
export const openDetail = (id, side) =>
  change({ detail: id, side: side === "versus" ? side : "" }, { isDetail: true });

const side = () => (state.side === "versus" ? "versus" : "method");
const isHit = () => state.view === "search" && hasQuery() && state.detail !== state.picture;

/** @param {string} id @returns {Promise<Subject>} */
async function subjectOf(id) {
  const [picture, analysis] = await Promise.all([api(routeOf(id)), api(`${routeOf(id)}/analysis`)]);
  return { picture, ...analysis };
}

/** What was searched by: the query's picture, or the box on it. */
const querySubject = remembered(
  () => [pairedPicture(), regionOf(), edition()],
  async () => {
    const [id, region] = [pairedPicture(), regionOf()];
    if (!id) return undefined;
    return subjectOf(region ? (await api(`${routeOf(id)}/crop`, { body: { region } })).id : id);
  },
);

/** The picture itself is shown even if the query fails. @param {string} id */
async function fetchAll(id) {
  const asked = isHit() && { ...queryOf(side()), pictures: [id] };
  /** @type {[Subject, Subject | undefined, Explanation[] | string | false]} */
  const [own, query, explained] = await Promise.all([
    subjectOf(id),
    asked ? querySubject().catch(() => undefined) : undefined,
    asked && api("search/explain", { body: asked }).catch(messageOf),
  ]);
  /** @type {Gap[] | undefined} */
  const gaps = query && (await api(`${routeOf(query.picture.id)}/distances/${id}`));
  return { own, query, explained, gaps };
}

const wanted = remembered(
  () => [state.detail, isHit() && queryOf(side()), edition()],
  () => fetchAll(state.detail ?? ""),
);

/** @param {NonNullable<typeof shown>} details */
function draw({ own, query, explained, gaps }) {
  const subjects = query ? [query, own] : [own];
  element.classList.toggle("single", !query);
  fill(title, explained ? "Why they match" : nameOf(own.picture));
  fill(
    body,
    typeof explained === "string" ? h("p.problem", {}, explained) : explained && why(explained[0]),
    h(
      "div.pair",
      {},
      query && portrait(query, regionOf() ? "The box" : "Query"),
      portrait(own, explained ? "Hit" : ""),
    ),
    h("h2.divide", {}, "The papers’ figures"),
    gaps && byDescriptor(gaps),
    figures(subjects),
    bands,
  );
}

/** Draw what the address says. @param {Sequence} [among] */
export async function showDetail(among) {
  sequence = among;
  const id = state.detail;
  if (!id) return element.close();
  previous.ariaDisabled = String(!sequence?.hasNeighbour(id, -1));
  next.ariaDisabled = String(!sequence?.hasNeighbour(id, 1));
  if (!element.open) {
    shown = undefined;
    fill(title, "Details");
    fill(body, h("p.notice", {}, "Reading the descriptors…"));
    element.showModal();
  }
  const asked = wanted();
  const details = await asked.catch(messageOf);
  if (!state.detail || asked !== wanted()) return;
  if (typeof details === "string")
    return void fill(body, notice("There are no details to show", details));
  if (details !== shown) keepingFocus(() => draw((shown = details)));
  fill(bands, thresholds(details.query, details.own, methodOf(side()), sequence?.counts?.()));
}
