// Conditions on metadata: each key's values with their counts, and a box for a range.

import { change, clauses, filters } from "./address.js";
import { api, latestOnly } from "./api.js";
import { button, field, fill, h } from "./dom.js";

const MOST_VALUES = 30;

const setClauses = (list) => change({ where: [...new Set(list)].join("\n") });
const toggle = (clause) =>
  setClauses(
    clauses().includes(clause)
      ? clauses().filter((each) => each !== clause)
      : [...clauses(), clause],
  );

export function facetsPanel() {
  const [chosen, values] = [h("div.chips"), h("div.chips", { "aria-live": "polite" })];
  const key = h("select", { onchange: () => count() });
  const typed = h("input", {
    placeholder: "10..20",
    onchange() {
      if (typed.value.trim()) setClauses([...clauses(), `${key.value}=${typed.value.trim()}`]);
      typed.value = "";
    },
  });

  // A key's own conditions do not narrow its counts, so that a second value can be added.
  const count = latestOnly(async () => {
    const others = clauses().filter((each) => !each.startsWith(`${key.value}=`));
    const query = { ...filters(), where: others.join("\n"), limit: MOST_VALUES };
    try {
      const found = await api(`facets/${encodeURIComponent(key.value)}`, { query });
      const chips = found.values.map(({ value, count }) => {
        const clause = `${key.value}=${value}`;
        const isOn = clauses().includes(clause);
        return button([`${value} `, h("small", {}, count.toLocaleString())], () => toggle(clause), {
          "aria-pressed": isOn,
        });
      });
      const more = found.total - chips.length;
      fill(values, chips, more > 0 && h("small", {}, `and ${more.toLocaleString()} more`));
    } catch (error) {
      fill(values, h("small", {}, error.message));
    }
  });

  async function open() {
    const [keys, before] = [await api("facets").catch(() => []), key.value];
    fill(
      key,
      keys.map((each) => h("option", { selected: each === before }, each)),
    );
    if (keys.length) count();
  }

  const element = h(
    "div.facets",
    {},
    field("Metadata", key),
    field("Value or range", typed),
    values,
    chosen,
  );
  function update() {
    const remover = (clause) =>
      button(`${clause} ×`, () => toggle(clause), { "aria-label": `Remove ${clause}` });
    fill(chosen, clauses().map(remover));
    if (key.value && element.checkVisibility()) count();
  }
  return { element, open, update };
}
