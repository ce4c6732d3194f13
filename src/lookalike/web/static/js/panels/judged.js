// @ts-check
// The further examples, and the hits that the user has marked as good or bad.

/** @import { Panel } from "../types.js" */

import { attempt, listOf, state } from "../address.js";
import { addressOf } from "../api.js";
import { fill, h, icon, once, remembered } from "../dom.js";
import { unmark } from "../query.js";

const HEADINGS = { like: "More like", unlike: "Less like" };
const LABEL = "Take this mark back";

/** @param {string} verdict @param {string} id */
const chip = (verdict, id) =>
  h(
    "button",
    {
      class: `chip ${verdict}`,
      onclick: once(() => unmark(verdict, id)),
      "aria-label": LABEL,
      title: LABEL,
    },
    h("img", { src: addressOf(id, "thumbnail"), alt: "" }),
    icon("close"),
  );

/** @returns {Panel} */
export function judgedPanel() {
  const element = h("div.judged.keeps-focus");
  const rows = () =>
    Object.entries(HEADINGS).map(
      ([verdict, heading]) =>
        state[verdict] &&
        h(
          "div.chips",
          {},
          h("h2", {}, heading),
          listOf(state[verdict]).map((id) => chip(verdict, id)),
        ),
    );
  const update = remembered(
    () => [state.like, state.unlike, attempt],
    () => fill(element, rows()),
  );
  return { element, update };
}
