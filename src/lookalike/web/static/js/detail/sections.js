// What each descriptor sees in one picture, or in two side by side.

import { fresh, hrefOf } from "../address.js";
import { addressOf, api, imageOf } from "../api.js";
import { fill, h } from "../dom.js";
import { factsOf, figure, labelOf, nameOf, percent } from "../format.js";
import { thresholds } from "./thresholds.js";

const EDGE_TYPES = ["vertical", "horizontal", "45°", "135°", "no direction"];
const COPIED_MS = 1200;

const figureOf = (picture, name) =>
  imageOf(picture, `figures/${name}`, { alt: `${labelOf(name)} of ${nameOf(picture)}` });

function swatch({ color, share }) {
  const text = h("code", { "aria-live": "polite" }, color);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(color);
      fill(text, "Copied ");
      setTimeout(() => fill(text, color), COPIED_MS);
    } catch {
      getSelection().selectAllChildren(text); // Browsers keep the clipboard from pages on plain HTTP.
    }
  };
  const dot = h("span.dot", { style: { background: color } });
  return h(
    "button.hex",
    { onclick: copy, title: `Copy ${color}` },
    dot,
    text,
    h("small", {}, percent(share)),
  );
}

function palette(colors) {
  const total = colors.reduce((sum, { share }) => sum + share, 0);
  const wanted = colors
    .map(({ color, share }) => `${color.slice(1)}:${Math.floor(100 * share)}`)
    .join();
  const parts = colors.map(({ color, share }) =>
    h("span", { style: { background: color, width: `${(100 * share) / total}%` } }),
  );
  const label = "Search by these colours";
  return [
    h(
      "a.mix",
      {
        href: hrefOf(fresh({ view: "colors", colors: wanted })),
        title: label,
        "aria-label": label,
      },
      parts,
    ),
    h("div.hexes", {}, colors.map(swatch)),
  ];
}

const bar = (label, share, text) =>
  h(
    "div.measure",
    {},
    h("span", {}, label),
    h("span.track", {}, h("span", { style: { width: percent(Math.min(1, share)) } })),
    h("span.value", {}, text),
  );

function similarity({ similarity, distance, parts }) {
  return h(
    "section",
    {},
    h("h3", {}, `${percent(similarity)} alike`),
    h("p.hint", {}, `At a distance of ${figure(distance)}. The score is made up of:`),
    Object.entries(parts).map(([name, part]) => bar(labelOf(name), part, percent(part))),
  );
}

function distances(gaps) {
  return h(
    "section",
    {},
    h("h3", {}, "Distance by descriptor"),
    h("p.hint", {}, "Shorter is closer. The line marks unrelated photographs."),
    h(
      "div.against-typical",
      {},
      gaps.map((gap) =>
        bar(labelOf(gap.descriptor), gap.distance / gap.typical / 2, figure(gap.distance)),
      ),
    ),
  );
}

function metadata({ metadata }, colors) {
  const named = colors.map(({ name, hex, share }) =>
    h("span", {}, h("span.dot", { style: { background: hex } }), `${name} ${percent(share)}`),
  );
  const rows = Object.entries(metadata).map(([key, value]) => [key, [value].flat().join(", ")]);
  if (named.length) rows.push(["colours", named]);
  return h(
    "dl.metadata",
    {},
    rows.map(([key, value]) => [h("dt", {}, key), h("dd", {}, value)]),
  );
}

function portrait({ picture, colors }, role) {
  return h(
    "figure.portrait",
    {},
    imageOf(picture, "image", { alt: nameOf(picture) }),
    h(
      "figcaption",
      {},
      h("strong", {}, role && h("span.tag", {}, role), nameOf(picture)),
      h("small.path", {}, picture.path),
      h("small", {}, factsOf(picture)),
      metadata(picture, colors),
      h(
        "span.links",
        {},
        h("a", { href: hrefOf(fresh({ view: "search", picture: picture.id })) }, "More like this"),
        h(
          "a",
          { href: addressOf(picture.id, "mpeg7"), download: `${nameOf(picture)}.xml` },
          "MPEG-7 XML",
        ),
      ),
    ),
  );
}

export async function sections(subjects, hit) {
  const isPair = subjects.length === 2;
  const [first, second] = subjects.map(({ picture }) => picture.id);
  const [gaps, bands] = await Promise.all([
    isPair && api(`pictures/${first}/distances/${second}`),
    thresholds(subjects),
  ]);
  const side = (name, note, content = () => []) =>
    h(
      "section",
      {},
      h("h3", {}, labelOf(name)),
      h("p.hint", {}, note),
      h(
        "div.pair",
        {},
        subjects.map((each) => h("div.plate", {}, figureOf(each.picture, name), content(each))),
      ),
    );
  const colors = (name, note) =>
    side(name, note, ({ palettes }) => palettes[name] && palette(palettes[name]));
  return [
    h(
      "div.pair",
      {},
      subjects.map((each, position) => portrait(each, isPair && ["Query", "Hit"][position])),
    ),
    h("div.sections", {}, [hit?.parts && similarity(hit), gaps && distances(gaps)]),
    h("div.sections", {}, [
      colors(
        "frcfe",
        "Each pixel takes the nearest of 38 fixed colours. The largest eight are kept.",
      ),
      colors("gla", "Up to eight colours, found by clustering the picture’s own."),
      side("cld", "The mean colours of an 8 × 8 grid, which the descriptor transforms."),
      side(
        "ehd",
        h(
          "span.legend",
          {},
          EDGE_TYPES.map((type) => h("span", {}, type)),
        ),
      ),
    ]),
    bands,
  ];
}
