// Elements, and the model's source with marks. Text is only ever appended, never parsed.

const data = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const vector = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const badge = (tone, text = tone) => html("span", { class: `badge ${tone}` }, text);
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const dotted = (instance, name) => (instance ? `${instance}.${name}` : name);

const LINES_AROUND = 150;
const COLOURED = /(\/\/.*)|^\s*(?:extern reactor|reactor|contract|refines|input|output|state|ghost|invariant|initial|history|ltl|noninterference|enum|function|defines|variants|include)\b|==>|::|->|~>/g;
const splitSources = new Map();

function linesOf(file) {
  if (!splitSources.has(file)) splitSources.set(file, (data.sources[file] ?? "").replace(/\n$/, "").split("\n"));
  return splitSources.get(file);
}

function coloured(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(COLOURED)) {
    parts.push(text.slice(end, match.index), html("span", { class: match[1] ? "dim" : "word" }, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}

// Columns count characters, not the halves of surrogate pairs.
function sourceLine(text, number, marks) {
  const own = marks.filter(({ place }) => place.line <= number && number <= place.end_line);
  const characters = own.length ? Array.from(text) : [];
  const stretches = own.map(({ place }) => [
    place.line === number ? place.column - 1 : text.search(/\S|$/),
    place.end_line === number ? place.end_column - 1 : characters.length,
  ]);
  const parts = [];
  let done = 0;
  for (const [start, end] of stretches.sort((a, b) => a[0] - b[0])) {
    if (end <= done) continue;
    const from = Math.max(start, done);
    parts.push(coloured(characters.slice(done, from).join("")), html("mark", {}, characters.slice(from, end).join("")));
    done = end;
  }
  parts.push(coloured(own.length ? characters.slice(done).join("") : text));
  const remarks = own.filter(({ place, label }) => label && place.end_line === number).map(({ label }) => label);
  const indent = text.match(/^\s*/)[0];
  return [
    html("div", { "data-line": number }, parts),
    [...new Set(remarks)].map((label) => html("div", { class: "remark" }, indent, "↑ ", label.replaceAll("`", ""))),
  ];
}

// One listing for each file that the marks point into.
function listings(marks, around = LINES_AROUND) {
  return [...new Set(marks.map(({ place }) => place.file))].map((file) => {
    const own = marks.filter(({ place }) => place.file === file);
    const lines = linesOf(file);
    const wanted = new Set();
    for (const { place } of own) {
      const last = Math.min(lines.length, place.line + around);
      for (let number = Math.max(1, place.line - around); number <= last; number++) wanted.add(number);
    }
    const rows = [...wanted].sort((a, b) => a - b).map((number, index) => [
      index > 0 && !wanted.has(number - 1) && html("div", { class: "dim" }, "⋯"),
      sourceLine(lines[number - 1], number, own),
    ]);
    const { line, column } = own[0].place;
    const style = `--digits: ${String(lines.length).length}ch`;
    return [html("h2", {}, `${file}:${line}:${column}`), html("div", { class: "source", style, "data-first": line }, rows)];
  });
}

function scrollToMarks(within) {
  for (const listing of within.querySelectorAll(".source")) {
    const row = listing.querySelector(`[data-line="${listing.dataset.first}"]`);
    if (row) listing.scrollTop = row.offsetTop - listing.clientHeight / 3;
  }
}
