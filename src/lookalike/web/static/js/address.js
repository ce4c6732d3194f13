// The address holds the search, so that Back and bookmarks work. Views draw what it says.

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

/** The current settings, each as text. */
export let state = read();

let listener;
let pendingWrite;

function read() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

const withoutBlanks = (settings) =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value));
const pick = (names) => withoutBlanks(Object.fromEntries(names.map((name) => [name, state[name]])));

export const hrefOf = (settings) =>
  `#${new URLSearchParams(withoutBlanks(settings))}`.replace(/%(2C|3A)/g, decodeURIComponent);
/** The conditions on metadata, such as "brand=acme". The address has one on each line. */
export const clauses = () => state.where?.split("\n") ?? [];
export const filters = () => ({ ...pick(FILTERS), ...(state.where && { where: [state.where] }) });
export const listOf = (text) => (text ? text.split(",") : []);

/** The settings of a new search, which keeps the method and the filters. */
export const fresh = (settings) => ({ ...pick([...FILTERS, "method", "versus"]), ...settings });

function write() {
  clearTimeout(pendingWrite);
  history.replaceState({ ...history.state, scrollY }, "", hrefOf(state));
}

/** Go to other settings, as a step that Back undoes. */
export function go(settings, marks = {}) {
  write();
  state = withoutBlanks(settings);
  history.pushState(marks, "", hrefOf(state));
  listener();
}

export const change = (changes, marks) => go({ ...state, ...changes }, marks);

/** Change settings without a step, as while a slider moves. Browsers limit how often we write. */
export function adjust(changes) {
  state = withoutBlanks({ ...state, ...changes });
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(write, 250);
  listener();
}

export function watchAddress(onChange) {
  listener = onChange;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    clearTimeout(pendingWrite);
    state = read();
    listener();
    scrollTo(0, history.state?.scrollY ?? 0);
  });
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(Object.fromEntries(new URLSearchParams(link.hash.slice(1))));
    scrollTo(0, 0);
  });
  listener();
}
