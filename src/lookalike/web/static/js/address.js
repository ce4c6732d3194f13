// @ts-check
// The address holds the search, so that Back and bookmarks work. Views draw what it says.

/** @import { Settings } from "./types.js" */
/** @typedef {{ scrollY: number, focused?: string }} Place */

export const FILTERS = [
  "folder",
  "types",
  "min_width",
  "min_height",
  "orientation",
  "taken_from",
  "taken_until",
  "where",
];

const WRITE_MS = 250; // Browsers limit how often the history is written.

/** The current settings, each as text. */
export let state = settingsIn(location.hash);

/** Rises when all is to be fetched again, though the address is the same. */
export let attempt = 0;

/** The place that the user has come back to, until a view has the pictures to show it. */
export let returningTo = placeInHistory();

/** Draw the page again. */
export let redraw = () => {};

let pendingWrite = 0;
let lastGesture = "";
/** So that its tab leads back to the same pictures. @type {Place & { filters: string } | undefined} */
let leftBrowse;

export const viewName = () => state.view ?? "browse";

/** @param {string} hash @returns {Settings} */
function settingsIn(hash) {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** @returns {Place | null} */
function placeInHistory() {
  return history.state?.place ?? { scrollY: 0 };
}

/** @param {Settings} settings */
const withoutBlanks = (settings) =>
  /** @type {Record<string, string>} */ (
    Object.fromEntries(Object.entries(settings).filter(([, value]) => value))
  );

/** Those of some settings that are set. @param {string[]} names */
export const pick = (names) =>
  withoutBlanks(Object.fromEntries(names.map((name) => [name, state[name]])));

/** The changes that take some settings away. @param {string[]} names */
export const without = (names) => Object.fromEntries(names.map((name) => [name, ""]));

/** @param {Settings} settings */
export const hrefOf = (settings) =>
  `#${new URLSearchParams(withoutBlanks(settings))}`.replace(/%(2C|3A)/g, decodeURIComponent);

/** The conditions on metadata, such as "brand=acme". The address has one on each line. */
export const clauses = () => state.where?.split("\n") ?? [];

/** The filters, as the API takes them. */
export const filters = () => ({ ...pick(FILTERS), ...(state.where && { where: [state.where] }) });

/** @param {string | undefined} text */
export const listOf = (text) => (text ? text.split(",") : []);

/** The settings of a new search, which keeps the methods and filters. @param {Settings} settings */
export const fresh = (settings) => ({ ...pick([...FILTERS, "method", "versus"]), ...settings });

function write() {
  clearTimeout(pendingWrite);
  const focused = document.activeElement?.closest(".tile")?.getAttribute("data-id");
  const place = returningTo ?? { scrollY, focused };
  history.replaceState({ ...history.state, place }, "", hrefOf(state));
}

function writeSoon() {
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(write, WRITE_MS);
}

/**
 * Go to other settings, as a step that Back undoes.
 * @param {Settings} settings
 * @param {object} notes For `history.state`.
 */
export function go(settings, notes = {}) {
  if (hrefOf(settings) === hrefOf(state)) return;
  write();
  const left = { view: viewName(), filters: hrefOf(pick(FILTERS)), scrollY };
  [state, returningTo, lastGesture] = [withoutBlanks(settings), null, ""];
  if (left.view === "browse") leftBrowse = left;
  else if (viewName() === "browse" && leftBrowse?.filters === hrefOf(pick(FILTERS)))
    returningTo = leftBrowse;
  if (viewName() !== left.view) scrollTo(0, 0);
  history.pushState(notes, "", hrefOf(state));
  redraw();
}

/** @param {Settings} changes @param {object} [notes] */
export const change = (changes, notes) => go({ ...state, ...changes }, notes);

/** Change settings without a step. @param {Settings} changes */
export function adjust(changes) {
  state = withoutBlanks({ ...state, ...changes });
  writeSoon();
  redraw();
}

/**
 * Change settings again and again, as a slider or an arrow key does. All that is one step.
 * @param {string} gesture Names the control.
 * @param {Settings} changes
 */
export function revise(gesture, changes) {
  if (gesture === lastGesture) return adjust(changes);
  const before = state;
  change(changes);
  if (state !== before) lastGesture = gesture;
}

export function tryAgain() {
  attempt++;
  redraw();
}

/** Scroll to the place that the user has come back to, if any, and return it. */
export function arrive() {
  const place = returningTo;
  returningTo = null;
  if (place) scrollTo(0, place.scrollY);
  return place;
}

/** @param {() => void} draw */
export function watchAddress(draw) {
  redraw = draw;
  history.scrollRestoration = "manual";
  addEventListener("scroll", writeSoon, { passive: true });
  addEventListener("beforeunload", write);
  addEventListener("popstate", () => {
    clearTimeout(pendingWrite);
    const behindDetails = () => hrefOf({ ...state, detail: "", side: "" });
    const [before, hadDetails] = [behindDetails(), state.detail];
    [state, lastGesture] = [settingsIn(location.hash), ""];
    returningTo = hadDetails && before === behindDetails() ? null : placeInHistory();
    draw();
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(settingsIn(link.getAttribute("href") ?? ""));
  });
  draw();
}
