// A script's histograms, one for each of their keys.
import { bar, card, element, fill } from "./dom.js";
import { count } from "./format.js";
import { Listing } from "./listing.js";

/** @param {import("./data.js").Bucket} bucket */
function bucketLabel([least, most]) {
  if (least === null) return most === null ? "all" : `≤ ${count(most)}`;
  if (most === null) return `≥ ${count(least)}`;
  return least === most ? count(least) : `${count(least)} … ${count(most)}`;
}

/** @param {import("./data.js").Histogram} histogram */
function histogramChart([keys, total, buckets]) {
  const largest = buckets.reduce((most, [, , amount]) => Math.max(most, Number(amount)), 0);
  const bars = element("div", "bars");
  for (const bucket of buckets) {
    const amount = bucket[2] || 0;
    bars.append(
      element("span", "", bucketLabel(bucket)),
      bar([["accent", Number(amount)]], largest),
      element("span", amount ? "" : "muted", count(amount)));
  }
  const name = element("strong", "clipped", keys);
  name.title = keys;
  return element("div", "", element("h3", "", name, `${count(total || 0)} in all`), bars);
}

/** @param {import("./data.js").Histograms} part */
export function histogramsCard({ title, rows, omitted }) {
  const charts = element("div", "histograms");
  const listing = new Listing(rows, omitted, ([keys]) => keys,
    (shown) => fill(charts, shown.map(histogramChart)));
  listing.update();
  return card(title, listing.controls, charts, ...listing.footer);
}
