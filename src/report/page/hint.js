// The one tooltip, which follows the pointer.
import { element } from "./dom.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {[label: Child, value: string]} HintLine
 * @typedef {{title: Child, lines: HintLine[], note?: string}} Hint
 */

const HINT_GAP = 14;
const hintBox = element("div", "tooltip");
hintBox.setAttribute("role", "tooltip");

export function hideHint() {
  hintBox.remove();
}

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {Hint} hint
 */
export function showHint({ clientX, clientY }, { title, lines, note = "" }) {
  const list = element("dl");
  for (const [label, value] of lines) {
    list.append(element("dt", "", label), element("dd", "", value));
  }
  hintBox.replaceChildren(element("strong", "", title), list, element("p", "note", note));
  hintBox.style.left = hintBox.style.top = "0";
  const { width, height } = document.body.appendChild(hintBox).getBoundingClientRect();
  const room = document.documentElement;
  const fitsRight = clientX + HINT_GAP + width < room.clientWidth;
  const fitsBelow = clientY + HINT_GAP + height < room.clientHeight;
  hintBox.style.left = `${Math.max(0, clientX + (fitsRight ? HINT_GAP : -HINT_GAP - width))}px`;
  hintBox.style.top = `${Math.max(0, clientY + (fitsBelow ? HINT_GAP : -HINT_GAP - height))}px`;
}

/**
 * @param {HTMLElement} target
 * @param {Hint} hint
 */
export function withHint(target, hint) {
  target.addEventListener("pointermove", (event) => showHint(event, hint));
  target.addEventListener("pointerleave", hideHint);
  return target;
}
