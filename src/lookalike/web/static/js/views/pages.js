// @ts-check
// A long list of pictures, of which only the pages near the user's place are kept.

/** @import { Picture } from "../types.js" */

import { api } from "../api.js";

const PAGE = 200;
const MOST_KEPT = 8;

export class Pages {
  length = 0;
  /** By number, the last wanted last. @type {Map<number, { pictures: Picture[], edition: number }>} */
  #kept = new Map();
  #edition = 0;
  #filters;

  /** @param {object} filters */
  constructor(filters) {
    this.#filters = filters;
  }

  /** The list has changed. Its pages stay until they are fetched again. @param {number} length */
  renew(length) {
    this.length = length;
    this.#edition++;
  }

  /** @param {number} position */
  at(position) {
    const picture = this.#kept.get(Math.floor(position / PAGE))?.pictures[position % PAGE];
    return picture && { picture };
  }

  /** -1 if the picture is on no page that is kept. @param {string | undefined} id */
  positionOf(id) {
    for (const [number, { pictures }] of this.#kept) {
      const at = pictures.findIndex((picture) => picture.id === id);
      if (at >= 0) return number * PAGE + at;
    }
    return -1;
  }

  /** Fetch what is missing of some positions. Returns whether any was. @param {number} first @param {number} stop */
  async fetch(first, stop) {
    let wasMissing = false;
    for (let number = Math.floor(first / PAGE); number * PAGE < stop; number++) {
      const edition = this.#edition;
      let page = this.#kept.get(number);
      if (page?.edition !== edition) {
        const query = { ...this.#filters, offset: number * PAGE, limit: PAGE };
        page = { pictures: (await api("pictures", { query })).pictures, edition };
        wasMissing = true;
      }
      this.#kept.delete(number);
      this.#kept.set(number, page);
    }
    for (const number of [...this.#kept.keys()].slice(0, -MOST_KEPT)) this.#kept.delete(number);
    return wasMissing;
  }
}
