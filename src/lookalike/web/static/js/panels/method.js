// The method, its weights or tolerances, and a second method to set beside it.

import { adjust, change, state } from "../address.js";
import { collection } from "../collection.js";
import { field, fill, h, select, slider } from "../dom.js";
import { figure, labelOf } from "../format.js";

const MIX = "mix";
const FIRST_MIX = "csd+cld+ehd";
const WEIGHT = { min: 0, max: 4, step: 0.1 };
const MIXABLE = ["frcfe", "gla", "cld", "ehd", "scd", "csd", "htd"];

/** "cld:weight=2" as its name and its options. */
export function parseTerm(text) {
  const [name, ...options] = text.split(":");
  return { name, options: Object.fromEntries(options.map((option) => option.split("="))) };
}

const spell = ({ name, options }) =>
  [name, ...Object.entries(options).map((pair) => pair.join("="))].join(":");
const current = () => state.method ?? "combined";
const kindOf = (method) => (/\+|:weight=/.test(method) ? MIX : parseTerm(method).name);
const times = (weight) => (weight ? `× ${weight}` : "off");

function optionSlider(label, option, usual, range, format) {
  const control = slider(label, range, format, (value) => {
    const term = parseTerm(current());
    adjust({ method: spell({ ...term, options: { ...term.options, [option]: value } }) });
  });
  return { ...control, read: () => parseTerm(current()).options[option] ?? usual };
}

function mixSlider(name) {
  const terms = () => current().split("+").map(parseTerm);
  const control = slider(labelOf(name), WEIGHT, times, (weight) => {
    const own = {
      name,
      options: { ...terms().find((term) => term.name === name)?.options, weight },
    };
    adjust({ method: [...terms().filter((term) => term.name !== name), own].map(spell).join("+") });
  });
  const read = () => {
    const own = terms().find((term) => term.name === name);
    return own ? (own.options.weight ?? 1) : 0;
  };
  return { ...control, read };
}

function slidersFor(kind) {
  const { tolerances, descriptors } = collection.info;
  const tolerance = (label, option) =>
    optionSlider(
      label,
      option,
      tolerances[option],
      { min: 0, max: figure(5 * tolerances[option]), step: figure(tolerances[option] / 20) },
      (value) => `± ${figure(value)}`,
    );
  if (kind === MIX) return MIXABLE.filter((name) => descriptors.includes(name)).map(mixSlider);
  if (kind === "combined")
    return ["color", "texture", "layout"].map((part) =>
      optionSlider(labelOf(part), part, 1, WEIGHT, times),
    );
  return [
    ["threshold", "threshold-cld"].includes(kind) &&
      tolerance("Colour tolerance", "color_tolerance"),
    ["threshold", "threshold-ehd"].includes(kind) && tolerance("Edge tolerance", "edge_tolerance"),
  ].filter(Boolean);
}

export function methodPanel() {
  const methods = Object.fromEntries(collection.info.methods.map((name) => [name, labelOf(name)]));
  const first = select({ ...methods, [MIX]: "Your own mix" }, (name) =>
    change({ method: name === MIX ? FIRST_MIX : name }),
  );
  const second = select({ "": "Nothing", ...methods }, (versus) => change({ versus }));
  const settings = h("div.stack");
  let kind;
  let sliders;

  function update() {
    if (kind !== kindOf(current())) {
      first.value = kind = kindOf(current());
      sliders = slidersFor(kind);
      fill(
        settings,
        sliders.map(({ element }) => element),
      );
    }
    for (const { set, read } of sliders) set(read());
    second.value = parseTerm(state.versus ?? "").name;
  }

  const element = h(
    "details.method",
    { open: matchMedia("(min-width: 761px)").matches },
    h("summary", {}, "How to compare"),
    h("div.stack", {}, field("Method", first), settings, field("Side by side with", second)),
  );
  return { element, update };
}
