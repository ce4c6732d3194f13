// The answers of the HTTP API, and what the page's modules hand each other. No browser loads this.

export interface Picture {
  id: string;
  version: string;
  path: string;
  has_pixels: boolean;
  width: number;
  height: number;
  format: string;
  size: number;
  taken: string | null;
  modified: number | null;
  metadata: Record<string, unknown>;
}

export interface Explanation {
  summary: string;
  overall: number | null;
  likeness: number | null;
  aspects: Record<string, number>;
  fits: Record<string, number>;
}

/** What a grid shows. A hit has the rest. */
export interface Item {
  picture: Picture;
  is_weak?: boolean;
  explanation?: Explanation;
}

export interface Counts {
  accepted: number;
  rejected: number;
}

export interface Results {
  hits: Item[];
  left_out: number;
  counts: Counts | null;
}

export interface Funnel {
  total: number;
  passed: number;
  steps: { filter: string; removed: number; undated: number }[];
  folder: string | null;
}

export interface Census {
  folders: Record<string, number>;
  months: Record<string, number>;
  undated: number;
}

export interface Swatch {
  color: string;
  share: number;
}

/** A picture with its analysis. */
export interface Subject {
  picture: Picture;
  palettes: Record<string, Swatch[] | undefined>;
  colors: { name: string; hex: string; share: number }[];
  match_ratio: number | null;
  match_weight: number | null;
}

export interface Gap {
  descriptor: string;
  distance: number;
  likeness: number;
}

export interface MethodInfo {
  name: string;
  title: string;
  needs: string[];
  can_mix: boolean;
  can_rerank: boolean;
  reranks: boolean;
  weights: Record<string, number>;
  tolerances: Record<string, number>;
  download_bytes: number;
}

export interface Info {
  pictures: number;
  shards: number;
  folder: string | null;
  folders: { path: string; is_reachable: boolean; is_emptied: boolean }[];
  can_add_folders: boolean;
  descriptors: string[];
  methods: string[];
  about_methods: MethodInfo[];
  types: string[];
  skipped_count: number;
  limits: Record<"k" | "page" | "judged" | "colors" | "letters" | "upload_bytes", number>;
}

export interface Indexing {
  folder: string | null;
  done: number;
  total: number | null;
  runs: number;
  last: { problem: string | null } | null;
}

export type Settings = Record<string, string | undefined>;
export type Point = [number, number];
export type Child = Node | string | false | 0 | null | undefined | Child[];

/** A part of the page. `update` draws what the address says, and may be called at any time. */
export interface Panel {
  element: HTMLElement;
  update(): unknown;
}

/** The pictures that the details step through. */
export interface Sequence {
  /** The picture before (-1) or after (1) one, which may have to be fetched. */
  neighbour(id: string, way: number): Promise<Picture | undefined>;
  hasNeighbour(id: string, way: number): boolean;
  /** Scroll to a picture, and give it the focus if no dialog has that. */
  visit(id: string): void;
  counts?(): Counts | null | undefined;
}

export interface View extends Panel {
  title: string;
  /** A view with a sequence also returns to its place by itself. */
  sequence?(): Sequence;
}
