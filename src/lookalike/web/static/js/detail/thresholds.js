// A hit's MR and MW against the query's CTh and ETh.

import { filters, state } from "../address.js";
import { api } from "../api.js";
import { collection } from "../collection.js";
import { h } from "../dom.js";
import { figure } from "../format.js";
import { parseTerm } from "../panels/method.js";

const TESTS = [
  {
    field: "match_ratio",
    option: "color_tolerance",
    label: "Match ratio",
    own: "MR",
    query: "CTh",
  },
  {
    field: "match_weight",
    option: "edge_tolerance",
    label: "Match weight",
    own: "MW",
    query: "ETh",
  },
];

function gauge(test, tolerance, [query, hit]) {
  const [centre, value] = [query[test.field], hit?.[test.field]];
  const reach = 1.15 * Math.max(3 * tolerance, hit ? Math.abs(value - centre) : 0) || 1;
  const at = (offset) => `${50 + (50 * offset) / reach}%`;
  const verdict = Math.abs(value - centre) <= tolerance ? "accepted" : "rejected";
  return h(
    "div.gauge",
    {},
    h(
      "p.spread",
      {},
      h("strong", {}, test.label),
      hit && h(`span.${verdict}`, {}, `${test.own} ${figure(value)}: ${verdict}`),
    ),
    h(
      "div.scale",
      { "aria-hidden": true },
      h("span.band", { style: { left: at(-tolerance), right: at(-tolerance) } }),
      hit && h(`span.mark.${verdict}`, { style: { left: at(value - centre) } }),
    ),
    h("small", {}, `${test.query} ${figure(centre)} ± ${figure(tolerance)}`),
  );
}

export async function thresholds(subjects) {
  if (!subjects.every((subject) => TESTS.every(({ field }) => subject[field] !== null)))
    return null;
  const { options } = parseTerm(state.method ?? "");
  const tolerances = TESTS.map(({ option }) =>
    Number(options[option] ?? collection.info.tolerances[option]),
  );
  const method = ["threshold", ...TESTS.map(({ option }, i) => `${option}=${tolerances[i]}`)].join(
    ":",
  );
  const { counts } = await api("search", {
    body: { ...filters(), picture: subjects[0].picture.id, method, k: 1 },
  });
  return h(
    "section",
    {},
    h("h3", {}, "Thresholds"),
    h(
      "p.hint",
      {},
      `Pictures within both bands are accepted: ${counts.accepted.toLocaleString()} accepted, ${counts.rejected.toLocaleString()} rejected.`,
    ),
    h(
      "div.sections",
      {},
      TESTS.map((test, i) => gauge(test, tolerances[i], subjects)),
    ),
  );
}
