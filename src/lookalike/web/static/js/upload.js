// Searching by a file that is dropped, pasted or chosen.

import { fresh, go, state } from "./address.js";
import { api } from "./api.js";
import { collection } from "./collection.js";
import { h } from "./dom.js";
import { complain, toast } from "./toast.js";

const input = h("input", { type: "file", hidden: true, onchange: () => send(input.files[0]) });

export const chooseFile = () => input.click();

async function send(file) {
  const limit = collection.info.limits.upload_bytes;
  if (file.size > limit) return toast(`${file.name} is over the limit of ${limit >> 20} MiB.`);
  document.body.classList.add("sending");
  try {
    const picture = await api("uploads", { body: file });
    go(fresh({ view: state.view === "copies" ? "copies" : "search", picture: picture.id }));
    scrollTo(0, 0);
  } catch (error) {
    complain(error);
  }
  document.body.classList.remove("sending");
  input.value = "";
}

export function acceptFiles() {
  const veil = h("div.veil", { hidden: true }, "Drop a picture to find more like it");
  document.body.append(input, veil);
  addEventListener("paste", ({ clipboardData: { files } }) => files.length && send(files[0]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    veil.hidden = !event.dataTransfer.types.includes("Files");
  });
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  addEventListener("drop", (event) => {
    event.preventDefault();
    veil.hidden = true;
    const [file] = event.dataTransfer.files;
    if (file) send(file);
    else toast("That is not a file. Copy the picture and paste it here, or save it first.");
  });
}
