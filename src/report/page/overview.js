// Where the time went, drawn from the tables of CPUs, processes and waits.
import { ACTIVITIES, RUNNABLE } from "./data.js";
import { bar, card, element, swatched } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { withHint } from "./hint.js";

/**
 * @typedef {Record<string, import("./data.js").Cell>} Fields
 * @typedef {[activity: string, ns: number][]} Times
 * @typedef {import("./hint.js").HintLine} HintLine
 * @typedef {{name: string, aside: string, times: Times, lines: HintLine[]}} Ranked
 */

const TOP_ROWS = 6;

/**
 * The first rows of a table, with their cells by key.
 * @param {import("./data.js").Table | undefined} table
 * @returns {Fields[]}
 */
function topRows(table) {
  if (!table) return [];
  return table.rows.slice(0, TOP_ROWS).map((row) =>
    Object.fromEntries(table.columns.map(({ key }, at) => [key, row[at]])));
}

/**
 * @param {Fields} row
 * @param {string[]} activities
 * @returns {Times}
 */
function timesOf(row, activities) {
  const present = activities.filter((name) => row[`${name}_ns`]);
  return present.map((name) => [name, Number(row[`${name}_ns`])]);
}

/** @param {Times} times */
function totalOf(times) {
  return times.reduce((sum, [, ns]) => sum + ns, 0);
}

/**
 * @param {string} title
 * @param {Ranked[]} rows
 */
function ranking(title, rows) {
  const largest = Math.max(0, ...rows.map(({ times }) => totalOf(times)));
  if (!largest) return "";
  const bars = element("div", "bars");
  for (const { name, aside, times, lines } of rows.filter((row) => row.times.length)) {
    const label = element("span", "clipped",
      element("bdi", "", name), element("span", "muted", `  ${aside}`));
    bars.append(
      withHint(label, { title: name, lines }),
      withHint(bar(times, largest), { title: name, lines }),
      element("span", "", duration(totalOf(times))));
  }
  return element("div", "", element("h3", "", title), bars);
}

/** @param {Fields} row */
function processBar(row) {
  /** @type {HintLine[]} */
  const lines = timesOf(row, ACTIVITIES).map(([name, ns]) => [swatched(name), duration(ns)]);
  const times = timesOf(row, ACTIVITIES.slice(0, RUNNABLE));
  return { name: String(row.name || "unnamed"), aside: String(row.pid), times, lines };
}

/** @param {Fields} row */
function waitBar(row) {
  /** @type {HintLine[]} */
  const lines = [["reason", String(row.reason)], ["count", count(row.count || 0)]];
  if (row.object) lines.push(["on", String(row.object)]);
  if (row.waker) lines.push(["woken by", String(row.waker)]);
  /** @type {Times} */
  const times = [["waiting", Number(row.time_ns)]];
  const aside = row.waker ? `${row.reason}, by ${row.waker}` : String(row.reason);
  return { name: String(row.name || row.tid), aside, times, lines };
}

/**
 * @param {import("./data.js").Table} system
 * @param {import("./data.js").Table[]} tables
 */
export function overviewCard(system, tables) {
  const times = timesOf(topRows(system)[0], ACTIVITIES);
  const total = totalOf(times);
  const whole = bar(times, total);
  whole.classList.add("whole");
  const legend = times.map(([name, ns]) =>
    swatched(name, `${name} ${duration(ns)} · ${percent(ns, total)}`));
  const processes = topRows(tables.find(({ key }) => key === "processes"));
  const waits = topRows(tables.find(({ key }) => key === "waits"));
  const rankings = element("div", "overview",
    ranking("Most time on a CPU", processes.map(processBar)),
    ranking("Longest waits", waits.filter((row) => row.reason !== "other").map(waitBar)));
  rankings.hidden = !rankings.childElementCount;
  return card("Where the time went", [element("span", "muted", `${duration(total)} of all CPUs`)],
    whole, element("div", "legend", ...legend), rankings);
}
