// The page's data, and small builders of elements. Text is only ever appended, never parsed.

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) {
    if (Array.isArray(child)) fill(element, {}, child);
    else if (child) element.append(child);
  }
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {...Child} children */
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {...Child} children */
const vector = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
/** @param {Element} element @param {...Child} children */
function refill(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

/** @param {string} tone */
const badge = (tone, text = tone) => html("span", { class: `badge ${tone}` }, text);
/** @param {...Child} content */
const dim = (...content) => html("span", { class: "dim" }, content);
/** @param {string} text */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
/** @param {string} title @param {...Child} content */
const card = (title, ...content) => html("section", { class: "card" }, html("h2", {}, title), content);
/** A box that scrolls, also by the keyboard. @param {string} name @param {string} label @param {...Child} content */
const pane = (name, label, ...content) => html("div", { class: name, tabindex: 0, role: "group", "aria-label": label }, content);
/** @param {Child[]} headings @param {Child[][]} rows */
const table = (headings, rows) => html("table", {},
  html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading)))),
  html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))))));
/** Without the facts that have no content. @param {[string, Child][]} entries */
const facts = (entries) => html("dl", {}, entries
  .filter(([, content]) => (Array.isArray(content) ? content.length > 0 : content))
  .map(([label, content]) => [html("dt", {}, label), html("dd", {}, content)]));

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** @param {string} instance @param {string} name */
const dotted = (instance, name) => (instance && name ? `${instance}.${name}` : instance || name);
/** @param {string} text @param {number} room */
const clipped = (text, room) => (text.length <= room ? text : `${text.slice(0, Math.max(0, room - 1))}…`);

/**
 * A search box. A text matches if it has each of the words, in any case.
 * @param {string} label @param {(matches: (text: string) => boolean, isEmpty: boolean) => void} apply
 */
function filterBox(label, apply) {
  const box = html("input", { type: "search", placeholder: label, "aria-label": label });
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    apply((text) => words.every((word) => text.toLowerCase().includes(word)), words.length === 0);
  };
  return box;
}
const noMatch = () => html("p", { class: "dim", role: "status" }, "No match");

/** Scrolls the `box`, and nothing around it, until `inner` is in view with a `margin` below. @param {Element} box @param {Element | null | undefined} inner */
function reveal(box, inner, margin = 0) {
  if (!inner) return;
  const [it, view] = [inner.getBoundingClientRect(), box.getBoundingClientRect()];
  if (it.top < view.top || it.bottom > view.bottom - margin) box.scrollTop += it.top - view.top - Math.max(0, view.height - it.height) / 3;
  if (it.left < view.left || it.right > view.right) box.scrollLeft += it.left - view.left - Math.max(0, view.width - it.width) / 2;
}
