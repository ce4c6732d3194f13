// @ts-check
// The editor of one part of the query, which folds away while that part is not used.

/** @import { Child } from "../types.js" */

import { state } from "../address.js";
import { h } from "../dom.js";
import { hasQuery } from "../query.js";

/** @param {string} title @param {string} name Of its setting. @param {...Child} content */
export function section(title, name, ...content) {
  const element = h(
    "details.part.keeps-focus",
    {},
    h("summary", {}, title),
    h("div.stack", {}, content),
  );
  let [had, subject] = [false, ""];
  function update() {
    const has = Boolean(state[name]);
    const isOtherSubject = subject !== (subject = JSON.stringify([state.picture, state.text]));
    const isInUse = element.matches(":focus-within");
    if (isOtherSubject && !isInUse) element.open = has || !hasQuery();
    else if (has && !had) element.open = true;
    had = has;
  }
  return { element, update };
}
