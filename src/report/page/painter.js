// Paints lanes on a canvas. A column of pixels that holds several activities shows them stacked, in
// proportion, so the work depends on the canvas's size and not on the number of spans.
import { ACTIVITIES, WAITING } from "./data.js";

/**
 * @typedef {import("./lane.js").Lane} Lane
 * @typedef {{from: number, to: number}} TimeRange
 */

export const ROW_HEIGHT = 20;
const BAND_MARGIN = 2;
const BAND_HEIGHT = ROW_HEIGHT - 2 * BAND_MARGIN;
const NARROWEST_LABEL = 34;

/**
 * Clears a canvas, and gives it a pixel for each of the screen's. Returns a context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}

/** @param {string} name Of a colour in colours.css. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * As one word of an ImageData.
 * @param {string} name
 */
function pixelOf(name) {
  const rgb = parseInt(themeColour(name).slice(1), 16);
  return new Uint32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, 255).buffer)[0];
}

/** Paints one picture. */
export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./lanes.js").Lanes} lanes
   * @param {TimeRange} range
   */
  constructor(canvas, lanes, { from, to }) {
    this.context = freshContext(canvas);
    this.lanes = lanes;
    this.from = from;
    this.width = Math.max(1, canvas.clientWidth);
    this.step = (to - from) / this.width;
    this.palette = ACTIVITIES.map(pixelOf);
    this.inks = ACTIVITIES.map((_, kind) => themeColour(kind < WAITING ? "on-colour" : "muted"));
    this.times = new Float64Array(ACTIVITIES.length);
    this.context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.context.textBaseline = "middle";
    this.context.imageSmoothingEnabled = false;
  }

  /**
   * @param {Lane[]} rows
   * @param {number} top Of the first; it may be above the canvas.
   */
  paint(rows, top) {
    if (!rows.length) return;
    const image = new ImageData(this.width, rows.length * ROW_HEIGHT);
    const pixels = new Uint32Array(image.data.buffer);
    rows.forEach((lane, row) =>
      this.paintBand(lane, pixels.subarray((row * ROW_HEIGHT + BAND_MARGIN) * this.width)));
    const sheet = document.createElement("canvas");
    [sheet.width, sheet.height] = [image.width, image.height];
    /** @type {CanvasRenderingContext2D} */ (sheet.getContext("2d")).putImageData(image, 0, 0);
    this.context.drawImage(sheet, 0, top);
    rows.forEach((lane, row) => this.paintLabels(lane, top + row * ROW_HEIGHT));
  }

  /**
   * @param {Lane} lane
   * @param {Uint32Array} pixels
   */
  paintBand({ spans }, pixels) {
    const { from, step, width, times } = this;
    const end = Math.min(width, Math.ceil((spans.end - from) / step));
    for (let x = Math.max(0, Math.floor((spans.starts[0] - from) / step)); x < end;) {
      const time = from + x * step;
      const i = spans.find(time);
      const spanEnd = spans.starts[i + 1];
      const next = Math.min(end, Math.max(x + 1, Math.floor((spanEnd - from) / step)));
      // Between two wide spans, a straight edge reads better than a mixed column.
      const isEdge = Math.min(spans.length(i), spans.length(i + 1)) > 2 * step;
      const until = isEdge ? Math.min(spanEnd, time + step) : from + (x + 1) * step;
      this.paintStack(spans.timesIn(time, until, times), pixels, x, next);
      x = next;
    }
  }

  /**
   * Rounds upwards from the bottom, so that even a brief run shows.
   * @param {Float64Array} times
   * @param {Uint32Array} pixels
   * @param {number} left
   * @param {number} right
   */
  paintStack(times, pixels, left, right) {
    let total = 0;
    for (let kind = 0; kind < times.length; kind++) total += times[kind];
    for (let kind = 0, sum = 0, height = 0; kind < times.length; kind++) {
      sum += times[kind];
      for (const reach = Math.ceil((sum / total) * BAND_HEIGHT - 1e-6); height < reach; height++) {
        const line = (BAND_HEIGHT - 1 - height) * this.width;
        for (let x = left; x < right; x++) pixels[line + x] = this.palette[kind];
      }
    }
  }

  /**
   * On a CPU's lane, names each thread that stays long enough; on a thread's, each call and wait.
   * @param {Lane} lane
   * @param {number} top
   */
  paintLabels(lane, top) {
    const { spans } = lane;
    let [left, first] = [0, -1];
    for (let x = 0; x <= this.width; x++) {
      const time = this.from + (x + 0.5) * this.step;
      const isInside = x < this.width && time >= spans.starts[0] && time < spans.end;
      const i = isInside ? spans.find(time) : -1;
      const isSame = lane.isCpu ? spans.subjects[i] === spans.subjects[first] : i === first;
      if (isSame) continue;
      if (first >= 0 && x - left >= NARROWEST_LABEL) {
        const beneath = spans.find(this.from + (left + NARROWEST_LABEL / 2) * this.step);
        this.paintLabel(lane, beneath, left, x, top);
      }
      left = x;
      first = i;
    }
  }

  /**
   * @param {Lane} lane
   * @param {number} i
   * @param {number} left
   * @param {number} right
   * @param {number} top
   */
  paintLabel(lane, i, left, right, top) {
    const { context, lanes } = this;
    const activity = lane.spans.activities[i];
    const runner = lanes.runner(lane, i);
    const wait = lanes.wait(lane, i);
    const cause = lane.isCpu || lane.spans.merged[i] ? "" : lanes.cause(lane, i);
    const object = cause && wait && wait[1];
    const detailed = !object ? cause : object.includes(cause) ? object : `${cause} · ${object}`;
    const text = (runner ? [runner.name] : [detailed, cause])
      .find((words) => context.measureText(words).width <= right - left - 8);
    if (!text || text === "other") return;
    context.fillStyle = this.inks[activity];
    context.fillText(text, left + 4, top + ROW_HEIGHT / 2 + 0.5);
  }
}
