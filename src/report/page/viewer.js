// A window onto the lanes: a range of time, and the rows that are scrolled into sight.
import { element, fill } from "./dom.js";
import { duration, offset } from "./format.js";
import { hideHint, showHint } from "./hint.js";
import { Painter, ROW_HEIGHT, freshContext, themeColour } from "./painter.js";

/**
 * @typedef {import("./lane.js").Lane} Lane
 * @typedef {import("./painter.js").TimeRange} TimeRange
 * @typedef {{clientX: number, clientY: number}} Pointer
 */

const MOST_ROWS = 24;
const SHORTEST_VIEW = 100;
const TICK_PIXELS = 110;

/** @param {Lane} lane */
function laneLabel({ name, isCpu, tid }) {
  return element("div", "",
    element(isCpu ? "strong" : "span", "clipped", name),
    element("span", "muted", isCpu ? "" : String(tid)));
}

export class Viewer {
  /**
   * @param {import("./lanes.js").Lanes} lanes
   * @param {() => void} onDrawn
   */
  constructor(lanes, onDrawn) {
    this.lanes = lanes;
    this.onDrawn = onDrawn;
    /** @type {Lane[]} */
    this.rows = [];
    /** The first of the rows whose names are shown. */
    this.namedFrom = NaN;
    this.range = { from: 0, to: lanes.timeline.length };
    /** @type {TimeRange | null} */
    this.selection = null;
    /** @type {Pointer | null} */
    this.pointer = null;
    this.isStale = this.isScheduled = false;

    this.extent = element("span");
    this.ticks = element("div", "ticks");
    this.names = element("div", "names");
    this.canvas = element("canvas");
    this.overlay = element("canvas");
    this.plot = element("div", "plot", this.canvas, this.overlay);
    this.viewport = element("div", "viewport", this.names, this.plot);
    this.content = element("div", "", this.viewport);
    this.scroller = element("div", "lanes", this.content);
    this.scroller.tabIndex = 0;
    const ruler = element("div", "ruler", this.extent, this.ticks);
    this.root = element("div", "timeline", ruler, this.scroller);

    this.scroller.addEventListener("scroll", () => this.schedule());
    new ResizeObserver(() => this.schedule()).observe(this.plot);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.schedule());
  }

  get length() {
    return this.range.to - this.range.from;
  }

  /** @param {Lane[]} rows */
  setRows(rows) {
    this.rows = rows;
    this.namedFrom = NaN;
    this.content.style.height = `${rows.length * ROW_HEIGHT}px`;
    const height = Math.min(rows.length, MOST_ROWS) * ROW_HEIGHT;
    this.scroller.style.height = this.viewport.style.height = `${height}px`;
    this.schedule();
  }

  /** @param {TimeRange} wanted */
  show(wanted) {
    const whole = this.lanes.timeline.length;
    const length = Math.min(whole, Math.max(SHORTEST_VIEW, wanted.to - wanted.from));
    const from = Math.max(0, Math.min(whole - length, wanted.from));
    this.range = { from, to: from + length };
    this.schedule();
  }

  showAll() {
    this.show({ from: 0, to: Infinity });
  }

  /**
   * @param {number} factor
   * @param {number} around The time that stays where it is.
   */
  zoom(factor, around = this.range.from + this.length / 2) {
    const length = Math.max(SHORTEST_VIEW, this.length / factor);
    const from = around - ((around - this.range.from) * length) / this.length;
    this.show({ from, to: from + length });
  }

  /** @param {number} share Of the view's length. */
  pan(share) {
    const shift = share * this.length;
    this.show({ from: this.range.from + shift, to: this.range.to + shift });
  }

  /** @param {Pointer | null} pointer */
  point(pointer) {
    this.pointer = pointer;
    if (!pointer) hideHint();
    this.schedule(false);
  }

  /** @param {number} clientX */
  timeAt(clientX) {
    const { left, width } = this.plot.getBoundingClientRect();
    return this.range.from + ((clientX - left) / width) * this.length;
  }

  /** @param {number} time */
  xOf(time) {
    return ((time - this.range.from) / this.length) * this.plot.clientWidth;
  }

  /** @param {Lane} lane */
  topOf(lane) {
    return this.rows.indexOf(lane) * ROW_HEIGHT - this.scroller.scrollTop;
  }

  /**
   * @param {Pointer} pointer
   * @returns {Lane | undefined}
   */
  laneAt({ clientY }) {
    const y = clientY - this.plot.getBoundingClientRect().top + this.scroller.scrollTop;
    return this.rows[Math.floor(y / ROW_HEIGHT)];
  }

  /** @param {Pointer} pointer */
  goToWaker(pointer) {
    const lane = this.laneAt(pointer);
    const i = lane ? lane.spans.find(this.timeAt(pointer.clientX)) : 0;
    const waker = lane && this.lanes.waker(lane, i);
    if (!lane || !waker || !this.rows.includes(waker)) return;
    const length = Math.min(this.length, lane.spans.length(i));
    const woken = lane.spans.starts[i + 1];
    this.show({ from: woken - length / 2, to: woken + length / 2 });
    const top = this.topOf(waker);
    const height = this.scroller.clientHeight;
    if (top < 0 || top + ROW_HEIGHT > height) this.scroller.scrollTop += top - height / 2;
  }

  /** Draws at the next frame, however often it is asked to: the lanes too, or only the pointer. */
  schedule(withLanes = true) {
    this.isStale = this.isStale || withLanes;
    if (this.isScheduled) return;
    this.isScheduled = true;
    requestAnimationFrame(() => {
      if (this.isStale) this.drawLanes();
      this.isStale = this.isScheduled = false;
      this.drawPointer();
    });
  }

  drawLanes() {
    const first = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
    const top = first * ROW_HEIGHT - this.scroller.scrollTop;
    const rows = this.rows.slice(first, first + MOST_ROWS + 1);
    new Painter(this.canvas, this.lanes, this.range).paint(rows, top);
    this.names.style.marginTop = `${top}px`;
    if (first !== this.namedFrom) fill(this.names, rows.map(laneLabel));
    this.namedFrom = first;
    this.drawRuler();
    this.onDrawn();
  }

  drawRuler() {
    const { from, to } = this.range;
    const rough = Math.max(1, this.length / Math.max(1, this.plot.clientWidth / TICK_PIXELS));
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((digit) => digit * power >= rough) || 10);
    const ticks = [];
    for (let n = Math.ceil(from / step); n * step < to; n++) {
      const tick = element("span", "", offset(n * step, step, to));
      tick.style.left = `${this.xOf(n * step)}px`;
      ticks.push(tick);
    }
    fill(this.ticks, ticks);
    this.extent.textContent = `${duration(this.length)} in view`;
  }

  drawPointer() {
    const context = freshContext(this.overlay);
    const { pointer, selection, plot } = this;
    if (pointer && selection) {
      const left = this.xOf(selection.from);
      context.fillStyle = `${themeColour("accent")}40`;
      context.fillRect(left, 0, this.xOf(selection.to) - left, plot.clientHeight);
      showHint(pointer, { title: duration(selection.to - selection.from), lines: [] });
    } else if (pointer) {
      const hint = this.pick(context, pointer);
      if (hint) showHint(pointer, hint);
      else hideHint();
    }
  }

  /**
   * Marks what is under the pointer, and returns what there is to say of it.
   * @param {CanvasRenderingContext2D} context
   * @param {Pointer} pointer
   */
  pick(context, pointer) {
    const lane = this.laneAt(pointer);
    const time = this.timeAt(pointer.clientX);
    if (!lane) return null;
    const { from, to } = this.range;
    if (time < from) return { ...this.lanes.describeRange(lane, from, to), note: "In this view." };
    const { spans } = lane;
    if (time < spans.starts[0] || time >= spans.end || time > to) return null;
    const i = spans.find(time);
    const pixel = this.length / this.plot.clientWidth;
    if (spans.length(i) < pixel / 2) {
      const mixture = this.lanes.describeRange(lane, time - pixel / 2, time + pixel / 2);
      return { ...mixture, note: "Zoom in to tell these apart." };
    }
    this.markSpan(context, lane, i);
    return this.lanes.describeSpan(lane, i);
  }

  /**
   * Outlines a span, and leads a line from the end of a wait to its waker.
   * @param {CanvasRenderingContext2D} context
   * @param {Lane} lane
   * @param {number} i
   */
  markSpan(context, lane, i) {
    const left = Math.max(-1, this.xOf(lane.spans.starts[i]));
    const right = Math.min(this.plot.clientWidth + 9, this.xOf(lane.spans.starts[i + 1]));
    const top = this.topOf(lane);
    context.strokeStyle = context.fillStyle = themeColour("text");
    context.strokeRect(left, top + 1.5, right - left, ROW_HEIGHT - 3);
    const waker = this.lanes.waker(lane, i);
    if (!waker || !this.rows.includes(waker)) return;
    const y = this.topOf(waker) + ROW_HEIGHT / 2;
    context.fillRect(right - 0.75, top + ROW_HEIGHT / 2, 1.5, y - top - ROW_HEIGHT / 2);
    context.beginPath();
    context.arc(right, y, 3.5, 0, 2 * Math.PI);
    context.fill();
  }
}
