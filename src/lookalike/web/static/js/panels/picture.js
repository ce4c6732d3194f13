// The query picture, on which a box can be dragged.

import { change, fresh, go, listOf, state } from "../address.js";
import { api, imageOf } from "../api.js";
import { openDetail } from "../detail/dialog.js";
import { ARROWS, button, fill, h, onDrag } from "../dom.js";
import { factsOf, nameOf } from "../format.js";
import { methodPanel } from "./method.js";

const LEAST_SIDE = 0.03;
const STEP = 0.05;

export function picturePanel() {
  const box = h("div.box", { hidden: true });
  const frame = h("div.frame", {
    tabindex: 0,
    role: "application",
    "aria-label": "The query. Arrow keys move a box to search by, and with Shift they resize it.",
    onkeydown: nudge,
  });
  const [about, method] = [h("div.about"), methodPanel()];
  const whole = button("Whole picture", () => change({ region: "" }), { class: "link" });
  const hint = h("span", {}, "Drag a box to search by a part.");
  const details = button("Details", () => openDetail(state.picture), { class: "link" });
  const findCopies = () => go(fresh({ view: "copies", picture: state.picture }));
  let picture;
  let wanted;

  // Boxes are left, top, right and bottom: from 0 to 1 here, and in pixels in the address.
  const side = (edge) => (edge % 2 ? picture.height : picture.width);
  const current = () =>
    state.region && listOf(state.region).map((value, edge) => value / side(edge));

  function drawBox(edges) {
    box.hidden = whole.hidden = !edges;
    hint.hidden = Boolean(edges) || !picture.has_pixels;
    const [left, top, right, bottom] = edges || [];
    if (edges)
      box.style.inset = [top, 1 - right, 1 - bottom, left]
        .map((part) => `${100 * part}%`)
        .join(" ");
  }

  function commit(edges) {
    const isUsable = edges && edges[2] - edges[0] > LEAST_SIDE && edges[3] - edges[1] > LEAST_SIDE;
    if (isUsable && picture.has_pixels)
      change({ region: edges.map((part, edge) => Math.round(part * side(edge))).join() });
    else drawBox(current());
  }

  function nudge(event) {
    const arrow = ARROWS[event.key];
    if (!arrow || !picture || event.altKey) return;
    event.preventDefault();
    const moved = (part, edge) => part + (event.shiftKey && edge < 2 ? 0 : STEP * arrow[edge % 2]);
    commit(
      (current() || [0.25, 0.25, 0.75, 0.75])
        .map(moved)
        .map((part) => Math.min(1, Math.max(0, part))),
    );
  }

  onDrag(frame, ([x0, y0]) => {
    let edges;
    return {
      move: ([x, y]) =>
        drawBox((edges = [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)])),
      end: () => commit(edges),
    };
  });

  async function update() {
    method.update();
    if (state.picture !== wanted || !picture) {
      const id = (wanted = state.picture);
      const found = id && (await api(`pictures/${encodeURIComponent(id)}`).catch(() => null)); // The hits say why.
      if (id !== wanted) return;
      picture = found;
      query.hidden = !picture;
      if (!picture) return;
      frame.style.setProperty("--shape", picture.width / picture.height || 1.5);
      fill(frame, imageOf(picture, "image", { side: 800 }), box);
      fill(
        about,
        h("h2", { title: picture.path }, nameOf(picture)),
        h("small", {}, factsOf(picture)),
      );
    }
    drawBox(current());
  }

  const query = h(
    "div.query",
    { hidden: true },
    frame,
    about,
    h("p.hint.spread", {}, hint, whole, details),
    button("Find its copies", findCopies),
  );
  const invitation = ["No picture to search by", "Drop, paste or choose one."];
  return { element: query, settings: method.element, title: "More like this", update, invitation };
}
