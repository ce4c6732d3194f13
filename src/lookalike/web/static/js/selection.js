// @ts-check
// The pictures that the user has selected. They are no part of the query, and outlast it.

/** @import { Panel, Picture } from "./types.js" */

import { redraw } from "./address.js";
import { api } from "./api.js";
import { copyButton } from "./clipboard.js";
import { button, fill, h } from "./dom.js";
import { complain } from "./toast.js";

// The next server on this port may show another index, whose ids mean other pictures.
const STORED_AS = `selected with ${localStorage.access}`;

/** Paths by id. @type {Map<string, string>} */
const selected = new Map(JSON.parse(sessionStorage[STORED_AS] ?? "[]"));

function keep() {
  redraw();
  sessionStorage[STORED_AS] = JSON.stringify([...selected]);
}

/** @param {Picture} picture */
export const isSelected = ({ id }) => selected.has(id);

/** @param {Picture[]} pictures */
export function selectAll(pictures) {
  for (const { id, path } of pictures) selected.set(id, path);
  keep();
}

/** @param {Picture} picture */
export const toggleSelected = (picture) =>
  selected.delete(picture.id) ? keep() : selectAll([picture]);

async function save() {
  const table = await api("pictures/list", { body: { pictures: [...selected.keys()] } });
  const href = URL.createObjectURL(table);
  h("a", { href, download: "pictures.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @returns {Panel} */
export function selectionBar() {
  const count = h("strong", { role: "status" });
  const element = h(
    "section.selection",
    { "aria-label": "Selection" },
    count,
    button("Save as a list", () => save().catch(complain), { class: "primary" }),
    copyButton("Copy paths", () => [...selected.values()].join("\n")),
    button("Select none", () => {
      selected.clear();
      keep();
    }),
  );
  const update = () => {
    element.hidden = !selected.size;
    fill(count, `${selected.size.toLocaleString()} selected`);
  };
  return { element, update };
}
