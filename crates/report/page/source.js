// The model's source, with marks that follow the chosen step.

/** So many lines are shown around a mark that lies in no contract or body. */
const LINES_AROUND = 40;
/** A passage grows to take in a mark that is at most so many lines away. */
const LINES_NEAR = 12;
const CONTRACTS_FOLLOWED = 3;
const COLOURED = /(\/\/.*)|^\s*(?:extern reactor|reactor|contract|refines|input|output|state|ghost|invariant|initial|history|ltl|noninterference|enum|function|defines|variants|include)\b|==>|::|->|~>/g;
/** @type {Map<string, string[]>} */
const splitTexts = new Map();

/** @param {string} file */
function linesOf(file) {
  const lines = splitTexts.get(file) ?? data.texts[file]?.replace(/\n$/, "").split("\n") ?? [];
  splitTexts.set(file, lines);
  return lines;
}

/** @param {string} text @returns {Child} */
function coloured(text) {
  /** @type {Child[]} */
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(COLOURED)) {
    parts.push(text.slice(end, match.index), html("span", { class: match[1] ? "dim" : "word" }, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}

/** Columns count characters, not the halves of surrogate pairs. @param {string} text @param {number} number @param {LineMark[]} marks */
function sourceLine(text, number, marks) {
  const own = marks.filter(({ place }) => place.line <= number && number <= place.end_line);
  const characters = Array.from(text);
  const stretches = own.filter(({ tone }) => !tone).map(({ place }) => [
    place.line === number ? place.column - 1 : text.search(/\S|$/),
    place.end_line === number ? place.end_column - 1 : characters.length,
  ]);
  /** @type {Child[]} */
  const parts = [];
  let done = 0;
  for (const [start, end] of stretches.sort((a, b) => a[0] - b[0])) {
    if (end <= done) continue;
    const from = Math.max(start, done);
    parts.push(coloured(characters.slice(done, from).join("")), html("mark", {}, characters.slice(from, end).join("")));
    done = end;
  }
  const remarks = new Set(own.map(({ place, label }) => (place.end_line === number && label?.replaceAll("`", "")) || ""));
  const indent = text.slice(0, text.search(/\S|$/));
  return html("div", { class: own.map(({ tone }) => tone ?? "marked").join(" ") },
    html("div", { "data-line": number }, parts, coloured(characters.slice(done).join(""))),
    [...remarks].map((remark) => remark && html("div", { class: "remark" }, indent, "↑ ", remark)));
}

/** The `known` passages, with further ones for the marks that they lack. @param {Passage[]} known @param {Mark[]} marks */
function passagesFor(known, marks, around = LINES_AROUND) {
  const passages = known.map((passage) => ({ ...passage }));
  for (const { place: { file, line } } of marks) {
    const within = (/** @type {number} */ slack) => passages.find((it) => it.file === file && it.first - slack <= line && line <= it.last + slack);
    const near = within(0) ?? within(Math.min(LINES_NEAR, 2 * around));
    if (near) [near.first, near.last] = [Math.min(near.first, line), Math.max(near.last, line)];
    else passages.push({ file, first: Math.max(1, line - around), last: line + around });
  }
  return passages;
}

/** @param {Passage} passage @param {LineMark[]} marks */
const marksIn = ({ file, first, last }, marks) => marks.filter(({ place }) => place.file === file && first <= place.line && place.line <= last);

/** A passage, and a way to change its marks. @param {Passage} passage @param {Mark[]} marks */
function listing(passage, marks) {
  const { title, file, first, last } = passage;
  const [lead] = marksIn(passage, marks);
  // A model that could not be read has no text here, but its errors have excerpts.
  const [start, texts] = file in data.texts
    ? [first, linesOf(file).slice(first - 1, last)]
    : [lead?.place.line ?? first, lead?.place.excerpt?.replace(/\n$/, "").split("\n") ?? []];
  const rows = texts.map((text, index) => sourceLine(text, start + index, []));
  const place = lead ? `${file}:${lead.place.line}:${lead.place.column}` : `${file}:${first}`;
  const box = fill(pane("source", place, rows), { style: `--digits: ${String(last).length}ch` }, []);
  /** @type {LineMark[]} */
  let shown = [];
  /** @param {LineMark[]} all */
  function mark(all) {
    const own = marksIn(passage, all);
    for (const { place } of [...shown, ...own]) {
      for (let index = place.line - start; index <= place.end_line - start && index < rows.length; index++) {
        rows[index]?.replaceWith((rows[index] = sourceLine(texts[index], start + index, own)));
      }
    }
    shown = own;
    if (box.isConnected) reveal(box, own.length ? rows[own[0].place.line - start] : null, box.clientHeight / 3);
  }
  mark(marks);
  return { heading: html("h2", {}, title ? `${title} · ${place}` : place), box, mark };
}

/** A few lines around each mark. @param {Mark[]} marks @param {Passage[]} known */
const excerpts = (marks, known = []) => passagesFor(known, marks, 2).map((it) => listing(it, marks)).map((it) => [it.heading, it.box]);

/** @param {Scene} scene @returns {Passage[]} */
const bodyOf = ({ body }) => (body ? [{ title: `body of ${body.reactor}`, file: body.place.file, first: body.place.line, last: body.place.end_line }] : []);

/**
 * The contracts with the transitions that a step takes, the places of the failure in the last step, and the body.
 * @param {Obligation} obligation @returns {Card[]}
 */
function sourceCards({ verdict, about, reason, counterexample, witness, scene }) {
  const marks = reason?.marks.length ? reason.marks : [{ place: about.place }];
  const trace = (counterexample ?? witness)?.trace;
  const followed = (trace ? leadingMonitors(trace) : []).slice(0, CONTRACTS_FOLLOWED)
    .map(({ monitor, index }) => ({ monitor, index, ...data.contracts[contractKey(about.model, monitor)] }));
  const contracts = new Map(followed.map(({ monitor, place, transitions }) =>
    [monitor.contract, { title: `contract ${monitor.contract}`, file: place.file, first: place.line, last: (transitions.at(-1) ?? place).end_line + 1 }]));
  const passages = passagesFor([...contracts.values(), ...(trace ? bodyOf(scene) : [])], marks);
  passages.sort((a, b) => Number(marksIn(b, marks).length > 0) - Number(marksIn(a, marks).length > 0));
  return passages.map((passage) => {
    const { heading, box, mark } = listing(passage, marks);
    /** @param {Step} step */
    function show(step) {
      const taken = followed.flatMap(({ monitor, index, transitions }) => step.monitors[index].taken.map((number) =>
        ({ place: transitions[number], tone: "kept", label: `taken${monitor.instance && ` by ${monitor.instance}`} in step ${step.step}` })));
      const isLast = step === trace?.steps.at(-1);
      box.classList.toggle("earlier", !isLast);
      mark(isLast ? [...marks, ...taken] : [...taken, ...marks.map(({ place }) => ({ place }))]);
    }
    return { element: html("section", { class: `card listing ${verdict}` }, heading, box), show };
  });
}
