// @ts-check
// Folders and dates to browse by, each with its count of pictures.

/** @import { Census, Panel, Settings } from "./types.js" */
/** @typedef {{ label: string, count?: number, changes: Settings, isChosen?: boolean }} Choice */

import { change, filters, state } from "./address.js";
import { api, latestOnly } from "./api.js";
import { edition } from "./collection.js";
import { button, fill, h, remembered } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { lastNameIn } from "./format.js";
import { funnel } from "./funnel.js";

const MOST_FOLDERS = 300;

/** A filter does not narrow its own choices. @param {...string} own */
function censusApartFrom(...own) {
  const others = () =>
    Object.fromEntries(Object.entries(filters()).filter(([name]) => !own.includes(name)));
  /** @type {() => Promise<Census | null>} A bad filter is reported by the funnel. */
  const ask = () => api("census", { query: others() }).catch(() => null);
  return remembered(() => [others(), edition()], ask);
}

export const folderCensus = censusApartFrom("folder");
const dateCensus = censusApartFrom("taken_from", "taken_until");

/** @param {string} path */
const parentOf = (path) => path.slice(0, -lastNameIn(path).length - 1) || "/";

/** The way down to a folder, and the folders in it. @param {Census} census @param {string | null} chosen */
function folderChoices({ folders }, chosen) {
  const paths = Object.keys(folders);
  const isRoot = (/** @type {string} */ path) => path === "/" || !(parentOf(path) in folders);
  const roots = paths.filter(isRoot);
  const line = chosen && chosen in folders ? [chosen] : [];
  while (line.length && !isRoot(line[0])) line.unshift(parentOf(line[0]));
  const open = line.at(-1) ?? (roots.length === 1 ? roots[0] : null);
  const inside = open ? paths.filter((path) => path !== open && parentOf(path) === open) : roots;
  /** @param {string} path @returns {Choice} */
  const choice = (path) => ({
    label: lastNameIn(path),
    count: folders[path],
    changes: { folder: path },
    isChosen: path === chosen,
  });
  const all = { label: "All", changes: { folder: "" }, isChosen: !state.folder };
  return [[all, ...line.map(choice)], inside.slice(0, MOST_FOLDERS).map(choice)];
}

/** The years; or one year, and its months. @param {Census} census */
function dateChoices({ months }) {
  const chosen = state.taken_from === state.taken_until ? state.taken_from : undefined;
  const year = chosen?.slice(0, 4);
  /** @param {string} period @returns {Choice} */
  const choice = (period) => ({
    label:
      period.length > 4
        ? new Date(`${period}-15`).toLocaleDateString(undefined, { month: "long" })
        : period,
    count: Object.entries(months)
      .filter(([month]) => month.startsWith(period))
      .reduce((sum, [, count]) => sum + count, 0),
    changes: { taken_from: period, taken_until: period },
    isChosen: period === chosen,
  });
  const isChosen = !state.taken_from && !state.taken_until;
  const all = { label: "All", changes: { taken_from: "", taken_until: "" }, isChosen };
  const years = new Set(Object.keys(months).map((month) => month.slice(0, 4)));
  if (!year || !years.has(year)) return [[all], [...years].toReversed().map(choice)];
  const inside = Object.keys(months).filter((month) => month.startsWith(year));
  return [[all, choice(year)], inside.map(choice)];
}

/** @param {Choice} choice */
const chip = ({ label, count, changes, isChosen }) =>
  button([`${label} `, count && h("small", {}, count.toLocaleString())], () => change(changes), {
    "aria-pressed": Boolean(isChosen),
  });

/** @param {string} title @param {Choice[][]} choices @param {string | 0} [note] */
const row = (title, [line, inside], note) =>
  line.length + inside.length > 1 &&
  h(
    "div.choices",
    { role: "group", "aria-label": title },
    h("span.hint", {}, title),
    line.map(chip),
    inside.length > 0 && h("span.hint", { "aria-hidden": true }, "›"),
    inside.map(chip),
    note && h("small", {}, note),
  );

/** @returns {Panel} */
export function placesPanel() {
  const element = h("div.places.keeps-focus");
  const draw = latestOnly(async () => {
    const counts = funnel().catch(() => null);
    const [byFolder, byDate, passing] = await Promise.all([folderCensus(), dateCensus(), counts]);
    const undated = byDate?.undated && `${byDate.undated.toLocaleString()} without a date`;
    keepingFocus(() =>
      fill(
        element,
        byFolder && row("Folder", folderChoices(byFolder, passing?.folder ?? null)),
        byDate && row("Taken", dateChoices(byDate), undated),
      ),
    );
  });
  return { element, update: remembered(() => [filters(), edition()], draw) };
}
