// All the lanes of a timeline, and what their spans mean, in words.
import { ACTIVITIES, RUNNABLE, WAITING } from "./data.js";
import { swatched } from "./dom.js";
import { count, duration, offset, percent } from "./format.js";
import { Lane } from "./lane.js";

/**
 * @typedef {import("./hint.js").Hint} Hint
 * @typedef {import("./hint.js").HintLine} HintLine
 */

/** @param {import("./data.js").WaitRow} wait */
function wakerName([, , name, tid]) {
  if (tid === undefined) return name ? `interrupt: ${name}` : "nothing in the trace";
  return tid ? `${name || "unnamed"} (${tid})` : "an idle CPU";
}

export class Lanes {
  /** @param {import("./data.js").Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.cpus = timeline.cpus.map((row) => new Lane(row, timeline.shownAs));
    this.threads = timeline.threads.map((row) => new Lane(row, timeline.shownAs));
    this.threadsByIndex = new Map(this.threads.map((lane) => [lane.index, lane]));
    this.waits = new Map(timeline.waits.map((row) => [row[0], row]));
  }

  /**
   * @param {Lane} lane
   * @param {number} i A span of it.
   */
  cause(lane, i) {
    return this.timeline.causes[lane.spans.causes[i] - 1] || "";
  }

  /**
   * The thread that a CPU's span is of.
   * @param {Lane} lane
   * @param {number} i
   */
  runner(lane, i) {
    return lane.isCpu ? this.threadsByIndex.get(lane.spans.subjects[i] - 1) : undefined;
  }

  /**
   * @param {Lane} lane
   * @param {number} i
   */
  wait({ spans }, i) {
    return spans.activities[i] === WAITING ? this.waits.get(spans.subjects[i] - 1) : undefined;
  }

  /**
   * The thread that ended a span, if it is one wait.
   * @param {Lane} lane
   * @param {number} i
   */
  waker(lane, i) {
    const wait = lane.spans.merged[i] ? undefined : this.wait(lane, i);
    return wait && this.threadsByIndex.get(Number(wait[4]));
  }

  /**
   * What is known of a span's longest piece, besides its activity.
   * @param {Lane} lane
   * @param {number} i
   */
  particulars(lane, i) {
    const { activities, subjects } = lane.spans;
    const cause = this.cause(lane, i);
    const runner = this.runner(lane, i);
    const wait = this.wait(lane, i);
    /** @type {HintLine[]} */
    const lines = [];
    if (runner) lines.push(["thread", runner.title]);
    if (!lane.isCpu && activities[i] < RUNNABLE) lines.push(["CPU", String(subjects[i] - 1)]);
    if (cause) lines.push([activities[i] === WAITING ? "reason" : "in", cause]);
    if (wait && wait[1]) lines.push(["on", wait[1]]);
    if (wait) lines.push(["woken by", wakerName(wait)]);
    return lines;
  }

  /**
   * @param {Lane} lane
   * @param {number} i
   * @returns {Hint}
   */
  describeSpan(lane, i) {
    const { spans } = lane;
    const activity = ACTIVITIES[spans.activities[i]];
    if (!spans.merged[i]) {
      const start = offset(spans.starts[i], spans.length(i) / 100, this.timeline.length);
      const length = duration(spans.length(i));
      return {
        title: lane.title,
        lines: [[swatched(activity), length], ...this.particulars(lane, i), ["from", start]],
        note: this.waker(lane, i) ? "Click to go to the waker." : "",
      };
    }
    const { title, lines } = this.describeRange(lane, spans.starts[i], spans.starts[i + 1]);
    lines.push(["longest", `${activity}, ${duration(spans.longest(i))}`]);
    lines.push(...this.particulars(lane, i));
    return { title, lines, note: `${count(spans.pieces(i))} spans, merged to fit the page.` };
  }

  /**
   * @param {Lane} lane
   * @param {number} from
   * @param {number} to
   * @returns {Hint}
   */
  describeRange(lane, from, to) {
    const times = lane.spans.timesIn(from, to, new Float64Array(ACTIVITIES.length));
    const total = times.reduce((sum, ns) => sum + ns);
    /** @type {HintLine[]} */
    const lines = ACTIVITIES.map((name, kind) =>
      [swatched(name), `${duration(times[kind])} · ${percent(times[kind], total)}`]);
    return { title: lane.title, lines: lines.filter((_, kind) => times[kind] > 0) };
  }
}
