// A short message that goes by itself.

import { fill, h } from "./dom.js";

const SHOWN_MS = 6000;
const element = h("div.toast", { role: "status" });
let timer;

document.body.append(element);

export function toast(text) {
  fill(element, text);
  clearTimeout(timer);
  timer = setTimeout(() => fill(element), SHOWN_MS);
}

export const complain = (error) => toast(error.message);
