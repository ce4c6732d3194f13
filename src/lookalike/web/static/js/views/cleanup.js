// The screen that lists what will go, and carries that out or puts it back.

import { api, imageOf } from "../api.js";
import { follow } from "../collection.js";
import { button, dialog, field, fill, h, iconButton, once } from "../dom.js";
import { folderInput } from "../folders.js";
import { counted, fileSize, sentence } from "../format.js";
import { decide, untick } from "../plan.js";

const PAGE = 100;

let opened;

const passedOver = (skipped) =>
  skipped.length && [
    h("h3", {}, `${counted(skipped.length, "file")} passed over`),
    h(
      "ul.rows",
      {},
      skipped.map(({ path, reason }) =>
        h("li", {}, h("div", {}, h("div.path", {}, path), h("small", {}, sentence(reason)))),
      ),
    ),
  ];

function cleanupDialog() {
  const element = dialog("cleanup", "Clean up");
  const [outcome, body] = [h("div.stack", { role: "status" }), h("div.stack")];
  const [to, suggestions] = folderInput({ name: "to", placeholder: "The trash" });
  const fail = (error) => fill(outcome, h("p.problem", {}, error.message));
  let count = PAGE;

  async function move(path, request, describe) {
    body.inert = true;
    fill(outcome, "Moving files…");
    await decide(() => api(path, request)).then((done) => fill(outcome, describe(done)), fail);
    await api("indexing").then(follow).catch(fail);
    await draw();
    body.inert = false;
  }

  const clean = (digest) =>
    move("cleanup", { body: { digest, to: to.value.trim() || null } }, (done) => [
      h("strong", {}, `Moved ${counted(done.moved, "file")}, ${fileSize(done.bytes)}.`),
      passedOver(done.skipped),
    ]);

  const restore = () =>
    move("cleanup/restore", { method: "POST" }, ({ restored, renamed, skipped }) => [
      h("strong", {}, `Put ${counted(restored.length, "file")} back.`),
      Object.entries(renamed).map(([now, old]) =>
        h("p.path", {}, `${old} was taken, so it is now ${now}`),
      ),
      passedOver(skipped),
    ]);

  function row(removal) {
    const { picture, kept, reason } = removal;
    const onchange = () =>
      decide(() => untick(removal))
        .catch(fail)
        .then(draw);
    return h(
      "li",
      {},
      h("input", { type: "checkbox", checked: true, "aria-label": picture.path, onchange }),
      imageOf(picture),
      h(
        "div",
        {},
        h("div.path", {}, picture.path),
        h("small.path", {}, `${fileSize(picture.size)}, ${reason}. This stays: ${kept.path}`),
      ),
      imageOf(kept),
    );
  }

  async function pages() {
    const first = await api("cleanup", { query: { limit: PAGE } });
    for (let offset = PAGE; offset < Math.min(count, first.ids.length); offset += PAGE) {
      const { removals, digest } = await api("cleanup", { query: { offset, limit: PAGE } });
      if (digest !== first.digest) return pages();
      first.removals.push(...removals);
    }
    return first;
  }

  async function draw() {
    const plan = await pages().catch((error) => void fail(error));
    if (!plan) return;
    const { ids, bytes, removals, digest, command, can_clean, restorable } = plan;
    const total = `${counted(ids.length, "file")}, ${fileSize(bytes)}`;
    const rest = ids.length - removals.length;
    const go = button(
      `Move ${total}`,
      once(() => clean(digest)),
      { class: "primary" },
    );
    fill(
      body,
      h(
        "p",
        {},
        ids.length ? `These will go: ${total}. Nothing is deleted.` : "Nothing is ticked.",
      ),
      h("ul.rows.removals", {}, removals.map(row)),
      rest > 0 &&
        button(`Show more of the ${rest.toLocaleString()} left`, () => ((count *= 3), draw())),
      ids.length &&
        can_clean &&
        h("div.add-folder", {}, field("Move them to", [to, suggestions]), go),
      ids.length &&
        h(
          "p.hint",
          {},
          can_clean ? "In a terminal: " : "On the server’s machine, run: ",
          h("code.path", {}, command),
        ),
      can_clean &&
        restorable &&
        button(`Put back the last ${counted(restorable, "file")}`, once(restore)),
    );
  }

  fill(
    element,
    h(
      "header",
      {},
      h("h2", {}, "Clean up"),
      iconButton("close", "Close", () => element.close()),
    ),
    h("div.body", {}, outcome, body),
  );
  return () => {
    fill(outcome);
    fill(body, "Reading the plan…");
    element.showModal();
    draw();
  };
}

export const openCleanup = () => (opened ??= cleanupDialog())();
