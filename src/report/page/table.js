// A table that sorts by any column.
import { button, card, element, fill } from "./dom.js";
import { cellText, count } from "./format.js";
import { Listing } from "./listing.js";

/**
 * @typedef {import("./data.js").Cell} Cell
 * @typedef {import("./data.js").Column} Column
 * @typedef {import("./data.js").Table} Table
 */

const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * What is not known comes last, either way.
 * @param {Cell} a
 * @param {Cell} b
 * @param {Column} column
 * @param {number} direction 1 for rising, -1 for falling.
 */
function compareCells(a, b, column, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (column.kind === "text") return direction * COLLATOR.compare(String(a), String(b));
  const [x, y] = [a, b].map((cell) => (typeof cell === "string" ? BigInt(cell) : cell));
  return direction * (Number(x > y) - Number(x < y));
}

/**
 * @param {Cell} cell
 * @param {Column} column
 * @param {number} largest If it is above 0, the cell has a bar for its share of that.
 */
function tableCell(cell, column, largest) {
  const text = cellText(cell, column);
  const shade = cell ? "" : "muted";
  if (column.kind === "text") return element("td", "text", element("div", shade, text));
  const made = element("td", shade, text);
  if (cell && column.kind === "duration") made.title = `${count(cell)} ns`;
  if (cell && column.key.endsWith("_bytes")) made.title = `${count(cell)} bytes`;
  if (cell && largest > 0) {
    made.classList.add("sorted");
    made.style.setProperty("--share", `${(100 * Number(cell)) / largest}%`);
  }
  return made;
}

/** @param {Table} table */
export function tableCard({ title, columns, rows, omitted }) {
  if (!rows.length) return card(title, [], element("div", "muted", "There are none."));
  const places = [...columns.keys()].filter((at) => rows.some((row) => row[at] !== null));
  const body = element("tbody");
  let sortedBy = rows.length > 1 ? columns.findIndex(({ isSorted }) => isSorted) : -1;
  let direction = -1;

  const listing = new Listing([...rows], omitted, (row) => row.join("\n"), (shown) => {
    const largest = shown.reduce((most, row) => Math.max(most, Number(row[sortedBy])), 0);
    fill(body, shown.map((row) => element("tr", "", ...places.map((at) =>
      tableCell(row[at], columns[at], at === sortedBy ? largest : 0)))));
    headers.forEach((header, i) => {
      const order = direction > 0 ? "ascending" : "descending";
      header.ariaSort = places[i] === sortedBy ? order : null;
    });
  });

  /** @param {number} at */
  function sortBy(at) {
    direction = at === sortedBy ? -direction : columns[at].kind === "text" ? 1 : -1;
    sortedBy = at;
    listing.items.sort((a, b) => compareCells(a[at], b[at], columns[at], direction));
    listing.update();
  }

  const headers = places.map((at) =>
    element("th", columns[at].kind, button(columns[at].title, () => sortBy(at))));
  const head = element("thead", "", element("tr", "", ...headers));
  listing.update();
  const whole = element("table", places.length < 4 ? "narrow" : "", head, body);
  return card(title, listing.controls, element("div", "scroller", whole), ...listing.footer);
}
