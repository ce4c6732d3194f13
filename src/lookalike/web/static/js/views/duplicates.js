// Groups of copies to review.

import { change, state } from "../address.js";
import { api } from "../api.js";
import { collection } from "../collection.js";
import { button, field, fill, h, notice, select } from "../dom.js";
import { counted } from "../format.js";
import { reloadMarks } from "../marks.js";
import { groupCard } from "./group.js";

const LEVELS = { exact: "Same bytes only", strict: "Strict", normal: "Normal", loose: "Loose, with other shots" };
const RULES = {
  original: "The original",
  sharpest: "Sharpest",
  resolution: "Most pixels",
  largest: "Largest file",
  smallest: "Smallest file",
  oldest: "Oldest",
  newest: "Newest",
};

export function duplicatesView() {
  const level = select(LEVELS, (strictness) => change({ strictness }));
  const rule = select(RULES, (keep) => change({ keep }));
  const [summary, list, foot] = [
    h("p.summary", { role: "status" }),
    h("div.groups"),
    h("div.foot"),
  ];
  const bar = h(
    "div.review-bar",
    {},
    summary,
    h("a", { href: "#view=copies" }, "Copies of one picture"),
    field("Strictness", level),
    field("Best copy", rule),
  );
  let shown;
  let cards;

  async function load(query, offset) {
    const key = shown;
    fill(foot, notice("Comparing pictures…", "A large collection can take a minute."));
    try {
      const { groups, total, stale, left_out, without_landmarks } = await api("duplicates", {
        query: { ...query, offset },
      });
      await reloadMarks();
      if (key !== shown) return;
      const end = offset + groups.length;
      list.append(...groups.map((group) => groupCard(group, cards.signal)));
      fill(
        summary,
        h("strong", {}, `${counted(total, "group")} of copies`),
        h(
          "span",
          {},
          "Nothing is deleted here. Copies that you mark join the list that “lookalike duplicates --extras” prints.",
        ),
        left_out &&
          h(
            "span",
            {},
            `${counted(left_out, "picture")} compared by bytes only, for lack of a descriptor.`,
          ),
        without_landmarks &&
          h(
            "span",
            {},
            `Refresh the folders to find the crops and edits of ${counted(without_landmarks, "picture")} too.`,
          ),
        stale &&
          h("span", {}, `${counted(stale, "changed file")} passed over: refresh the folders.`),
      );
      fill(
        foot,
        !total && notice("No copies found", "A looser setting may find some."),
        end < total &&
          button(`Show more of the ${(total - end).toLocaleString()} left`, () => load(query, end)),
      );
    } catch (error) {
      if (key === shown)
        fill(
          foot,
          notice(
            "Copies cannot be listed",
            error.message,
            button("Try again", () => load(query, offset)),
          ),
        );
    }
  }

  function update() {
    const query = { strictness: state.strictness ?? "normal", keep: state.keep ?? "original" };
    const key = JSON.stringify([query, collection.indexing.runs]);
    if (key === shown) return;
    shown = key;
    [level.value, rule.value] = [query.strictness, query.keep];
    cards?.abort();
    cards = new AbortController();
    fill(list);
    fill(summary);
    load(query, 0);
  }

  return { element: h("section.duplicates", {}, bar, list, foot), title: "Duplicates", update };
}
