// One group of copies, with the user's decisions on it.

import { api, imageOf } from "../api.js";
import { button, fill, h } from "../dom.js";
import { factsOf, nameOf } from "../format.js";
import { complain, toast } from "../toast.js";
import { flipper } from "./flipper.js";

const FIRST_COPIES = 12;

const markOf = ({ picture }) => `duplicates/extras/${picture.id}`;
const idsOf = (copies) => copies.map(({ picture }) => picture.id);

export function groupCard(all) {
  const element = h("article.group", { "aria-label": `Copies of ${nameOf(all[0].picture)}` });
  const [viewer, list] = [flipper(flip), h("ul.copies")];
  let copies = all;
  let marking = Promise.resolve(); // In turn, or two quick marks could each keep the other.
  let [current, listed] = [0, FIRST_COPIES];

  function flip(position) {
    current = (position + copies.length) % copies.length;
    if (current >= listed) return ((listed = current + 1), draw());
    viewer.show(copies[current], current, copies.length);
    list.querySelectorAll(".copy").forEach((row, i) => (row.ariaPressed = i === current));
  }

  /** A mark holds only while its kept copy stays, so those that gave way to this one move on. */
  async function markExtra(copy) {
    const kept = copies.find(
      (other) => other !== copy && !other.is_marked && other.picture.has_pixels,
    );
    if (!kept) throw new Error("One copy has to stay.");
    const dependent = copies.filter((other) => other.is_marked && (other.kept ?? copy) === copy);
    for (const extra of [...dependent, copy]) {
      await api(markOf(extra), { method: "PUT", body: { kept: kept.picture.id } });
      extra.kept = kept;
    }
  }

  async function mark(copy, box) {
    const isExtra = box.checked;
    try {
      await (isExtra ? markExtra(copy) : api(markOf(copy), { method: "DELETE" }));
      copy.is_marked = isExtra;
    } catch (error) {
      box.checked = copy.is_marked;
      complain(error);
    }
  }

  async function part(leaving) {
    const before = copies;
    const staying = copies.filter((copy) => !leaving.includes(copy));
    const body = { pictures: idsOf(leaving), of: idsOf(staying) };
    await api("duplicates/verdicts", { body });
    for (const copy of leaving) copy.is_marked = false;
    draw(staying);
    toast("Remembered as not duplicates.", () =>
      api("duplicates/verdicts/undo", { body }).then(() => draw(before), complain),
    );
  }

  function row(copy, position) {
    const { picture, relation } = copy;
    const box = h("input", {
      type: "checkbox",
      checked: copy.is_marked,
      disabled: !picture.has_pixels,
      onchange: () => (marking = marking.then(() => mark(copy, box))),
    });
    const about = h(
      "span",
      {},
      h("strong", {}, h(position ? "span.tag" : "span.tag.best", {}, relation), nameOf(picture)),
      h("small", {}, factsOf(picture)),
      h("small.path", {}, picture.path),
    );
    const canLeave = position > 0 && copies.length > 2;
    return h(
      "li",
      {},
      h("button.copy", { onclick: () => flip(position) }, imageOf(picture), about),
      h(
        "div.decide",
        {},
        h("label", {}, box, "Extra"),
        canLeave && button("Not a copy", () => part([copy]).catch(complain), { class: "link" }),
      ),
    );
  }

  function draw(shown = copies) {
    copies = shown;
    element.hidden = copies.length < 2;
    if (element.hidden) return;
    const rest = copies.length - listed;
    const more =
      rest > 0 &&
      h(
        "li",
        {},
        button(`${rest.toLocaleString()} more`, () => ((listed *= 4), draw())),
      );
    fill(list, copies.slice(0, listed).map(row), more);
    flip(Math.min(current, copies.length - 1));
  }

  draw();
  return fill(
    element,
    viewer.element,
    h(
      "div.stack",
      {},
      list,
      h(
        "div.buttons",
        {},
        button("Not duplicates", () => part(copies).catch(complain)),
      ),
    ),
  );
}
