// One group of copies, with the user's decisions on it.

import { isMarked, marks, reloadMarks } from "../marks.js";
import { api, imageOf } from "../api.js";
import { button, fill, h } from "../dom.js";
import { factsOf, nameOf } from "../format.js";
import { complain, toast } from "../toast.js";
import { flipper } from "./flipper.js";

const FIRST_COPIES = 12;

const markOf = ({ picture }) => `duplicates/extras/${picture.id}`;
const versionsOf = (copies) =>
  Object.fromEntries(copies.map(({ picture }) => [picture.id, picture.version]));
const idsOf = (copies) => copies.map(({ picture }) => picture.id);

export function groupCard(all, signal) {
  const element = h("article.group", { "aria-label": `Copies of ${nameOf(all[0].picture)}` });
  const [viewer, list] = [flipper(flip), h("ul.copies")];
  let copies = all;
  let marking = Promise.resolve(); // In turn, or two quick marks could each keep the other.
  let waiting = 0;
  let [current, listed] = [0, FIRST_COPIES];

  function flip(position) {
    current = (position + copies.length) % copies.length;
    if (current >= listed) return ((listed = current + 1), draw());
    viewer.show(copies[current], current, copies.length, all[0].picture);
    list.querySelectorAll(".copy").forEach((row, i) => (row.ariaPressed = i === current));
  }

  /** A mark holds only while its kept copy stays, so those that gave way to this one move on. */
  async function markExtra(copy) {
    const kept = copies.find(
      (other) => other !== copy && !isMarked(other) && other.picture.has_pixels,
    );
    if (!kept) throw new Error("One copy has to stay.");
    const dependent = copies.filter((other) => isMarked(other) && (other.kept ?? copy) === copy);
    for (const extra of [...dependent, copy]) {
      const body = { kept: kept.picture.id, versions: versionsOf([extra, kept]) };
      await api(markOf(extra), { method: "PUT", body });
      extra.kept = kept;
    }
  }

  async function mark(copy, isExtra) {
    await (isExtra ? markExtra(copy) : api(markOf(copy), { method: "DELETE" })).catch(complain);
    await reloadMarks({ tellOthers: true });
  }

  async function part(leaving) {
    const before = copies;
    const staying = copies.filter((copy) => !leaving.includes(copy));
    const body = { pictures: idsOf(leaving), of: idsOf(staying), versions: versionsOf(copies) };
    await api("duplicates/verdicts", { body });
    await reloadMarks({ tellOthers: true });
    draw(staying);
    toast("Remembered as not duplicates.", () =>
      api("duplicates/verdicts/undo", { body })
        .then(() => reloadMarks({ tellOthers: true }))
        .then(() => draw(before), complain),
    );
  }

  /** Show the marks as the index has them. Another tab may have changed them. */
  function tick() {
    if (waiting || element.hidden) return;
    list.querySelectorAll("input").forEach((box, i) => (box.checked = isMarked(copies[i])));
  }

  function row(copy, position) {
    const { picture, relation, changes, reason } = copy;
    const box = h("input", {
      type: "checkbox",
      checked: isMarked(copy),
      disabled: !picture.has_pixels,
      onchange: () => {
        const isExtra = box.checked;
        waiting += 1;
        marking = marking.then(() => mark(copy, isExtra)).finally(() => ((waiting -= 1), tick()));
      },
    });
    const about = h(
      "span",
      {},
      h("strong", {}, h(position ? "span.tag" : "span.tag.best", {}, relation), nameOf(picture)),
      h("span", {}, position ? changes.join(", ") : reason),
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

  marks.addEventListener("change", tick, { signal });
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
