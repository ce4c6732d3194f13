// The method, its weights or tolerances, and a second method to set beside it.

import { adjust, change, state } from "../address.js";
import { aboutMethod, collection, defaultMethod } from "../collection.js";
import { field, fill, h, select, slider } from "../dom.js";
import { figure, labelOf } from "../format.js";

const MIX = "mix";
const WEIGHT = { min: 0, max: 4, step: 0.1 };

/** "cld:weight=2" as its name and its options. */
export function parseTerm(text) {
  const [name, ...options] = text.split(":");
  return { name, options: Object.fromEntries(options.map((option) => option.split("="))) };
}

const spell = ({ name, options }) =>
  [name, ...Object.entries(options).map((pair) => pair.join("="))].join(":");
const current = () => state.method ?? defaultMethod();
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

const isStored = ({ needs }) => needs.every((key) => collection.info.descriptors.includes(key));
const mixable = () =>
  collection.info.about_methods.filter((method) => method.can_mix && isStored(method));
const firstMix = () =>
  mixable()
    .filter((method) => method.can_rerank)
    .slice(0, 3)
    .map(({ name }) => `${name}:weight=1`)
    .join("+");

function rerankSwitch(usual) {
  const box = h("input", {
    type: "checkbox",
    onchange: () => {
      const terms = current().split("+").map(parseTerm);
      for (const term of terms) delete term.options.rerank;
      if (box.checked !== usual) terms[0].options.rerank = box.checked ? "on" : "off";
      change({ method: terms.map(spell).join("+") });
    },
  });
  return {
    element: h("label.switch", {}, box, "Re-rank by the hits' likeness to each other"),
    set: (isOn) => (box.checked = isOn),
    read: () => (current().match(/:rerank=(\w+)/)?.[1] ?? (usual ? "on" : "off")) === "on",
  };
}

function controlsFor(kind) {
  if (kind === MIX) return [...mixable().map(({ name }) => mixSlider(name)), rerankSwitch(false)];
  const { weights = {}, tolerances = {}, can_rerank, reranks } = aboutMethod(kind) ?? {};
  return [
    ...Object.entries(weights).map(([part, usual]) =>
      optionSlider(labelOf(part), part, usual, WEIGHT, times),
    ),
    ...Object.entries(tolerances).map(([option, usual]) =>
      optionSlider(
        `${labelOf(option.split("_")[0])} tolerance`,
        option,
        usual,
        { min: 0, max: figure(5 * usual), step: figure(usual / 20) },
        (value) => `± ${figure(value)}`,
      ),
    ),
    ...(can_rerank ? [rerankSwitch(reranks)] : []),
  ];
}

export function methodPanel() {
  const [body, settings] = [h("div.stack"), h("div.stack")];
  let first, second, stored, kind, sliders;

  function offerMethods() {
    const methods = Object.fromEntries(
      collection.info.about_methods.filter(isStored).map(({ name, title }) => [name, title]),
    );
    first = select({ ...methods, [MIX]: "Your own mix" }, (name) =>
      change({ method: name === MIX ? firstMix() : name }),
    );
    second = select({ "": "Nothing", ...methods }, (versus) => change({ versus }));
    fill(body, field("Method", first), settings, field("Side by side with", second));
    kind = null;
  }

  function update() {
    if (stored !== (stored = collection.info.descriptors.join())) offerMethods();
    if (kind !== kindOf(current())) {
      first.value = kind = kindOf(current());
      sliders = controlsFor(kind);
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
    body,
  );
  return { element, update };
}
