// @ts-check
// Words: the box in the header, and what a search by them needs before it can start.

/** @import { Panel } from "../types.js" */

import { change, state } from "../address.js";
import { api } from "../api.js";
import { aboutMethod, collection, edition, follow, isIndexing } from "../collection.js";
import { button, fill, h, notice, remembered } from "../dom.js";
import { progressText } from "../folders.js";
import { counted, sentence } from "../format.js";
import { searchBy } from "../query.js";
import { complain } from "../toast.js";

export const hasMeaning = () => collection.info.descriptors.includes("meaning");

export const fillMeaning = () => api("meaning", { method: "POST" }).then(follow, complain);

/** @returns {Panel} */
export function wordsBox() {
  const input = h("input", {
    type: "search",
    maxlength: collection.info.limits.letters,
    "aria-label": "Search by words",
    placeholder: "Search by words, in any language",
  });
  const element = h("form.words", { role: "search" }, input);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text) searchBy({ text });
    else change({ text });
  });
  // What the user is typing stays, unless the address itself has changed.
  const update = remembered(
    () => state.text,
    () => (input.value = state.text ?? ""),
  );
  return { element, update };
}

/** What stands in place of hits until search by words is turned on. */
export function meaningOffer() {
  const element = h("div");
  const progress = () => isIndexing() && progressText();
  function draw() {
    const { can_add_folders, pictures } = collection.info;
    const problem = collection.indexing.last?.problem;
    if (progress()) return fill(element, notice("Getting ready", progressText()));
    const bytes = aboutMethod("meaning")?.download_bytes ?? 0;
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
  const update = remembered(() => [progress(), edition()], draw);
  collection.addEventListener("progress", update);
  update();
  return element;
}
