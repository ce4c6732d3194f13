// Values as people read them.

export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const figure = (value) => String(Number(value.toPrecision(3)));
export const sentence = (text) =>
  text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
export const nameOf = (picture) => picture.path.split(/[/\\]/).pop() || "Your picture";

export function fileSize(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** Resolution, file size and date, as far as they are known. */
export function factsOf({ width, height, size, format, taken, modified }) {
  const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  return [
    width && `${width} × ${height}`,
    size && `${fileSize(size)} ${format.toUpperCase()}`,
    taken ? `taken ${day(taken)}` : modified && `saved ${day(modified * 1000)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

const LABELS = new Map([["color", "Colour"]]);

/** Take the methods' titles from the server, which knows those of other packages too. */
export function learnLabels(methods) {
  for (const { name, title } of methods) LABELS.set(name, title);
}

/** The name of a method, a descriptor or a part of a similarity. */
export const labelOf = (name) =>
  LABELS.get(name) ?? (/[:+]/.test(name) ? name : sentence(name).slice(0, -1));
