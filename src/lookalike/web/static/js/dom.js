// @ts-check
// Building elements. Text only ever becomes text nodes, so a file name cannot turn into markup.

/** @import { Child, Point } from "./types.js" */
/** @typedef {{ style?: Record<string, string>, [name: string]: any }} Attributes */
/**
 * @template {string} Selector
 * @typedef {Selector extends `${infer Tag}.${string}` ? Tag : Selector} TagOf
 */

/**
 * An element from "tag.class", its attributes, handlers and styles, and its children.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[TagOf<Selector> & keyof HTMLElementTagNameMap]}
 */
export function h(selector, { style = {}, ...attributes } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return /** @type {any} */ (fill(element, children));
}

/**
 * Replace an element's children. Lists are flattened, and what is false is left out.
 * @param {HTMLElement} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {any[]} */ (children).flat(Infinity).filter(Boolean));
  return element;
}

/**
 * A function that does its work again only when `inputs` gives something else.
 * @template Result
 * @param {() => unknown} inputs
 * @param {() => Result} work
 */
export function remembered(inputs, work) {
  /** @type {{ key: string, result: Result } | undefined} */
  let last;
  return () => {
    const key = JSON.stringify([inputs()]);
    if (last?.key !== key) last = { key, result: work() };
    return last.result;
  };
}

const ICONS = {
  good: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  info: "M12 11v6M12 7.5v.01M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  picture: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.01",
  folder: "M3 6h6l2 2.5h10V19H3z",
  filter: "M4 7h16M7 12h10M10 17h4",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  select: "M7 4h10v16l-5-4-5 4z",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** @typedef {(event: MouseEvent) => unknown} OnClick */

/** @param {Child} text @param {OnClick} onclick @param {Attributes} more */
export const button = (text, onclick, more = {}) =>
  h("button", { type: "button", onclick, ...more }, text);

/** @param {Child} text @param {OnClick} onclick */
export const linkButton = (text, onclick) => button(text, onclick, { class: "link" });

/** @param {Icon} name @param {string} label @param {OnClick} onclick @param {Attributes} more */
export const iconButton = (name, label, onclick, more = {}) =>
  h(
    "button.icon",
    { type: "button", "aria-label": label, title: label, onclick, ...more },
    icon(name),
  );

/** A handler that passes over the second click of a double one. @param {OnClick} work */
export const once = (work) => (/** @type {MouseEvent} */ event) => event.detail > 1 || work(event);

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/**
 * @param {Record<string, string>} choices Values and their labels.
 * @param {(value: string) => unknown} onchange
 * @param {Attributes} more
 */
export function select(choices, onchange, more = {}) {
  const options = Object.entries(choices).map(([value, label]) => h("option", { value }, label));
  const element = h("select", more, options);
  element.addEventListener("change", () => onchange(element.value));
  return element;
}

/**
 * A labelled range that shows its value. `set` moves it without calling `onchange`.
 * @param {string} label
 * @param {Attributes} range
 * @param {(value: number) => string} format
 * @param {(value: number) => unknown} onchange
 */
export function slider(label, range, format, onchange) {
  const input = h("input", { type: "range", "aria-label": label, ...range });
  const shown = h("span.value");
  const set = (/** @type {number | string} */ value) => {
    input.value = String(value);
    input.ariaValueText = shown.textContent = format(Number(value));
  };
  input.addEventListener("input", () => {
    set(input.value);
    onchange(input.valueAsNumber);
  });
  return { element: h("label.slider", {}, h("span", {}, label), shown, input), set };
}

/**
 * What a view shows in place of pictures.
 * @param {string} title
 * @param {string} text
 * @param {...Child} actions
 */
export const notice = (title, text, ...actions) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, text), actions);

/** A modal dialog that also closes on a click beside it. @param {string} kind @param {string} label */
export function dialog(kind, label) {
  const element = h("dialog", { class: kind, "aria-label": label });
  element.addEventListener("pointerdown", (event) => event.target === element && element.close());
  document.body.append(element);
  return element;
}

/**
 * Follow a drag. `start` gets the first point, from 0 to 1 each way, and returns the handlers.
 * @param {HTMLElement} element
 * @param {(point: Point) => { move(point: Point): unknown, end?(): unknown }} start
 */
export function onDrag(element, start) {
  /** @param {PointerEvent} event @returns {Point} */
  const pointOf = ({ clientX, clientY }) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [clamp((clientX - x) / width, 0, 1), clamp((clientY - y) / height, 0, 1)];
  };
  element.addEventListener("pointerdown", (down) => {
    if (down.button || !down.isPrimary) return;
    element.setPointerCapture(down.pointerId);
    const { move, end } = start(pointOf(down));
    element.onpointermove = (event) => move(pointOf(event));
    element.onlostpointercapture = () => {
      element.onpointermove = null;
      end?.();
    };
  });
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** The direction of each arrow key. @type {Record<string, Point | undefined>} */
export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
