// Numbers, as people read them.

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {string | number} value */
export function count(value) {
  return GROUPED.format(typeof value === "string" ? BigInt(value) : value);
}

/**
 * @param {number} amount
 * @param {string} noun Its plural has an s.
 */
export function counted(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * With three digits, in the largest unit that leaves one before the point.
 * @param {number} value
 * @param {string[]} units Each a thousand of the one before.
 */
function scaled(value, units) {
  let unit = 0;
  for (; unit < units.length - 1 && Math.abs(value) >= 999.5; unit++) value /= 1000;
  const decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export function duration(ns) {
  return scaled(ns, ["ns", "µs", "ms", "s"]);
}

/** @param {number} amount */
export function bytes(amount) {
  return scaled(amount, ["B", "kB", "MB", "GB", "TB", "PB"]);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = (100 * part) / whole;
  return share > 0 && share < 0.1 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/**
 * A time on the trace's clock, as `sonde dump` prints it.
 * @param {bigint} ns
 */
export function seconds(ns) {
  const digits = String(ns < 0 ? -ns : ns).padStart(10, "0");
  return `${ns < 0 ? "-" : ""}${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

/**
 * A time since the start, with the digits that tell it from another `step` away.
 * @param {number} ns
 * @param {number} step
 * @param {number} largest Of the times that are shown together; it chooses the unit.
 */
export function offset(ns, step, largest) {
  const unit = Math.max(0, Math.min(3, Math.floor(Math.log10(largest) / 3)));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(ns / 1000 ** unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/**
 * @param {import("./data.js").Cell} cell
 * @param {{kind: import("./data.js").Kind, key?: string}} column
 */
export function cellText(cell, { kind, key = "" }) {
  if (cell === null) return "–";
  if (kind === "text" || /(^|_)(pid|tid|cpu)$/.test(key)) return String(cell);
  if (kind === "time") return seconds(BigInt(cell));
  if (kind === "duration") return cell ? duration(Number(cell)) : "0";
  return key.endsWith("_bytes") && cell ? bytes(Number(cell)) : count(cell);
}
