// The folders in the index: adding and refreshing them, and the files that were skipped.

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
  const input = folderInput({ name: "path", placeholder: "~/Pictures", required: true });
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

function foldersDialog() {
  const element = dialog("folders", "Folders");
  const [rows, skipped, status] = [h("ul.rows"), h("section"), h("span")];
  const fail = (error) => fill(status, error.message);
  const stop = button("Stop", () => api("indexing", { method: "DELETE" }).then(follow, fail));
  const row = (path, note, action) =>
    h("li", {}, h("div", {}, h("div.path", {}, path), h("small", {}, note)), action);
  const showProgress = () => {
    const { folder } = collection.indexing;
    status.textContent = progressText() + (folder ? ` in ${folder}` : "");
    stop.hidden = !isIndexing();
  };
  const showInfo = () => {
    const { info } = collection;
    fill(
      rows,
      info.folders.map(({ path, pictures, is_reachable }) =>
        row(
          path,
          counted(pictures, "picture") + (is_reachable ? "" : ", out of reach"),
          button("Refresh", () => startIndexing(path).catch(fail)),
        ),
      ),
    );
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
  collection.addEventListener("progress", showProgress);
  collection.addEventListener("change", showInfo);
  showProgress();
  showInfo();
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
      h("p.progress", {}, status, stop),
      why ? h("p.hint", {}, why) : addFolderForm(),
      skipped,
    ),
  );
}

export function openFolders() {
  (opened ??= foldersDialog()).showModal();
}
