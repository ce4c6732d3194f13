// @ts-check
// What the index holds, and the indexing that is under way.

/** @import { Indexing, Info } from "./types.js" */

import { attempt } from "./address.js";
import { api } from "./api.js";
import { learnLabels } from "./format.js";

const BUSY_MS = 700;
const IDLE_MS = 3000;

/** Sends "progress" after each look at the indexing, and "change" when a run has ended. */
export const collection = /** @type {EventTarget & { info: Info, indexing: Indexing }} */ (
  new EventTarget()
);

let timer = 0;

/** Changes whenever what the server has told us may be out of date. */
export const edition = () => [collection.indexing.runs, attempt];

export const defaultMethod = () => collection.info.methods[0];
/** @param {string} name */
export const aboutMethod = (name) =>
  collection.info.about_methods.find((method) => method.name === name);

export const isIndexing = () => Boolean(collection.indexing.folder);

export async function loadCollection() {
  const indexing = await api("indexing");
  collection.info = await api("info");
  learnLabels(collection.info.about_methods);
  await follow(indexing);
}

/**
 * Take note of the indexing's state. The summary counts rows, so it is read only after a run.
 * @param {Indexing} indexing
 */
export async function follow(indexing) {
  const hasEnded = collection.indexing && indexing.runs !== collection.indexing.runs;
  if (hasEnded) collection.info = await api("info");
  collection.indexing = indexing;
  collection.dispatchEvent(new Event("progress"));
  if (hasEnded) collection.dispatchEvent(new Event("change"));
  lookAgain(isIndexing() ? BUSY_MS : IDLE_MS);
}

/** @param {number} delay */
function lookAgain(delay) {
  clearTimeout(timer);
  timer = setTimeout(
    () =>
      api("indexing")
        .then(follow)
        .catch(() => lookAgain(IDLE_MS)),
    delay,
  );
}
