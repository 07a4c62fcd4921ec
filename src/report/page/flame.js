// Flame graphs, with callers above their callees. A click zooms to a frame.
import { ACTIVITIES, WAITING } from "./data.js";
import { card, chooser, element, fill, searchBox } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { hideHint, showHint } from "./hint.js";

/**
 * @typedef {import("./data.js").Flame} Flame
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} kind As enum frame_kind has it.
 * @property {number} depth
 * @property {number} weight
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.001;
const FRAME_HUES = [200, 14, 192];
const [KEY_FRAME, ACTIVITY_FRAME] = [0, 3];

/** @param {Flame} flame */
function frameTree({ total, frames }) {
  /** @type {Frame[]} */
  const path = [
    { name: "all", kind: KEY_FRAME, depth: 0, weight: total, parent: null, children: [] },
  ];
  for (const [depth, kind, weight, name] of frames) {
    path[depth + 1] = { name, kind, depth: depth + 1, weight, parent: path[depth], children: [] };
    path[depth].children.push(path[depth + 1]);
  }
  return path[0];
}

/**
 * User code is warm and the kernel's is cool. A name always has the same shade.
 * @param {CSSStyleDeclaration} style
 * @param {Frame} frame
 */
function colourFrame(style, { name, kind }) {
  if (kind === ACTIVITY_FRAME) {
    style.background = `var(--${name})`;
    if (ACTIVITIES.indexOf(name) < WAITING) style.color = "var(--on-colour)";
    return;
  }
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  const saturation = kind === KEY_FRAME ? "14%" : "var(--frame-saturation)";
  style.background = `hsl(${FRAME_HUES[kind] + (hash % 28)} ${saturation} var(--frame-lightness))`;
}

/**
 * The weight of the stacks that have a matching frame, each counted once.
 * @param {Frame} frame
 * @param {string} wanted
 * @returns {number}
 */
function matchedWeight(frame, wanted) {
  if (frame.parent && frame.name.toLowerCase().includes(wanted)) return frame.weight;
  return frame.children.reduce((sum, child) => sum + matchedWeight(child, wanted), 0);
}

class FlameView {
  /** @param {Flame} flame */
  constructor(flame) {
    this.flame = flame;
    this.root = this.focus = frameTree(flame);
    this.wanted = "";
    this.graph = element("div", "flame");
    this.matched = element("span", "muted");
    this.note = element("p", "note");
    /** @type {Map<EventTarget | null, Frame>} */
    this.boxes = new Map();
    this.graph.addEventListener("pointermove", (event) => this.hover(event));
    this.graph.addEventListener("pointerleave", hideHint);
    this.graph.addEventListener("click", ({ target }) => {
      this.focus = this.boxes.get(target) || this.focus;
      this.draw();
    });
  }

  /** @param {Flame} flame */
  choose(flame) {
    this.flame = flame;
    this.root = this.focus = frameTree(flame);
    this.draw();
  }

  /** @param {number} weight */
  amount(weight) {
    const { unit } = this.flame;
    return unit === "ns" ? duration(weight) : `${count(weight)} ${unit}`.trim();
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const frame = this.boxes.get(event.target);
    if (!frame) return hideHint();
    const own = frame.children.reduce((left, child) => left - child.weight, frame.weight);
    /** @param {number} weight */
    const share = (weight) => `${this.amount(weight)} · ${percent(weight, this.root.weight)}`;
    showHint(event, {
      title: frame.name,
      lines: [["total", share(frame.weight)], ["own", share(own)]],
    });
  }

  /**
   * @param {Frame} frame
   * @param {number} left As a share of the graph's width, like the next.
   * @param {number} width
   */
  addBox(frame, left, width) {
    const box = element("div", "clipped", width > 0.02 ? frame.name : "");
    box.classList.toggle("above", frame.depth < this.focus.depth);
    box.classList.toggle("unmatched", !frame.name.toLowerCase().includes(this.wanted));
    box.style.left = `${100 * left}%`;
    box.style.width = `${100 * width}%`;
    box.style.top = `${frame.depth * FRAME_HEIGHT}px`;
    colourFrame(box.style, frame);
    this.boxes.set(box, frame);
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @returns {number} The depth of the deepest box.
   */
  addBoxes(frame, left) {
    let deepest = frame.depth;
    this.addBox(frame, left, frame.weight / this.focus.weight);
    for (const child of frame.children.sort((a, b) => b.weight - a.weight)) {
      const width = child.weight / this.focus.weight;
      if (width < NARROWEST_FRAME) break;
      deepest = Math.max(deepest, this.addBoxes(child, left));
      left += width;
    }
    return deepest;
  }

  draw() {
    const { root, wanted, flame } = this;
    this.boxes.clear();
    for (let above = this.focus.parent; above; above = above.parent) this.addBox(above, 0, 1);
    this.graph.style.height = `${(this.addBoxes(this.focus, 0) + 1) * FRAME_HEIGHT}px`;
    fill(this.graph, /** @type {HTMLElement[]} */ ([...this.boxes.keys()]));
    this.matched.textContent = wanted
      ? `${percent(matchedWeight(root, wanted), root.weight)} matched`
      : this.amount(root.weight);
    this.note.textContent = flame.least > 1
      ? `To fit the page, frames below ${this.amount(flame.least)} are merged into their callers.`
      : "";
  }
}

/** @param {Flame[]} flames */
export function flameCard(flames) {
  const view = new FlameView(flames[0]);
  const titles = flames.map(({ title }) => title);
  const search = searchBox("Find a frame", (wanted) => {
    view.wanted = wanted;
    view.draw();
  });
  const choice = chooser("Graph", titles, (index) => view.choose(flames[index]));
  choice.hidden = flames.length === 1;
  view.draw();
  const title = choice.hidden ? `Flame graph: ${titles[0]}` : "Flame graphs";
  return card(title, [view.matched, choice, search],
    element("div", "flame-scroller", view.graph), view.note);
}
