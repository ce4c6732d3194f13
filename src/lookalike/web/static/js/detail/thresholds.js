// @ts-check
// A hit's MR and MW against the query's CTh and ETh.

/** @import { Counts, Subject } from "../types.js" */

import { h } from "../dom.js";
import { figure } from "../format.js";
import { tolerancesOf } from "../methods.js";

const TESTS = /** @type {const} */ ([
  {
    field: "match_ratio",
    option: "color_tolerance",
    label: "Match ratio (MR): the mean brightness",
    own: "MR",
    query: "colour threshold (CTh)",
  },
  {
    field: "match_weight",
    option: "edge_tolerance",
    label: "Match weight (MW): the amount of edges",
    own: "MW",
    query: "edge threshold (ETh)",
  },
]);

/** @param {number} offset Of the hit from the query. @param {number} tolerance @param {string} verdict */
function scale(offset, tolerance, verdict) {
  const reach = 1.15 * Math.max(3 * tolerance, Math.abs(offset)) || 1;
  const at = (/** @type {number} */ value) => `${50 + (50 * value) / reach}%`;
  return h(
    "div.scale",
    { "aria-hidden": true },
    h("span.band", { style: { left: at(-tolerance), right: at(-tolerance) } }),
    h("span", { class: `mark ${verdict}`, style: { left: at(offset) } }),
  );
}

/**
 * Only a test that the search made gets a verdict.
 * @param {typeof TESTS[number]} test
 * @param {number | null | undefined} centre
 * @param {number} value
 * @param {number | undefined} tolerance
 */
function gauge(test, centre, value, tolerance) {
  const isTested = centre != null && tolerance !== undefined;
  const verdict = isTested ? (Math.abs(value - centre) <= tolerance ? "accepted" : "rejected") : "";
  return h(
    "div.gauge",
    {},
    h(
      "p.spread",
      {},
      h("strong", {}, test.label),
      h("span", { class: verdict }, `${test.own} ${figure(value)}`, verdict && `: ${verdict}`),
    ),
    isTested && scale(value - centre, tolerance, verdict),
    centre != null &&
      h(
        "small",
        {},
        `The query’s own is the ${test.query}: ${figure(centre)}`,
        isTested ? ` ± ${figure(tolerance)}.` : ". It played no part in this search.",
      ),
  );
}

/**
 * @param {Subject | undefined} query
 * @param {Subject} hit
 * @param {string} method
 * @param {Counts | null | undefined} counts Those of the search itself.
 */
export function thresholds(query, hit, method, counts) {
  const tolerances = tolerancesOf(method);
  const gauges = TESTS.flatMap((test) => {
    const value = hit[test.field];
    return value === null
      ? []
      : gauge(test, query?.[test.field], value, tolerances.get(test.option));
  });
  const tally =
    query &&
    counts &&
    ` This search: ${counts.accepted.toLocaleString()} accepted, ${counts.rejected.toLocaleString()} rejected.`;
  return (
    gauges.length &&
    h(
      "section",
      {},
      h("h3", {}, "Thresholds"),
      h("p.hint", {}, "The threshold methods rank only pictures near the query in these.", tally),
      h("div.sections", {}, gauges),
    )
  );
}
