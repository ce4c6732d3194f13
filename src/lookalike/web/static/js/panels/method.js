// @ts-check
// The method with its weights or tolerances, and a second one to set beside it.

/** @import { Term } from "../methods.js" */
/** @import { MethodInfo, Panel } from "../types.js" */

import { change, revise, state } from "../address.js";
import { aboutMethod, collection, defaultMethod } from "../collection.js";
import { field, fill, h, remembered, select, slider } from "../dom.js";
import { figure, labelOf } from "../format.js";
import { MIX, kindOf, lineAbout, spellTerms, termsOf } from "../methods.js";
import { hasPictures, methodOf } from "../query.js";

const WEIGHT = { min: 0, max: 4, step: 0.1 };

/** @param {number} weight */
const times = (weight) => (weight ? `× ${weight}` : "off");
/** @param {string} text */
const hint = (text) => ({ element: h("p.hint", {}, text), update() {} });

/** @param {MethodInfo} method */
const isStored = ({ needs }) => needs.every((key) => collection.info.descriptors.includes(key));
const mixable = () =>
  collection.info.about_methods.filter((method) => method.can_mix && isStored(method));
const firstMix = () =>
  mixable()
    .filter((method) => method.can_rerank)
    .slice(0, 3)
    .map(({ name }) => `${name}:weight=1`)
    .join("+");

/**
 * A slider for one option of one term. It adds the term if the method lacks it.
 * @param {string} side
 * @param {{ label: string, name: string, option: string, usual: number }} what
 * @param {object} range
 * @param {(value: number) => string} format
 * @returns {Panel}
 */
function optionSlider(side, { label, name, option, usual }, range = WEIGHT, format = times) {
  const ownIn = (/** @type {Term[]} */ terms) => terms.find((term) => term.name === name);
  const { element, set } = slider(label, range, format, (value) => {
    const terms = termsOf(methodOf(side));
    const own = ownIn(terms) ?? terms[terms.push({ name, options: {} }) - 1];
    own.options[option] = value;
    revise(`${side} ${label}`, { [side]: spellTerms(terms) });
  });
  const update = () => {
    const own = ownIn(termsOf(methodOf(side)));
    set(own ? (own.options[option] ?? usual) : 0);
  };
  return { element, update };
}

/** @param {string} side @param {boolean} usual @returns {Panel[]} */
function rerankSwitch(side, usual) {
  const box = h("input", { type: "checkbox" });
  box.addEventListener("change", () => {
    const terms = termsOf(methodOf(side));
    for (const term of terms) delete term.options.rerank;
    if (box.checked !== usual) terms[0].options.rerank = box.checked ? "on" : "off";
    change({ [side]: spellTerms(terms) });
  });
  const update = () => {
    const set = methodOf(side).match(/:rerank=(\w+)/)?.[1];
    box.checked = set ? set === "on" : usual;
  };
  return [
    { element: h("label.switch", {}, box, "Re-rank"), update },
    hint(
      "Lifts the hits that are also like other good hits. It is for searches by pictures alone.",
    ),
  ];
}

/** @param {string} side @param {string} kind @returns {Panel[]} */
function controlsFor(side, kind) {
  if (kind === MIX)
    return [
      ...mixable().map(({ name }) =>
        optionSlider(side, { label: labelOf(name), name, option: "weight", usual: 1 }),
      ),
      ...rerankSwitch(side, false),
    ];
  const about = aboutMethod(kind);
  const weights = Object.entries(about?.weights ?? {}).map(([option, usual]) =>
    optionSlider(side, { label: labelOf(option), name: kind, option, usual }),
  );
  const tolerances = Object.entries(about?.tolerances ?? {}).map(([option, usual]) =>
    optionSlider(
      side,
      { label: `${labelOf(option.split("_")[0])} tolerance`, name: kind, option, usual },
      { min: 0, max: figure(5 * usual), step: figure(usual / 20) },
      (value) => `± ${figure(value)}`,
    ),
  );
  return [
    ...(weights.length ? [...weights, hint("How much each aspect counts.")] : []),
    ...(tolerances.length
      ? [...tolerances, hint("How far a picture may be from the query, and still be ranked.")]
      : []),
    ...(about?.can_rerank ? rerankSwitch(side, about.reranks) : []),
  ];
}

/**
 * @param {string} side
 * @param {string} label
 * @param {string} unset The method that the address need not name.
 * @returns {Panel}
 */
function methodControls(side, label, unset) {
  const [chooser, line, settings] = [h("div"), h("p.hint"), h("div.stack")];
  const kind = () => kindOf(state[side] ?? unset);
  const menu = remembered(
    () => collection.info.descriptors,
    () => {
      const stored = collection.info.about_methods.filter(isStored);
      const choices = Object.fromEntries(stored.map(({ name, title }) => [name, title]));
      const made = select({ [unset]: "Nothing", ...choices, [MIX]: "Your own mix" }, (name) =>
        change({ [side]: name === MIX ? firstMix() : name === unset ? "" : name }),
      );
      fill(chooser, field(label, made));
      return made;
    },
  );
  const controls = remembered(
    () => [kind(), collection.info.descriptors],
    () => {
      const made = controlsFor(side, kind());
      fill(line, kind() ? lineAbout(kind()) : "Shows a second method’s hits beside the first’s.");
      fill(
        settings,
        made.map(({ element }) => element),
      );
      return made;
    },
  );
  const update = () => {
    menu().value = kind();
    for (const control of controls()) control.update();
  };
  return {
    element: h(
      "div.stack.method",
      {
        role: "group",
        "aria-label": `Settings of the ${side === "method" ? "first" : "second"} ranking`,
      },
      chooser,
      line,
      settings,
    ),
    update,
  };
}

/** @returns {Panel} */
export function methodPanel() {
  const sides = [
    methodControls("method", "Method", defaultMethod()),
    methodControls("versus", "Side by side with", ""),
  ];
  const idle = h("p.hint", {}, "These compare pictures with pictures. This search has none yet.");
  const element = h(
    "details.part.keeps-focus",
    { open: Boolean(state.method || state.versus) && matchMedia("(min-width: 761px)").matches },
    h("summary", {}, "How to compare"),
    h(
      "div.stack",
      {},
      idle,
      sides.map((side) => side.element),
    ),
  );
  const update = () => {
    idle.hidden = hasPictures();
    for (const side of sides) side.update();
  };
  return { element, update };
}
