// One group of copies, with the user's decisions on it.

import { api, imageOf } from "../api.js";
import { button, fill, h, once } from "../dom.js";
import { factsOf, nameOf, percent } from "../format.js";
import { decide, isSettled, isTicked, plan, untick } from "../plan.js";
import { complain } from "../toast.js";
import { flipper } from "./flipper.js";

const FIRST_COPIES = 12;

/** The relations that may be ticked all at once. */
export const PLAIN = ["same bytes", "same picture", "mirrored", "turned", "cropped"];

const versionsOf = (copies) =>
  Object.fromEntries(copies.map(({ picture }) => [picture.id, picture.version]));
const idsOf = (copies) => copies.map(({ picture }) => picture.id);

/** Returns the card's `element`, what its `keys` do, and whether it `isDismissed`. */
export function groupCard(all, signal, onVerdict) {
  const [best] = all;
  const element = h("article.group", {
    tabindex: -1,
    "aria-label": `Copies of ${nameOf(best.picture)}`,
  });
  const [viewer, list, note] = [flipper(flip), h("ul.copies"), h("div.note", { role: "alert" })];
  const dismiss = button(
    "Not duplicates",
    once(() => part(copies)),
  );
  const verdicts = [];
  let [copies, current, listed] = [all, 0, FIRST_COPIES];
  let isDismissed = false;

  function flip(position) {
    current = (position + copies.length) % copies.length;
    if (current >= listed) return ((listed = current + 1), draw());
    viewer.show(copies[current], current, copies.length, best);
    list.querySelectorAll(".copy").forEach((row, i) => (row.ariaPressed = i === current));
  }

  /** A tick holds only while its kept file stays, so those that are ticked move on to that too. */
  async function tick(chosen, replacement) {
    const isFree = (copy) => copy.picture.has_pixels && !chosen.includes(copy) && !isTicked(copy);
    const kept = replacement ?? copies.find(isFree);
    if (!kept) throw new Error("One copy has to stay.");
    if (isTicked(kept) || kept.picture.id in plan.now.held_back) await untick(kept);
    const going = copies.filter(
      (copy) => copy !== kept && (isTicked(copy) || chosen.includes(copy)),
    );
    for (const copy of going) {
      const body = { kept: kept.picture.id, versions: versionsOf([copy, kept]) };
      await api(`duplicates/extras/${copy.picture.id}`, { method: "PUT", body });
    }
  }

  function warnOfBest() {
    const files = copies.filter((copy) => copy !== best && copy.picture.has_pixels);
    const instead = files.find((copy) => !isTicked(copy)) ?? files[0];
    if (!instead) return complain(new Error("One copy has to stay."));
    const settle = (work) => () => (element.focus({ preventScroll: true }), say(), work?.());
    const sure = button(
      `Keep ${nameOf(instead.picture)} instead`,
      settle(() => decide(() => tick([best], instead)).catch(complain)),
    );
    say(`This is the best copy: ${best.reason}.`, sure, button("Cancel", settle()));
    sure.focus();
  }

  function setTick(copy, isWanted) {
    if (copy.objection) return;
    if (isWanted && copy === best) return (showTicks(), warnOfBest());
    decide(() => (isWanted ? tick([copy]) : untick(copy))).catch(complain);
  }

  function tickTheRest() {
    const rest = copies.filter(({ relation, objection }) => PLAIN.includes(relation) && !objection);
    if (rest.length)
      decide(() => tick(rest, best.picture.has_pixels ? best : null)).catch(complain);
  }

  /** A dismissed card keeps its place and size, so that no other slides under the pointer. */
  function part(leaving) {
    if (isDismissed) return;
    const staying = copies.filter((copy) => !leaving.includes(copy));
    const body = { pictures: idsOf(leaving), of: idsOf(staying), versions: versionsOf(copies) };
    const isWhole = staying.length < 2;
    isDismissed = isWhole;
    decide(async () => {
      await api("duplicates/verdicts", { body });
      const [{ id }] = await api("duplicates/verdicts");
      verdicts.push({ id, before: copies });
      if (!isWhole) copies = staying;
      draw();
    }).catch((error) => ((isDismissed = false), complain(error)));
  }

  function undo() {
    decide(async () => {
      if (!verdicts.length) return;
      await api(`duplicates/verdicts/${verdicts.at(-1).id}`, { method: "DELETE" });
      [copies, isDismissed] = [verdicts.pop().before, false];
      draw();
    }).catch(complain);
  }

  function say(...parts) {
    const text = isDismissed ? "Remembered as not duplicates." : "Remembered as not a copy.";
    fill(note, parts.length ? parts : verdicts.length && [text, button("Undo", once(undo))]);
  }

  function showTicks() {
    if (!isSettled()) return;
    list.querySelectorAll("input").forEach((box, i) => (box.checked = isTicked(copies[i])));
  }

  function row(copy, position) {
    const { picture, relation, changes, reason, score, objection } = copy;
    const box = h("input", {
      type: "checkbox",
      checked: isTicked(copy),
      disabled: Boolean(objection),
      onchange: () => setTick(copy, box.checked),
    });
    const likeness = score < 1 && `score ${percent(Math.min(score, 0.99))}`;
    const about = h(
      "span",
      {},
      h(
        "strong",
        {},
        h(copy === best ? "span.tag.best" : "span.tag", {}, relation),
        nameOf(picture),
      ),
      h("span", {}, copy === best ? reason : [...changes, likeness].filter(Boolean).join(", ")),
      h("small", {}, factsOf(picture)),
      h("small.path", {}, picture.path),
      objection && h("small", {}, `It stays, as a picture ${objection}.`),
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
        canLeave &&
          button(
            "Not a copy",
            once(() => part([copy])),
            { class: "link" },
          ),
      ),
    );
  }

  function draw() {
    const rest = copies.length - listed;
    const more = button(`${rest.toLocaleString()} more`, () => ((listed *= 4), draw()));
    const hadFocus = element.matches(":focus-within");
    fill(list, copies.slice(0, listed).map(row), rest > 0 && h("li", {}, more));
    list.inert = dismiss.inert = isDismissed;
    element.classList.toggle("dismissed", isDismissed);
    if (hadFocus) element.focus({ preventScroll: true });
    say();
    flip(Math.min(current, copies.length - 1));
    onVerdict();
  }

  const unlessDismissed = (work) => () => isDismissed || work();
  const keys = {
    ArrowLeft: () => flip(current - 1),
    ArrowRight: () => flip(current + 1),
    x: unlessDismissed(() => setTick(copies[current], !isTicked(copies[current]))),
    a: unlessDismissed(tickTheRest),
    n: () => part(copies),
    u: undo,
    d: viewer.toggleDifference,
  };

  plan.addEventListener("change", showTicks, { signal });
  fill(element, viewer.element, h("div.stack", {}, list, h("div.buttons", {}, dismiss, note)));
  draw();
  return { element, keys, isDismissed: () => isDismissed, ids: idsOf(all) };
}
