// Every "not duplicates", each with a way to take it back.

import { api, imageOf } from "../api.js";
import { button, dialog, fill, h, iconButton, once } from "../dom.js";
import { nameOf } from "../format.js";
import { decide } from "../plan.js";

export async function openVerdicts(onUndone) {
  const element = dialog("cleanup", "Not duplicates");
  const [list, problem] = [h("ul.rows.removals"), h("p.problem", { role: "alert" })];
  const fail = (error) => fill(problem, error.message);
  const undo = (id) =>
    decide(() => api(`duplicates/verdicts/${id}`, { method: "DELETE" })).then(
      () => (onUndone(), draw()),
      fail,
    );
  const row = ({ id, pictures }) =>
    h(
      "li",
      {},
      pictures.slice(0, 3).map((picture) => imageOf(picture)),
      h(
        "div.path",
        { title: pictures.map(({ path }) => path).join("\n") },
        pictures.map(nameOf).join(", "),
      ),
      button(
        "Undo",
        once(() => undo(id)),
      ),
    );
  const draw = () =>
    api("duplicates/verdicts").then(
      (verdicts) =>
        fill(list, verdicts.length ? verdicts.map(row) : h("li", {}, "There are none.")),
      fail,
    );
  element.addEventListener("close", () => element.remove());
  fill(
    element,
    h(
      "header",
      {},
      h("h2", {}, "Called not duplicates"),
      iconButton("close", "Close", () => element.close()),
    ),
    h("div.body", {}, problem, list),
  ).showModal();
  await draw();
}
