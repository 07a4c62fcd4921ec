// Lays the parts out as a page. It comes last, as the others' classes must exist before it runs.
import { element } from "./dom.js";
import { flameCard } from "./flame.js";
import { cellText } from "./format.js";
import { histogramsCard } from "./histograms.js";
import { overviewCard } from "./overview.js";
import { tableCard } from "./table.js";
import { timelineCard } from "./timeline.js";

/** @typedef {import("./data.js").Part} Part */

/** @type {Part[]} */
const PARTS = JSON.parse(/** @type {HTMLElement} */ (document.getElementById("parts")).innerText);

/**
 * @template {Part["part"]} Name
 * @param {Name} name
 */
function partsNamed(name) {
  return /** @type {Extract<Part, {part: Name}>[]} */ (PARTS.filter(({ part }) => part === name));
}

/** @param {import("./data.js").Heading} heading */
function pageHeader({ command, subjects }) {
  const facts = partsNamed("fact").map((fact) => element("div", "",
    element("dt", "", fact.label), element("dd", "", cellText(fact.value, fact))));
  const title = element("div", "",
    element("div", "muted", command), element("h1", "", subjects.join(" ")));
  return element("header", "", title, element("dl", "facts", ...facts));
}

/** Pictures first, and then the tables and histograms in their own order. */
function pageCards() {
  const tables = partsNamed("table");
  const system = tables.find(({ key }) => key === "system");
  const hasCpus = system && system.rows[0][0];
  const flames = partsNamed("flame");
  return [
    ...(hasCpus ? [overviewCard(system, tables)] : []),
    ...partsNamed("timeline").map(timelineCard),
    ...(flames.length ? [flameCard(flames)] : []),
    ...PARTS.flatMap((part) => {
      if (part.part === "histograms") return [histogramsCard(part)];
      return part.part === "table" && part !== system ? [tableCard(part)] : [];
    }),
  ];
}

/**
 * @param {HTMLElement} section
 * @param {number} index
 */
function linkTo(section, index) {
  const title = /** @type {HTMLElement} */ (section.querySelector("h2")).innerText;
  const link = element("a", "", title.replace(/[,:].*/, ""));
  section.id = `part-${index + 1}`;
  link.href = `#${section.id}`;
  return link;
}

function layOutPage() {
  const [heading] = partsNamed("heading");
  const cards = pageCards();
  document.title = `${heading.subjects.join(" ")} · ${heading.command}`;
  document.body.append(
    element("nav", "", element("strong", "", "sonde"), ...cards.map(linkTo)),
    element("main", "", pageHeader(heading),
      ...partsNamed("warning").map(({ text }) => element("p", "warning", text)),
      ...cards, element("footer", "", `Made by sonde ${heading.version}`)));
}

layOutPage();
