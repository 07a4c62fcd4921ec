// What sonde writes into the page (report/html/), as types. Times are in nanoseconds.

/**
 * @typedef {"text" | "number" | "duration" | "time"} Kind
 * @typedef {string | number | null} Cell A number too large to be exact is a string of digits.
 * @typedef {{key: string, title: string, kind: Kind, isSorted: boolean}} Column
 *
 * @typedef {{part: "heading", version: string, command: string, subjects: string[]}} Heading
 * @typedef {{part: "fact", label: string, kind: Kind, value: Cell}} Fact
 * @typedef {{part: "warning", text: string}} Warning
 * @typedef {Heading | Fact | Warning | Table | Histograms | Flame | Timeline} Part
 */

/**
 * @typedef {object} Table
 * @property {"table"} part
 * @property {string} key As in the JSON reports.
 * @property {string} title
 * @property {Column[]} columns
 * @property {Cell[][]} rows
 * @property {number} omitted How many more rows there were.
 */

/**
 * @typedef {[least: Cell, most: Cell, count: Cell]} Bucket An open end is null.
 * @typedef {[keys: string, total: Cell, buckets: Bucket[]]} Histogram
 * @typedef {{part: "histograms", title: string, rows: Histogram[], omitted: number}} Histograms
 */

/**
 * @typedef {[depth: number, kind: number, weight: number, name: string]} FrameRow
 * @typedef {object} Flame
 * @property {"flame"} part
 * @property {string} title
 * @property {string} unit "ns", a plural noun, or "".
 * @property {number} total
 * @property {FrameRow[]} frames Each before its callees.
 * @property {number} least Lighter frames are left out.
 */

/**
 * @typedef {[index: number, start: number, grain: number, base64: string,
 *            tid?: number, pid?: number, name?: string]} LaneRow
 * @typedef {[index: number, object: string | null, waker: string | null,
 *            wakerTid?: number, wakerLane?: number]} WaitRow
 * @typedef {object} Timeline See analysis/timeline.h.
 * @property {"timeline"} part
 * @property {string} begin On the trace's clock. Other times count from it.
 * @property {number} length
 * @property {number[]} shownAs For each activity: itself, or "unknown" if the trace cannot tell it.
 * @property {string[]} causes
 * @property {LaneRow[]} cpus
 * @property {LaneRow[]} threads The busiest first.
 * @property {WaitRow[]} waits
 * @property {number} omittedLanes
 * @property {number} omittedWaits
 */

/** In the order of enum activity. */
export const ACTIVITIES = [
  "user", "system", "trap", "irq", "softirq", "running", "runnable", "waiting", "idle", "unknown",
];
export const RUNNABLE = ACTIVITIES.indexOf("runnable");
export const WAITING = ACTIVITIES.indexOf("waiting");
