// The folders in the index: adding, refreshing, relocating and taking them out, and the files that were skipped.

import { api, latestOnly } from "./api.js";
import { collection, follow, isIndexing } from "./collection.js";
import { button, dialog, field, fill, h, iconButton } from "./dom.js";
import { counted, sentence } from "./format.js";

let lists = 0;
let opened;

/** A text box that completes the paths of folders. */
export function folderInput(attributes) {
  const list = h("datalist", { id: `folders-${lists++}` });
  const suggest = latestOnly(async (start) => {
    const paths = await api("folders/suggestions", { query: { start } }).catch(() => []);
    fill(
      list,
      paths.map((value) => h("option", { value })),
    );
  });
  const oninput = (event) => collection.info.can_add_folders && suggest(event.target.value);
  return [
    h("input", { list: list.id, autocomplete: "off", spellcheck: "false", oninput, ...attributes }),
    list,
  ];
}

const startIndexing = (path) => api("folders", { body: { path } }).then(follow);

export function addFolderForm() {
  const problem = h("p.problem", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    startIndexing(form.elements.path.value).then(
      () => form.reset(),
      (error) => fill(problem, error.message),
    );
  };
  const input = folderInput({
    name: "path",
    placeholder: "~/Pictures, or s3://bucket/photos",
    required: true,
  });
  const form = h(
    "form.add-folder",
    { onsubmit },
    field("Add a folder", input),
    h("button.primary", {}, "Add"),
    problem,
  );
  return form;
}

export function progressText() {
  const { folder, stage, done, total, last } = collection.indexing;
  if (folder)
    return `${stage}: ${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}`;
  if (!last) return "";
  if (last.problem) return sentence(last.problem);
  const kinds = ["added", "updated", "moved", "removed", "unchanged", "filled", "skipped"].filter(
    (kind) => last[kind],
  );
  return `Last run: ${kinds.map((kind) => `${last[kind].toLocaleString()} ${kind}`).join(", ") || "no pictures found"}.`;
}

/** Whether a folder's pictures are in the index, and no longer where it says. */
export const isLost = ({ is_reachable, is_emptied }) => !is_reachable || is_emptied;

const row = (path, note, ...actions) =>
  h(
    "li",
    {},
    h("div", {}, h("div.path", {}, path), h("small", {}, note)),
    actions.length && h("div.buttons", {}, actions),
  );

function stateOf(folder) {
  const { path, pictures } = folder;
  if (path === collection.indexing.folder) return "Being indexed";
  if (collection.indexing.queued.includes(path)) return "Waiting for its turn";
  if (!pictures) return "No pictures were found in it";
  const count = counted(pictures, "picture");
  if (!isLost(folder)) return count;
  const what = folder.is_emptied ? "it is empty now" : "it is missing";
  return `${count}, but ${what}. Plug its drive in, say where it has moved, or take it out.`;
}

/** A folder with what can be done to it. Relocating and taking out each ask first, in place. */
function folderRow(folder, fail) {
  const { path } = folder;
  const element = h("li");
  const post = (action, more) =>
    api(`folders/${action}`, { body: { path, ...more } })
      .then(() => api("indexing"))
      .then(follow, fail);
  const cancel = () => button("Cancel", draw);
  const show = (...parts) => fill(element, [...row(path, ...parts).childNodes]);

  function askWhere() {
    const [input, list] = folderInput({
      name: "new",
      required: true,
      "aria-label": "Its new place",
    });
    const onsubmit = (event) => (event.preventDefault(), post("relocate", { new: input.value }));
    show(
      h("form.add-folder", { onsubmit }, input, list, h("button.primary", {}, "Point it there")),
      cancel(),
    );
    input.focus();
  }

  function askToForget() {
    const sure = button("Take it out", () => post("forget"), { class: "primary" });
    show("Its files stay on the disk. What you have ticked in it is forgotten.", sure, cancel());
    sure.focus();
  }

  function draw() {
    const isOurs = collection.info.can_add_folders && !collection.info.folder && !isIndexing();
    show(
      [stateOf(folder), folder.forgotten?.map((inner) => h("div.path", {}, `Without ${inner}`))],
      button("Refresh", () => startIndexing(path).catch(fail)),
      isOurs && isLost(folder) && button("It has moved", askWhere),
      isOurs && button("Take out", askToForget),
    );
  }

  draw();
  return element;
}

function foldersDialog() {
  const element = dialog("folders", "Folders");
  const [rows, skipped, status] = [h("ul.rows"), h("section"), h("span")];
  const problem = h("p.problem", { role: "alert" });
  const fail = (error) => fill(problem, error.message);
  const stop = button("Stop", () => api("indexing", { method: "DELETE" }).then(follow, fail));
  let shown;
  const showFolders = () => {
    const { folder, queued, runs } = collection.indexing;
    status.textContent = progressText() + (folder ? ` in ${folder}` : "");
    stop.hidden = !isIndexing();
    if (shown === (shown = JSON.stringify([folder, queued, runs]))) return;
    const known = collection.info.folders;
    const coming = [...new Set([folder, ...queued])]
      .filter((path) => path && !known.some((each) => each.path === path))
      .map((path) => ({ path }));
    fill(problem);
    fill(
      rows,
      [...known, ...coming].map((each) => folderRow(each, fail)),
    );
  };
  const showSkipped = () => {
    const { info } = collection;
    fill(
      skipped,
      info.skipped_count && [
        h("h3", {}, `${counted(info.skipped_count, "file")} skipped`),
        h(
          "ul.rows",
          {},
          info.skipped.map(({ path, reason }) => row(path, sentence(reason))),
        ),
        info.skipped_count > info.skipped.length &&
          h("p.hint", {}, "“lookalike info” lists the rest."),
      ],
    );
  };
  collection.addEventListener("progress", showFolders);
  collection.addEventListener("change", showSkipped);
  showFolders();
  showSkipped();
  const { folder, can_add_folders } = collection.info;
  const why = folder
    ? "Only this folder is served. To see all of the index, run “lookalike serve” without a folder."
    : !can_add_folders &&
      "Other machines can reach this server, so folders are added with “lookalike index”.";
  return fill(
    element,
    h(
      "header",
      {},
      h("h2", {}, "Folders"),
      iconButton("close", "Close", () => element.close()),
    ),
    h(
      "div.body",
      {},
      rows,
      problem,
      h("p.progress", {}, status, stop),
      why ? h("p.hint", {}, why) : addFolderForm(),
      skipped,
    ),
  );
}

export function openFolders() {
  (opened ??= foldersDialog()).showModal();
}
