// @ts-check
// Searching by a file that is dropped, pasted or chosen.

import { change, state, tryAgain } from "./address.js";
import { api } from "./api.js";
import { collection } from "./collection.js";
import { h } from "./dom.js";
import { mark, searchBy } from "./query.js";
import { complain, toast } from "./toast.js";

/** @param {string} picture */
function asTheQuery(picture) {
  const part = { picture, region: picture === state.picture ? state.region : "" };
  if (state.view === "copies") change(part);
  else searchBy(part);
}

const input = h("input", { type: "file", hidden: true });

/** @param {File} file @param {(id: string) => unknown} use */
async function send(file, use = asTheQuery) {
  const limit = collection.info.limits.upload_bytes;
  if (file.size > limit) return toast(`${file.name} is over the limit of ${limit >> 20} MiB.`);
  document.body.classList.add("sending");
  try {
    const { id } = await api("uploads", { body: file });
    // The same bytes get the same id, so the address can name an upload that the server had lost.
    if (location.hash.includes(id)) tryAgain();
    if (!state.like?.includes(id) && !state.unlike?.includes(id)) use(id);
  } catch (error) {
    complain(error);
  }
  document.body.classList.remove("sending");
}

/** @param {(id: string) => unknown} use */
function choose(use) {
  input.value = "";
  input.onchange = () => input.files?.length && send(input.files[0], use);
  input.click();
}

export const chooseFile = () => choose(asTheQuery);
export const chooseAnotherExample = () => choose((id) => mark("like", id));

export function acceptFiles() {
  const veil = h("div.veil", { hidden: true }, "Drop a picture to find more like it");
  document.body.append(input, veil);
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData?.files.length) send(clipboardData.files[0]);
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    veil.hidden = !event.dataTransfer?.types.includes("Files");
  });
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  addEventListener("drop", (event) => {
    event.preventDefault();
    veil.hidden = true;
    const file = event.dataTransfer?.files[0];
    if (file) send(file);
    else toast("That is not a file. Copy the picture and paste it here, or save it first.");
  });
}
