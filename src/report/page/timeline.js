// The timeline's card: its viewer, its controls, and what had to be left out of it.
import { ACTIVITIES } from "./data.js";
import { button, card, chooser, element, searchBox, swatched } from "./dom.js";
import { count, counted, duration, seconds } from "./format.js";
import { listenForGestures } from "./gestures.js";
import { Lanes } from "./lanes.js";
import { Viewer } from "./viewer.js";

/** @typedef {import("./lane.js").Lane} Lane */

/** @type {[label: string, compare: (a: Lane, b: Lane) => number][]} */
const LANE_ORDERS = [
  ["Busiest first", () => 0],
  ["By process", (a, b) => a.pid - b.pid || a.tid - b.tid],
  ["By start", (a, b) => a.start - b.start || a.tid - b.tid],
];

/** @param {Lanes} lanes */
function whatIsMissing({ cpus, threads, timeline: { omittedLanes, omittedWaits } }) {
  const all = [...cpus, ...threads];
  const grains = all.map(({ grain }) => grain).filter(Boolean);
  const coarsest = grains.reduce((most, grain) => Math.max(most, grain), 0);
  const merged = `${count(grains.length)} of ${counted(all.length, "lane")}`;
  return [
    grains.length && `To fit the page, ${merged} have their short spans merged, into spans of` +
      ` at most ${duration(coarsest)}. The time in each state is still exact.`,
    omittedLanes && `The ${counted(omittedLanes, "least busy lane")} did not fit.`,
    omittedWaits && `What ${counted(omittedWaits, "short wait")} were on, and who ended them,` +
      " did not fit.",
  ].filter(Boolean).join(" ");
}

/** @param {number[]} shownAs */
function timelineKey(shownAs) {
  const known = ACTIVITIES.filter((_, kind) => shownAs[kind] === kind);
  const help = "Drag to zoom · Shift-drag to pan · Ctrl-scroll or W A S D · Double-click for all";
  return element("div", "toolbar",
    element("div", "legend", ...known.map((name) => swatched(name))),
    element("div", "legend", help));
}

/**
 * @param {Viewer} viewer
 * @param {Lanes} lanes
 */
function laneControls(viewer, { cpus, threads }) {
  let [order, wanted] = [0, ""];
  function arrange() {
    const found = threads.filter(({ name, tid, pid }) =>
      name.toLowerCase().includes(wanted) || [String(tid), String(pid)].includes(wanted));
    const shownCpus = cpus.filter(({ name }) => name.toLowerCase().includes(wanted));
    viewer.setRows([...shownCpus, ...found.sort(LANE_ORDERS[order][1])]);
  }
  arrange();
  return [
    chooser("Order of threads", LANE_ORDERS.map(([label]) => label), (index) => {
      order = index;
      arrange();
    }),
    searchBox("Name, TID or PID", (text) => {
      wanted = text;
      arrange();
    }),
  ];
}

/** @param {import("./data.js").Timeline} timeline */
export function timelineCard(timeline) {
  if (!timeline.length) return card("Timeline", [], element("div", "muted", "It covers no time."));
  const lanes = new Lanes(timeline);
  const options = element("code");
  const viewer = new Viewer(lanes, () => {
    const [from, to] = [Math.floor(viewer.range.from), Math.ceil(viewer.range.to)]
      .map((ns) => seconds(BigInt(timeline.begin) + BigInt(ns)));
    options.textContent = `--begin ${from} --end ${to}`;
  });
  listenForGestures(viewer);
  const controls = [
    ...laneControls(viewer, lanes),
    button("−", () => viewer.zoom(1 / 2), "Zoom out (S)"),
    button("+", () => viewer.zoom(2), "Zoom in (W)"),
    button("All", () => viewer.showAll(), "Show all (0)"),
  ];
  const missing = whatIsMissing(lanes);
  const note = element("p", "note", missing);
  if (missing) note.append(" For more detail of what is in view, export again with ", options);
  return card("Timeline", controls, viewer.root, timelineKey(timeline.shownAs), note);
}
