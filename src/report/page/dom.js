// Builds elements. Strings only ever become text nodes, so traced text stays text.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Unlike replaceChildren, it takes any number.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/**
 * @param {string} title
 * @param {Child[]} controls
 * @param {Child[]} content
 */
export function card(title, controls, ...content) {
  const toolbar = element("div", "toolbar", element("h2", "", title), ...controls);
  return element("section", "", toolbar, ...content);
}

/**
 * @param {string} label
 * @param {() => void} act
 */
export function button(label, act, description = "") {
  const made = element("button", "", label);
  if (description) made.title = made.ariaLabel = description;
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} label
 * @param {(wanted: string) => void} act Is given the text in lower case.
 */
export function searchBox(label, act) {
  const input = element("input");
  input.type = "search";
  input.placeholder = input.ariaLabel = label;
  input.addEventListener("input", () => act(input.value.trim().toLowerCase()));
  return input;
}

/**
 * @param {string} description
 * @param {string[]} labels
 * @param {(index: number) => void} act
 */
export function chooser(description, labels, act) {
  const select = element("select", "", ...labels.map((label) => element("option", "", label)));
  select.ariaLabel = description;
  select.addEventListener("change", () => act(select.selectedIndex));
  return select;
}

/**
 * A text behind a square of an activity's colour.
 * @param {string} activity
 */
export function swatched(activity, text = activity) {
  const swatch = element("span", "swatch");
  swatch.style.background = `var(--${activity})`;
  return element("span", "", swatch, text);
}

/**
 * A bar in parts.
 * @param {[colour: string, amount: number][]} parts
 * @param {number} full The amount that would fill its room.
 */
export function bar(parts, full) {
  const made = element("div", "bar");
  const total = parts.reduce((sum, [, amount]) => sum + amount, 0);
  made.style.width = `${(100 * total) / full}%`;
  made.style.visibility = total > 0 ? "" : "hidden";
  for (const [colour, amount] of parts) {
    const part = made.appendChild(element("div"));
    part.style.width = `${(100 * amount) / total}%`;
    part.style.background = `var(--${colour})`;
  }
  return made;
}
