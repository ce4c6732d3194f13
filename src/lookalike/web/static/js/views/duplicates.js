// Groups of copies to review, those that free the most space first.

import { adjust, change, state } from "../address.js";
import { api } from "../api.js";
import { collection } from "../collection.js";
import { button, field, fill, h, notice, select } from "../dom.js";
import { counted, fileSize, sentence } from "../format.js";
import { decide, plan, reloadPlan } from "../plan.js";
import { complain, toast } from "../toast.js";
import { openCleanup } from "./cleanup.js";
import { PLAIN, groupCard } from "./group.js";
import { openVerdicts } from "./verdicts.js";

const PAGE = 20;
const LEVELS = {
  exact: "Same bytes only",
  strict: "Strict",
  normal: "Normal",
  loose: "Loose, with other shots",
};
const RULES = {
  original: "The original",
  sharpest: "Sharpest",
  resolution: "Most pixels",
  largest: "Largest file",
  smallest: "Smallest file",
  oldest: "Oldest",
  newest: "Newest",
};
const RELATIONS = Object.fromEntries(
  [...PLAIN, "edited", "another shot"].map((name) => [name, sentence(name).slice(0, -1)]),
);
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
const KEYS =
  "Keys: ↓ ↑ next and previous group · ← → flip · X tick this copy · A tick the plain copies and go on" +
  " · D difference · N not duplicates · U undo";

const notesOn = ({ left_out, without_landmarks, stale }) =>
  [
    left_out && `${counted(left_out, "picture")} compared by bytes only, for lack of a descriptor.`,
    without_landmarks &&
      `Refresh the folders to find the crops and edits of ${counted(without_landmarks, "picture")} too.`,
    stale && `${counted(stale, "changed file")} passed over: refresh the folders.`,
  ].map((text) => text && h("span", {}, text));

export function duplicatesView() {
  const level = select(LEVELS, (strictness) => change({ strictness, at: "" }));
  const kind = select({ "": "All", ...RELATIONS }, (relation) => change({ relation, at: "" }));
  const rule = select(RULES, (keep) =>
    decide(() => api("duplicates/rule", { method: "PUT", body: { keep } })).then(reload, complain),
  );
  const [summary, list, foot] = [
    h("p.summary", { role: "status" }),
    h("div.groups"),
    h("div.foot"),
  ];
  const [total, bulk] = [h("strong", { role: "status" }), h("span.buttons")];
  const isListOnly = collection.info.shards > 0;
  const element = h(
    isListOnly ? "section.duplicates.list-only" : "section.duplicates",
    {},
    h(
      "div.review-bar",
      {},
      summary,
      button("Copies of one picture", () => change({ view: "copies" }), { class: "link" }),
      !isListOnly && button("Called not duplicates", () => openVerdicts(reload), { class: "link" }),
      field("Strictness", level),
      field("Show", kind),
      !isListOnly && field("Best copy", rule),
    ),
    isListOnly
      ? h("p.summary", {}, "Shards list their copies. To tick and clean up, open one index.")
      : [
          h(
            "div.plan-bar",
            {},
            total,
            bulk,
            button("Clean up…", openCleanup, { class: "primary" }),
          ),
          h("p.hint.keys", {}, KEYS),
        ],
    list,
    foot,
  );
  let listing = { cards: [] };
  let shown;

  const place = () => Math.min(Number(state.at) || 0, listing.cards.length - 1);

  function summarise() {
    const { answer, cards } = listing;
    if (!answer) return;
    const count = answer.total - cards.filter((card) => card.isDismissed()).length;
    const freed =
      count === answer.total && h("span", {}, `${fileSize(answer.bytes)} could be freed.`);
    fill(
      summary,
      h("strong", {}, `${counted(count, "group")} of copies`),
      count && freed,
      notesOn(answer),
    );
  }

  function showTotal() {
    if (!plan.now) return;
    const { ids, bytes } = plan.now;
    const seen = new Set(listing.cards.flatMap((card) => card.ids));
    const unseen = listing.isWhole && ids.filter((id) => !seen.has(id)).length;
    const more = unseen ? `, ${unseen.toLocaleString()} of them in no group shown here` : "";
    fill(total, `Ticked: ${counted(ids.length, "file")}, ${fileSize(bytes)}${more}`);
  }

  function offerBulk({ strictness, relation, where }, { relations }) {
    const tickAll = (name) =>
      decide(() => api("duplicates/extras", { body: { strictness, where, relation: name } })).then(
        (count) => toast(`Ticked ${counted(count, "file")}.`),
        complain,
      );
    const names = PLAIN.filter((name) => relations[name] && (!relation || relation === name));
    fill(
      bulk,
      names.map((name) => button(`Tick all “${name}”`, () => tickAll(name))),
    );
  }

  /** Add a page of groups to a listing. Calls that come meanwhile wait for the same one. */
  function extend(mine, limit = PAGE) {
    const query = { ...mine.query, order: "space", offset: mine.cards.length, limit };
    return (mine.loading ??= api("duplicates", { query })
      .then((answer) => {
        const cards = answer.groups.map((group) => groupCard(group, mine.abort.signal, summarise));
        mine.cards.push(...cards);
        Object.assign(mine, {
          answer,
          isWhole: !cards.length || mine.cards.length >= answer.total,
        });
        if (mine === listing) present(cards);
      })
      .finally(() => (mine.loading = null)));
  }

  function present(cards) {
    const { answer, isWhole, query } = listing;
    list.append(...cards.map((card) => card.element));
    const left = (answer.total - listing.cards.length).toLocaleString();
    const none = query.relation
      ? "Choose another kind to show."
      : "A looser setting may find some.";
    fill(
      foot,
      !answer.total && notice("No copies found", none),
      !isWhole && button(`Show more of the ${left} left`, () => extend(listing).catch(complain)),
    );
    rule.value = answer.keep;
    summarise();
    showTotal();
    offerBulk(query, answer);
  }

  /** The groups that are shown stay until the new ones are there, and so does the user's place. */
  async function reload() {
    const { relation, where, strictness = "normal" } = state;
    const mine = {
      query: { strictness, ...(relation && { relation }), ...(where && { where: [where] }) },
      cards: [],
      abort: new AbortController(),
    };
    const isSame = JSON.stringify(mine.query) === JSON.stringify(listing.query);
    const key = (shown = currentKey());
    [level.value, kind.value] = [strictness, relation ?? ""];
    if (!isSame) fill(list);
    fill(foot, notice("Comparing pictures…", "A large collection can take a minute."));
    try {
      await reloadPlan();
      const wanted = Math.max(isSame ? listing.cards.length : 0, (Number(state.at) || 0) + PAGE);
      while (!mine.isWhole && mine.cards.length < wanted && key === shown)
        await extend(mine, Math.min(wanted - mine.cards.length, collection.info.limits.page));
    } catch (error) {
      if (key === shown)
        fill(foot, notice("Copies cannot be listed", error.message, button("Try again", reload)));
      return;
    }
    if (key !== shown) return;
    const seen =
      isSame && listing.cards.find((card) => card.element.getBoundingClientRect().bottom > 0);
    const [top, depth] = [seen?.element?.getBoundingClientRect().top, scrollY];
    listing.abort?.abort();
    listing = mine;
    fill(list);
    present(mine.cards);
    const same = seen && mine.cards.find((card) => card.ids[0] === seen.ids[0]);
    if (same) scrollBy(0, same.element.getBoundingClientRect().top - top);
    else if (isSame) scrollTo(0, depth);
    else if (state.at) visit(place());
  }

  async function visit(position) {
    if (position > listing.cards.length - 3 && !listing.isWhole)
      await extend(listing).catch(complain);
    listing.cards[position]?.element.focus({ preventScroll: true });
    listing.cards[position]?.element.scrollIntoView({ block: "center" });
  }

  list.addEventListener("focusin", ({ target }) => {
    const at = listing.cards.findIndex((card) => card.element.contains(target));
    if (at !== place()) adjust({ at: `${at || ""}` });
  });

  addEventListener("keydown", (event) => {
    const { target, ctrlKey, metaKey, altKey } = event;
    const isTyping = target.closest("dialog, select, input:not([type=checkbox])");
    if (!element.isConnected || !listing.cards.length || isTyping || ctrlKey || metaKey || altKey)
      return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const { keys, element: card } = listing.cards[place()];
    if (!(key in STEPS) && !(key in keys)) return;
    if (isListOnly && ["x", "a", "n", "u"].includes(key)) return;
    event.preventDefault();
    // A first key only shows which group the keys are at.
    if (!card.matches(":focus-within")) return visit(place());
    if (event.repeat && key.length === 1 && !(key in STEPS)) return;
    keys[key]?.();
    if (key in STEPS || key === "a") visit(place() + (STEPS[key] ?? 1));
  });

  const currentKey = () =>
    JSON.stringify([state.strictness, state.relation, state.where, collection.indexing.runs]);
  plan.addEventListener("change", showTotal);
  return { element, title: "Duplicates", update: () => currentKey() === shown || reload() };
}
