// @ts-check
// Requests to the server.

/** @import { Picture } from "./types.js" */
/** @typedef {{ method?: string, query?: Record<string, any>, body?: object }} Options */

import { h } from "./dom.js";
import { sentence } from "./format.js";

// Signing in leads here with keys. Unlike a cookie, storage is not shared with the host's other ports.
if (new URLSearchParams(location.search).has("keys")) {
  localStorage.access = new URLSearchParams(location.search).get("keys");
  history.replaceState(null, "", location.pathname + location.hash);
}
const keys = () => (localStorage.access ?? "").split(".");

/** @param {string} id */
export const routeOf = (id) => `pictures/${encodeURIComponent(id)}`;

/**
 * The address of a picture's "thumbnail", "image", "original", figure or XML.
 * @param {string} id
 * @param {string} kind
 */
export const addressOf = (id, kind, query = {}) =>
  `api/${routeOf(id)}/${kind}?${new URLSearchParams({ ...query, key: keys()[1] })}`;

/**
 * What a route answers with: its JSON, or else a blob. A refusal is thrown, with its `status`.
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<any>}
 */
export async function api(path, { method, query = {}, body } = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method: method ?? (body ? "POST" : "GET"),
    headers: {
      authorization: `Bearer ${keys()[0]}`,
      ...(body && { "content-type": isFile ? "application/octet-stream" : "application/json" }),
    },
    body: isFile ? body : JSON.stringify(body),
    priority: "high",
  }).catch(() => {
    throw new Error("The server does not answer. Is “lookalike serve” still running?");
  });
  if (response.status === 204) return null;
  const isJson = response.headers.get("content-type") === "application/json";
  if (response.ok) return isJson ? response.json() : response.blob();
  const { detail } = isJson ? await response.json() : { detail: "the server failed" };
  throw Object.assign(new Error(sentence(detail)), { status: response.status });
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * An element with a picture's "thumbnail", "image" or a figure, or else a placeholder.
 * @param {Picture} picture
 * @param {string} kind
 * @param {{ alt?: string, side?: number }} options
 */
export function imageOf(picture, kind = "thumbnail", { alt = "", ...query } = {}) {
  if (!picture.has_pixels) return h("span.placeholder", {}, "No file");
  const image = h("img", {
    alt,
    draggable: "false",
    decoding: "async",
    width: picture.width,
    height: picture.height,
    src: addressOf(picture.id, kind, { ...query, v: picture.version }),
    onerror: () => image.replaceWith(h("span.placeholder", {}, "Changed or out of reach")),
  });
  return image;
}

/**
 * Run `work` one call at a time. Of the calls made meanwhile, only the last follows.
 * @template {unknown[]} Given
 * @param {(...given: Given) => Promise<unknown>} work
 * @returns {(...given: Given) => Promise<void>} Settles when no call is left.
 */
export function latestOnly(work) {
  /** @type {Given | null} */
  let waiting = null;
  /** @type {Promise<void> | null} */
  let running = null;
  async function drain() {
    try {
      await Promise.resolve(); // So that a call from within `work` finds it running.
      while (waiting) {
        const next = waiting;
        waiting = null;
        await work(...next);
      }
    } finally {
      running = null;
    }
  }
  return (...given) => {
    waiting = given;
    return (running ??= drain());
  };
}
