// Requests to the server.

import { h } from "./dom.js";
import { sentence } from "./format.js";

// Signing in leads here with keys. Unlike a cookie, storage is not shared with the host's other ports.
if (new URLSearchParams(location.search).has("keys")) {
  localStorage.access = new URLSearchParams(location.search).get("keys");
  history.replaceState(null, "", location.pathname + location.hash);
}
const keys = () => (localStorage.access ?? "").split(".");

/** The address of a picture's "thumbnail", "image", figure or XML, for an element to load. */
export const addressOf = (id, kind, query = {}) =>
  `api/pictures/${encodeURIComponent(id)}/${kind}?${new URLSearchParams({ ...query, key: keys()[1] })}`;

/** The JSON that a route answers with. A refusal is thrown, with its `status`. */
export async function api(path, { method, query = {}, body } = {}) {
  const isJson = body && !(body instanceof Blob);
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method: method ?? (body ? "POST" : "GET"),
    headers: {
      authorization: `Bearer ${keys()[0]}`,
      ...(body && { "content-type": isJson ? "application/json" : "application/octet-stream" }),
    },
    body: isJson ? JSON.stringify(body) : body,
    priority: "high",
  }).catch(() => {
    throw new Error("The server does not answer. Is “lookalike serve” still running?");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const { detail } = await response.json().catch(() => ({ detail: "the server failed" }));
  throw Object.assign(new Error(sentence(detail)), { status: response.status });
}

/** An element with a picture's "thumbnail", "image" or a figure, or else a placeholder. */
export function imageOf(picture, kind = "thumbnail", { alt = "", ...query } = {}) {
  const placeholder = (text) => h("span.placeholder", {}, text);
  if (!picture.has_pixels) return placeholder("No file");
  const image = h("img", {
    alt,
    draggable: "false",
    decoding: "async",
    width: picture.width,
    height: picture.height,
    src: addressOf(picture.id, kind, { ...query, v: picture.version }),
    onerror: () => image.replaceWith(placeholder("Changed or out of reach")),
  });
  return image;
}

/** Run `work` one call at a time. Of the calls made meanwhile, only the last follows. */
export function latestOnly(work) {
  let isRunning = false;
  let waiting = null;
  return async (...given) => {
    waiting = given;
    if (isRunning) return;
    isRunning = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await work(...next);
      }
    } finally {
      isRunning = false;
    }
  };
}
