// Building elements. Text only ever becomes text nodes, so a file name cannot turn into markup.

/** An element from "tag.class", its attributes, handlers and styles, and its children. */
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
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and what is false is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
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
};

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

export const button = (text, onclick, more = {}) =>
  h("button", { type: "button", onclick, ...more }, text);

export const iconButton = (name, label, onclick, more = {}) =>
  h(
    "button.icon",
    { type: "button", "aria-label": label, title: label, onclick, ...more },
    icon(name),
  );

/** A handler that passes over the second click of a double one. */
export const once = (work) => (event) => event.detail > 1 || work(event);

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** A select element from an object of values and their labels. */
export function select(choices, onchange, more = {}) {
  const options = Object.entries(choices).map(([value, label]) => h("option", { value }, label));
  return h("select", { onchange: (event) => onchange(event.target.value), ...more }, options);
}

/** A labelled range that shows its value. `set` moves it without calling `onchange`. */
export function slider(label, range, format, onchange) {
  const input = h("input", { type: "range", "aria-label": label, ...range });
  const shown = h("span.value");
  const set = (value) => {
    input.value = value;
    input.ariaValueText = shown.textContent = format(Number(value));
  };
  input.addEventListener("input", () => {
    set(input.value);
    onchange(input.valueAsNumber);
  });
  return { element: h("label.slider", {}, h("span", {}, label), shown, input), set };
}

/** What a view shows in place of pictures. */
export const notice = (title, text, ...actions) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, text), actions);

/** A modal dialog that also closes on a click beside it. */
export function dialog(kind, label) {
  const element = h(`dialog.${kind}`, { "aria-label": label });
  element.addEventListener("pointerdown", (event) => event.target === element && element.close());
  document.body.append(element);
  return element;
}

/** Follow a drag. `start` gets the first point, from 0 to 1 each way, and returns the handlers. */
export function onDrag(element, start) {
  const pointOf = (event) => {
    const box = element.getBoundingClientRect();
    const point = [(event.clientX - box.x) / box.width, (event.clientY - box.y) / box.height];
    return point.map((part) => Math.min(1, Math.max(0, part)));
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

/** The direction of each arrow key. */
export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
