// @ts-check
// How many pictures pass the filters, and which filter removed the rest.

/** @import { Funnel, Panel } from "./types.js" */

import { FILTERS, change, clauses, filters, pick, state, without } from "./address.js";
import { api, messageOf } from "./api.js";
import { collection, edition, isIndexing } from "./collection.js";
import { fill, h, remembered } from "./dom.js";
import { counted, lastNameIn } from "./format.js";

/** Each step of the server's funnel: its settings, and what it is called. */
const STEPS = {
  folder: { names: ["folder"], label: () => `In ${lastNameIn(state.folder ?? "")}` },
  types: { names: ["types"], label: () => `${state.types?.toUpperCase()} files` },
  size: {
    names: ["min_width", "min_height"],
    label: leastSize,
  },
  orientation: { names: ["orientation"], label: () => `Only ${state.orientation}` },
  taken: { names: ["taken_from", "taken_until"], label: period },
  where: { names: ["where"], label: () => clauses().join(", ") },
};

function leastSize() {
  const { min_width: width, min_height: height } = state;
  if (width && height) return `At least ${width} × ${height}`;
  return width ? `At least ${width} wide` : `At least ${height} high`;
}

function period() {
  const { taken_from: from, taken_until: until } = state;
  if (from === until) return `Taken in ${from}`;
  return ["Taken", from && `from ${from}`, until && `until ${until}`].filter(Boolean).join(" ");
}

export const isFiltered = () => Object.keys(filters()).length > 0;
export const clearFilters = () => change(without(FILTERS));

/** The filters that are set, each with a `label` and the `names` of its settings. */
export const activeFilters = () =>
  Object.values(STEPS)
    .filter(({ names }) => Object.keys(pick(names)).length)
    .map(({ names, label }) => ({ names, label: label() }));

/** @type {() => Promise<Funnel>} */
export const funnel = remembered(
  () => [filters(), edition(), isIndexing() && collection.indexing.done],
  () => api("funnel", { query: filters() }),
);

/** @param {Funnel} counts */
function inWords({ total, passed, steps, folder }) {
  const losses = steps.map(({ filter, removed, undated }) => {
    if (filter === "folder" && !folder) return `No indexed folder is called “${state.folder}”.`;
    const label = STEPS[/** @type {keyof typeof STEPS} */ (filter)].label();
    const lacking = undated === removed ? "all" : undated.toLocaleString();
    const why = undated ? `, ${lacking} for having no date taken` : "";
    return removed ? `“${label}” removes ${removed.toLocaleString()}${why}.` : "";
  });
  const verb = passed === 1 ? "passes" : "pass";
  return [`${passed.toLocaleString()} of ${counted(total, "picture")} ${verb}.`, ...losses].join(
    " ",
  );
}

/** @returns {Panel} */
export function funnelLine() {
  const element = h("p.funnel", { role: "status" });
  async function update() {
    element.hidden = !isFiltered();
    if (element.hidden) return fill(element);
    const asked = funnel();
    const answer = await asked.catch(messageOf);
    if (asked !== funnel()) return;
    const text = typeof answer === "string" ? answer : inWords(answer);
    element.classList.toggle("problem", typeof answer === "string" || !answer.passed);
    if (element.textContent !== text) fill(element, text);
  }
  return { element, update };
}
