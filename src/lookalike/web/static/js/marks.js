// Which files are marked as extra copies. The index decides that, and every tab follows it.

import { api } from "./api.js";

/** Sends "change" after each look at the marks. */
export const marks = new EventTarget();

const tabs = new BroadcastChannel("marks");
let marked = null;

export const isMarked = ({ picture }) => marked.has(picture.id);

export async function reloadMarks({ tellOthers = false } = {}) {
  if (tellOthers) tabs.postMessage("changed");
  marked = await api("duplicates/extras").then(
    (ids) => new Set(ids),
    () => marked ?? new Set(),
  );
  marks.dispatchEvent(new Event("change"));
}

const catchUp = () => marked && reloadMarks();
tabs.addEventListener("message", catchUp);
addEventListener("focus", catchUp);
