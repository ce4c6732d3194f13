// @ts-check
// The keyboard's focus stays near where it was, when its element goes.

const CONTROLS = "button:enabled, a[href], input, select, summary";

/**
 * Draw something. If that takes the focused element away, the control that is now in its place
 * gets the focus, within the nearest element that has the class "keeps-focus".
 * @param {() => unknown} draw
 */
export function keepingFocus(draw) {
  const before = document.activeElement;
  const keepers = [...document.querySelectorAll(".keeps-focus")]
    .filter((keeper) => keeper.contains(before))
    .map((keeper) => ({ keeper, at: controlsIn(keeper).findIndex((each) => each === before) }));
  draw();
  const now = document.activeElement;
  if (now && now !== document.body && isUsable(now)) return;
  for (const { keeper, at } of keepers.toReversed()) {
    const controls = keeper.hasAttribute("tabindex") ? [keeper] : controlsIn(keeper);
    const heir = controls[at] ?? controls.at(-1);
    if (heir instanceof HTMLElement && isUsable(heir)) return heir.focus({ preventScroll: true });
  }
}

/** Whether the focus waits for a view to give it a better place. */
export const isFocusFree = () => document.activeElement?.matches("body, main") ?? true;

/** @param {Element} element */
const isUsable = (element) => element.checkVisibility() && !element.matches(":disabled");

/** @param {Element} element */
const controlsIn = (element) => [...element.querySelectorAll(CONTROLS)].filter(isUsable);
