// Words: the box in the header, and what a search by them needs before it can start.

import { change, fresh, go, state } from "../address.js";
import { api } from "../api.js";
import { aboutMethod, collection, follow, isIndexing } from "../collection.js";
import { button, field, fill, h, notice } from "../dom.js";
import { progressText } from "../folders.js";
import { counted, sentence } from "../format.js";
import { toast } from "../toast.js";

export const hasMeaning = () => collection.info.descriptors.includes("meaning");

export const fillMeaning = () =>
  api("meaning", { method: "POST" }).then(follow, (error) => toast(error.message));

function wordsForm(attributes, wrap, onwords) {
  const maxlength = collection.info.limits.letters;
  const input = h("input", { type: "search", maxlength, ...attributes });
  const onsubmit = (event) => {
    event.preventDefault();
    onwords(input.value.trim());
  };
  let shown;
  // What the user is typing stays, unless the address itself has changed.
  const set = (text = "") => shown !== text && (input.value = shown = text);
  return { element: h("form.words", { onsubmit }, wrap(input)), input, set };
}

/** The box in the header, which starts a new search. */
export function wordsBox() {
  const { element, set } = wordsForm(
    { "aria-label": "Search by words", placeholder: "Search by words, in any language" },
    (input) => input,
    (text) => text && go(fresh({ view: "words", text })),
  );
  element.role = "search";
  return { element, update: () => set(state.view === "words" ? state.text : "") };
}

/** A box that adds words to a search by something else. */
export function moreWords() {
  const put = (text) => text !== (state.text ?? "") && change({ text });
  const { element, input, set } = wordsForm(
    { placeholder: "in a garden" },
    (control) => field("With words", control),
    put,
  );
  input.addEventListener("input", () => input.value || put(""));
  input.addEventListener("change", () => put(input.value.trim()));
  const update = () => {
    element.hidden = !hasMeaning() && !state.text;
    set(state.text);
  };
  return { element, update };
}

/** What stands in place of hits until search by words is turned on. */
export function meaningOffer() {
  const element = h("div");
  let shown;
  function update() {
    const { can_add_folders, pictures } = collection.info;
    const problem = collection.indexing.last?.problem;
    const progress = isIndexing() && progressText();
    if (shown === (shown = JSON.stringify([progress, problem, pictures]))) return;
    if (progress) return fill(element, notice("Getting ready", progress));
    const bytes = aboutMethod("meaning").download_bytes;
    const size = `${(bytes / 1e9).toFixed(1)} GB`;
    const cost =
      (bytes ? `It downloads a model of ${size} from Hugging Face, once. ` : "") +
      `The model looks at ${counted(pictures, "picture")}, a few each second.` +
      " No picture and no word leaves this machine.";
    fill(
      element,
      notice(
        "Search by words is not turned on",
        can_add_folders ? cost : "Run “lookalike index --meaning” on the server's machine.",
        problem && h("p.problem", { role: "alert" }, sentence(problem)),
        can_add_folders &&
          button(bytes ? `Download ${size} and turn it on` : "Turn it on", fillMeaning, {
            class: "primary",
          }),
      ),
    );
  }
  collection.addEventListener("progress", update);
  update();
  return element;
}

export function wordsPanel() {
  const heading = h("h2.words");
  const invitation = ["Say what the picture shows", "Type a few words above, in any language."];
  const update = () => fill(heading, state.text ? `“${state.text}”` : "Search by words");
  return { element: heading, title: "Words", update, invitation };
}
