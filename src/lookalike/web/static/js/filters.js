// @ts-check
// The menu of conditions that pictures have to meet.

/** @import { Attributes } from "./dom.js" */

import { change, pick, FILTERS, state } from "./address.js";
import { collection } from "./collection.js";
import { button, field, fill, h, icon, remembered, select } from "./dom.js";
import { facetsPanel } from "./facets.js";
import { activeFilters, clearFilters, funnelLine } from "./funnel.js";
import { folderCensus } from "./places.js";

const MOST_SUGGESTIONS = 2000;
const SHAPES = { landscape: "Landscape", portrait: "Portrait", square: "Square" };

/** @param {string} name @param {Attributes} attributes @param {(text: string) => string} tidy */
function typed(name, attributes, tidy = (text) => text.trim()) {
  const input = h("input", { name, autocomplete: "off", ...attributes });
  input.addEventListener("change", () => change({ [name]: (input.value = tidy(input.value)) }));
  return input;
}

/** Sizes are whole numbers, so "at least 1.5" is "at least 2". @param {string} name */
const pixels = (name) =>
  typed(name, { type: "number", min: 0, placeholder: "Pixels" }, (text) =>
    Number(text) > 0 ? String(Math.min(Math.ceil(Number(text)), 2 ** 31 - 1)) : "",
  );

/** @param {string} name @param {Record<string, string>} choices */
const choice = (name, choices) =>
  select({ "": "Any", ...choices }, (value) => change({ [name]: value }), { name });

export function filtersMenu() {
  const types = Object.fromEntries(collection.info.types.map((type) => [type, type.toUpperCase()]));
  const [facets, outcome] = [facetsPanel(), funnelLine()];
  const indexed = h("datalist", { id: "indexed-folders" });
  const controls = {
    "In the folder": typed("folder", { list: indexed.id, placeholder: "Anywhere" }),
    "File type": choice("types", types),
    Shape: choice("orientation", SHAPES),
    "Least width": pixels("min_width"),
    "Least height": pixels("min_height"),
    "Taken from": typed("taken_from", { placeholder: "2019" }),
    "Taken until": typed("taken_until", { placeholder: "2021-07-14" }),
  };

  /** @param {ToggleEvent} event */
  async function ontoggle({ newState }) {
    if (newState !== "open") return;
    facets.open();
    const paths = Object.keys((await folderCensus())?.folders ?? {});
    fill(
      indexed,
      paths.slice(0, MOST_SUGGESTIONS).map((value) => h("option", { value })),
    );
  }

  const menu = h(
    "div.filters.keeps-focus",
    { popover: "auto", id: "filters", role: "group", "aria-label": "Conditions", ontoggle },
    Object.entries(controls).map(([label, control]) => field(label, control)),
    indexed,
    facets.element,
    outcome.element,
    button("Clear all", clearFilters),
  );
  const badge = h("span.badge");
  const opener = h(
    "button",
    { popovertarget: "filters", "aria-label": "Filters" },
    icon("filter"),
    h("span.wide", {}, "Filters"),
    badge,
  );
  // What the user is typing stays, unless the filters themselves have changed.
  const showValues = remembered(
    () => pick(FILTERS),
    () => Object.values(controls).forEach((each) => (each.value = state[each.name] ?? "")),
  );
  const update = () => {
    // Copies are sought in the whole collection, or among those with some metadata.
    menu.classList.toggle("metadata-only", state.view === "duplicates");
    facets.update();
    outcome.update();
    badge.dataset.count = String(activeFilters().length);
    showValues();
  };
  return { element: [opener, menu], update };
}
