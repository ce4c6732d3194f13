// A short message that goes by itself.

import { button, fill, h } from "./dom.js";

const SHOWN_MS = 6000;
const element = h("div.toast", { role: "status" });
let timer;

document.body.append(element);

export function toast(text, undo) {
  const hide = () => fill(element);
  fill(element, text, undo && button("Undo", () => (hide(), undo())));
  clearTimeout(timer);
  timer = setTimeout(hide, SHOWN_MS);
}

export const complain = (error) => toast(error.message);
