// Which files are ticked. The index's plan decides that, and every tab follows it.

import { api } from "./api.js";

/** Holds the plan without its details, and sends "change" after each look at it. */
export const plan = Object.assign(new EventTarget(), { now: null, ticked: new Set() });

const tabs = new BroadcastChannel("plan");
let deciding = Promise.resolve();
let waiting = 0;

export const isTicked = ({ picture }) => plan.ticked.has(picture.id);
export const isSettled = () => !waiting;

export async function reloadPlan() {
  plan.now = await api("cleanup", { query: { limit: 0 } }).catch(() => plan.now);
  plan.ticked = new Set(plan.now?.ids);
  plan.dispatchEvent(new Event("change"));
}

/** Make decisions in turn, or two quick ticks could each keep the other file. */
export function decide(work) {
  waiting += 1;
  const result = deciding.then(work);
  deciding = result
    .catch(() => {})
    .then(reloadPlan)
    .then(() => {
      waiting -= 1;
      tabs.postMessage("changed");
      plan.dispatchEvent(new Event("change"));
    });
  return result;
}

export const untick = ({ picture }) => api(`duplicates/extras/${picture.id}`, { method: "DELETE" });

const catchUp = () => plan.now && reloadPlan();
tabs.addEventListener("message", catchUp);
addEventListener("focus", catchUp);
