// The hits that the user has marked as good or bad.

import { change, listOf, state } from "../address.js";
import { addressOf } from "../api.js";
import { fill, h, icon } from "../dom.js";

const HEADINGS = { like: "More like", unlike: "Less like" };

function chip(verdict, id) {
  const onclick = () =>
    change({
      [verdict]: listOf(state[verdict])
        .filter((other) => other !== id)
        .join(),
    });
  const image = h("img", { src: addressOf(id, "thumbnail"), alt: "" });
  return h(
    `button.chip.${verdict}`,
    { onclick, "aria-label": "Take this mark back", title: "Take this mark back" },
    image,
    icon("close"),
  );
}

export function judgedPanel() {
  const element = h("div.judged");
  let shown;
  function update() {
    if (shown === `${state.like} ${state.unlike}`) return;
    shown = `${state.like} ${state.unlike}`;
    const rows = Object.entries(HEADINGS)
      .filter(([verdict]) => state[verdict])
      .map(([verdict, heading]) =>
        h(
          "div.chips",
          {},
          h("h3", {}, heading),
          listOf(state[verdict]).map((id) => chip(verdict, id)),
        ),
      );
    fill(
      element,
      rows.length ? rows : h("p.hint", {}, "Mark hits as good or bad to refine the search."),
    );
  }
  return { element, update };
}
