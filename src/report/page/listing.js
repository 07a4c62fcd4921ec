// A long list that shows its first few items, and can be filtered.
import { button, element, searchBox } from "./dom.js";
import { count, counted } from "./format.js";

const FIRST_ITEMS = 12;

/** @template Item */
export class Listing {
  /**
   * @param {Item[]} items The caller may sort them, and then calls `update`.
   * @param {number} omitted How many more there were than the page holds.
   * @param {(item: Item) => string} textOf What the filter looks in.
   * @param {(shown: Item[]) => void} show
   */
  constructor(items, omitted, textOf, show) {
    this.items = items;
    this.textOf = textOf;
    this.show = show;
    this.wanted = "";
    this.limit = FIRST_ITEMS;
    this.tally = element("span", "muted");
    this.more = button("Show more", () => {
      this.limit *= 5;
      this.update();
    });
    this.more.className = "more";
    const filter = searchBox("Filter", (wanted) => {
      this.wanted = wanted;
      this.update();
    });
    const left = `Only the first ${count(items.length)} of ${count(items.length + omitted)} rows` +
      " are in this page. The text and JSON reports can give them all.";
    this.controls = items.length > FIRST_ITEMS ? [this.tally, filter] : [];
    this.footer = [this.more, element("p", "note", omitted ? left : "")];
  }

  update() {
    const { items, wanted, limit, textOf } = this;
    const found = items.filter((item) => !wanted || textOf(item).toLowerCase().includes(wanted));
    const shown = found.slice(0, limit);
    this.tally.textContent = `${count(shown.length)} of ${counted(found.length, "row")}`;
    this.more.hidden = shown.length === found.length;
    this.show(shown);
  }
}
