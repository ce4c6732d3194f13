// @ts-check
// Buttons that copy text.

/** @import { Attributes } from "./dom.js" */
/** @import { Child } from "./types.js" */

import { button, fill, h } from "./dom.js";

const COPIED_MS = 1200;

/** Browsers keep `navigator.clipboard` from pages on plain HTTP. @param {string} text @param {HTMLElement} near */
function copyBySelecting(text, near) {
  const box = h("textarea", {}, text);
  near.after(box);
  box.select();
  const isCopied = document.execCommand("copy");
  box.remove();
  near.focus();
  return isCopied;
}

/** @param {Child} label @param {() => string} text @param {Attributes} [attributes] */
export function copyButton(label, text, attributes) {
  async function copy() {
    const isCopied = await Promise.try(() => navigator.clipboard.writeText(text())).then(
      () => true,
      () => copyBySelecting(text(), element),
    );
    fill(element, isCopied ? "Copied" : "The browser refuses to copy");
    setTimeout(() => fill(element, label), COPIED_MS);
  }
  const element = button(label, copy, { "aria-live": "polite", ...attributes });
  return element;
}
