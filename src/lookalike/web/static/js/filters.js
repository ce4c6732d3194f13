// The menu of conditions that pictures have to meet.

import { FILTERS, change, filters, state } from "./address.js";
import { collection } from "./collection.js";
import { button, field, h, icon, select } from "./dom.js";
import { facetsPanel } from "./facets.js";
import { folderInput } from "./folders.js";

export const clearFilters = () => change(Object.fromEntries(FILTERS.map((name) => [name, ""])));

export function filtersMenu() {
  const setter = (name) => (value) => change({ [name]: value.trim() });
  const typed = (name) => ({ name, onchange: (event) => setter(name)(event.target.value) });
  const pixels = (name) =>
    h("input", { type: "number", min: 0, placeholder: "Pixels", ...typed(name) });
  const day = (name, placeholder) => h("input", { placeholder, ...typed(name) });
  const choice = (name, choices) => select({ "": "Any", ...choices }, setter(name), { name });
  const types = Object.fromEntries(collection.info.types.map((type) => [type, type.toUpperCase()]));
  const facets = facetsPanel();
  const menu = h(
    "div.filters",
    {
      popover: "auto",
      id: "filters",
      role: "group",
      "aria-label": "Conditions",
      ontoggle: (event) => event.newState === "open" && facets.open(),
    },
    field("In the folder", folderInput({ placeholder: "Anywhere", ...typed("folder") })),
    field("File type", choice("types", types)),
    field(
      "Shape",
      choice("orientation", { landscape: "Landscape", portrait: "Portrait", square: "Square" }),
    ),
    field("Least width", pixels("min_width")),
    field("Least height", pixels("min_height")),
    field("Taken from", day("taken_from", "2019")),
    field("Taken until", day("taken_until", "2021-07-14")),
    facets.element,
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
  const update = () => {
    // Copies are sought in the whole collection, or among those with some metadata.
    menu.classList.toggle("metadata-only", state.view === "duplicates");
    facets.update();
    badge.textContent = Object.keys(filters()).length || "";
    for (const control of menu.querySelectorAll("[name]"))
      control.value = state[control.name] ?? "";
  };
  return { element: [opener, menu], update };
}
