// A trace as rows of cells, drawn as a waveform on the screen and as tables on paper.

const ROW = 22;
const CHARACTER = 7.3;
const ROWS_SHOWN = 80;
/** A step is at most so wide, in characters, which any integer fits. */
const WIDEST_CELL = 20;
/** A long stretch repeats its value at this distance, so that one is always in view. */
const LABEL_DISTANCE = 240;
const PAPER_CHARACTERS = 96;
/** What tells a cell's tone apart without its colour. @type {Record<string, string>} */
const CELL_SIGNS = { violated: " ✗", released: " ∅", differs: " *" };

/** @param {Trace} trace @param {number} index */
const isBroken = (trace, index) => ["violated", "released"].includes(trace.steps.at(-1)?.monitors[index].outcome ?? "");
/** @param {Signal} signal @param {string} value */
const valueText = (signal, value) => signal.labels?.[Number(value)] ?? value;
/** @param {Cell} cell */
const cellText = ({ text, tone }) => text + (CELL_SIGNS[tone ?? ""] ?? "");

/** The monitors that the last step breaks or, if there are none, those of the top level. @param {Trace} trace */
function leadingMonitors(trace) {
  const all = trace.monitors.map((monitor, index) => ({ monitor, index }));
  const broken = all.filter(({ index }) => isBroken(trace, index));
  return broken.length ? broken : all.filter(({ monitor }) => !monitor.instance);
}

/** The top level comes first and the instance that fails next, each with its modes. @param {Trace} trace @param {Obligation} obligation @returns {Row[]} */
function traceRows(trace, { about, scene }) {
  /** @type {Row[]} */
  const signals = trace.signals.map((signal, index) => ({
    name: dotted(signal.instance, signal.name),
    instance: signal.instance,
    role: signal.role,
    isBit: signal.type === "bool",
    isCurve: signal.type === "float" || signal.type === "double",
    cells: trace.steps.map(({ values: { [index]: value } }) => (value ? { text: valueText(signal, value) } : null)),
  }));
  const modes = trace.monitors.map((monitor, index) => ({
    name: dotted(monitor.instance, monitor.contract),
    instance: monitor.instance,
    role: "mode",
    cells: trace.steps.map(({ monitors: { [index]: now } }) =>
      ({ text: now.active.map((mode) => monitor.modes[mode]).join(", ") || "none", tone: now.outcome })),
  }));
  const rows = [...signals, ...modes];
  const ranks = new Map([...new Set(["", scene.failing, ...rows.map((row) => row.instance)])].map((instance, rank) => [instance, rank]));
  rows.sort((a, b) => Number(ranks.get(a.instance)) - Number(ranks.get(b.instance)));
  const time = { name: "time", instance: "", role: "", cells: trace.steps.map((step) => ({ text: timeOf(trace, step) })) };
  return [...(trace.period_ns ? [time] : []), ...(about.kind === "noninterference" ? paired(rows) : rows)];
}

/** The two runs of an information-flow property, signal by signal, with their differences marked. @param {Row[]} rows @returns {Row[]} */
function paired(rows) {
  const byName = new Map(rows.map((row) => [row.name, row]));
  return rows.filter((row) => row.name.startsWith("run1.")).flatMap((first) => {
    const second = byName.get(`run2${first.name.slice(4)}`);
    const differs = first.cells.map((cell, step) => cell?.text !== second?.cells[step]?.text);
    if (!second || !differs.includes(true)) return [{ ...first, name: first.name.slice(5) }];
    return [first, second].map((row) => ({ ...row, cells: row.cells.map((cell, step) => (cell && differs[step] ? { ...cell, tone: "differs" } : cell)) }));
  });
}

/** @param {Row} row */
const widestCell = (row) => row.cells.reduce((most, cell) => Math.max(most, cell ? cellText(cell).length : 0), 1);

/** The runs that show a `cover`, whose last step is no failure. */
const witnesses = new Set(data.findings.map(({ witness }) => witness?.trace));

/** When a step ends, if the model has a period. @param {Trace} trace @param {Step} step */
function timeOf({ period_ns }, { step }) {
  if (!period_ns) return "";
  const time = period_ns * step;
  return time < 1e6 ? `${time / 1e3}us` : time < 1e9 ? `${time / 1e6}ms` : `${time / 1e9}s`;
}

/** Whether a step fails or repeats, and its heading. @param {Trace} trace @param {Step} step */
function stepHeading(trace, step) {
  const { steps, loop_start } = trace;
  if (witnesses.has(trace) && step === steps.at(-1)) return { tone: "reached", text: `${step.step}✓` };
  if (loop_start && step.step >= loop_start) return { tone: "repeats", text: `${step.step}↻` };
  return !loop_start && step === steps.at(-1) ? { tone: "failing", text: `${step.step}✗` } : { text: String(step.step) };
}

/** @param {(Cell | null)[]} cells */
function runsOf(cells) {
  /** @type {(Cell & { start: number, end: number })[]} */
  const runs = [];
  cells.forEach((cell, step) => {
    const last = runs.at(-1);
    if (cell && last?.end === step && last.text === cell.text && last.tone === cell.tone) last.end++;
    else if (cell) runs.push({ ...cell, start: step, end: step + 1 });
  });
  return runs;
}

/** The finite values of a float, scaled to its row. @param {Row} row @param {number} high @param {number} low @param {number} width */
function curve(row, high, low, width) {
  const values = row.cells.map((cell) => (cell ? Number(cell.text) : NaN));
  const finite = values.filter(Number.isFinite);
  // Halves, since the difference of two doubles can overflow.
  const [least, most] = [Math.min(...finite) / 2, Math.max(...finite) / 2];
  const height = (/** @type {number} */ value) => low - (most > least ? (value / 2 - least) / (most - least) : 0.5) * (low - high);
  return values.map((value, step) => {
    if (!Number.isFinite(value)) return null;
    const [left, y] = [step * width, height(value)];
    const edge = (/** @type {number} */ neighbour) => (Number.isFinite(neighbour) ? (y + height(neighbour)) / 2 : y);
    const d = `M${left} ${edge(values[step - 1])}L${left + width / 2} ${y}L${left + width} ${edge(values[step + 1])}`;
    return vector("path", { class: `level curve ${row.cells[step]?.tone ?? ""}`, d }, vector("title", {}, row.cells[step]?.text ?? ""));
  });
}

/** @param {Row} row @param {number} top @param {number} width */
function wave(row, top, width) {
  const [high, middle, low] = [top + 3, top + ROW / 2, top + ROW - 3];
  // An infinity or a NaN has no place on a curve, so it is spelled out.
  const runs = runsOf(row.cells).filter((run) => !row.isCurve || !Number.isFinite(Number(run.text)));
  return [row.isCurve && curve(row, high, low, width), runs.map((run) => {
    const [left, right, text] = [run.start * width, run.end * width, cellText(run)];
    if (row.isBit) {
      const level = (/** @type {Cell} */ cell) => (cell.text === "true" ? high : low);
      return [
        level(run) === high && vector("rect", { class: "high", x: left, y: high, width: right - left, height: low - high }),
        vector("path", { class: "level", d: `M${left} ${level(row.cells[run.start - 1] ?? run)}V${level(run)}H${right}` }),
      ];
    }
    const outline = `M${left} ${middle}L${left + 4} ${high}H${right - 4}L${right} ${middle}L${right - 4} ${low}H${left + 4}Z`;
    const labels = Math.max(1, Math.floor((right - left) / Math.max(LABEL_DISTANCE, CHARACTER * text.length + 40)));
    const label = clipped(text, Math.floor((right - left - 6) / CHARACTER));
    return [
      vector("path", { class: `bus ${run.tone ?? ""}`, d: outline }, vector("title", {}, text)),
      Array.from({ length: labels }, (_, index) => vector("text", { x: left + ((index + 0.5) * (right - left)) / labels, y: middle }, label)),
    ];
  })];
}

/** What stands behind the waves: failing and repeating steps, and gaps. @param {Trace} trace @param {number} width @param {number} height */
const backdrop = (trace, width, height) => trace.steps.map((step, index) => {
  const { tone } = stepHeading(trace, step);
  return [
    tone && vector("rect", { class: tone, x: index * width, y: 0, width, height }),
    index > 0 && trace.steps[index - 1].step !== step.step - 1 &&
      vector("path", { class: "gap", d: `M${index * width} 0V${height}` }, vector("title", {}, "steps are left out here")),
  ];
});

/** `choose` is called with the index of a step that is clicked. @param {Trace} trace @param {Row[]} all @param {(index: number) => void} choose */
function waveform(trace, all, choose) {
  const [box, remark] = [pane("waveform", "Waveform"), html("div", {})];
  let [current, moveCursor] = [0, () => {}];

  /** @param {Row[]} matching */
  function draw(matching) {
    const rows = matching.slice(0, ROWS_SHOWN);
    refill(remark, rows.length < matching.length && dim(`The first ${rows.length} of ${matching.length} signals`), !rows.length && all.length > 0 && noMatch());
    const digits = Math.min(WIDEST_CELL, Math.max(2, ...rows.map(widestCell)));
    const spelled = Math.max(String(trace.steps.at(-1)?.step).length + 1, ...rows.map((row) => (row.isCurve ? "-inf".length : widestCell(row))));
    const width = Math.max(trace.steps.length > 12 ? 0 : 72, Math.round(CHARACTER * Math.min(WIDEST_CELL, spelled) + 14));
    const values = rows.map(() => html("span", { class: "value" }));
    const names = html("div", { class: "signals", style: `--digits: ${digits}ch` },
      rows.map((row, index) => [html("span", { class: "signal", title: row.name }, html("bdi", {}, row.name)), dim(row.role), values[index]]));
    const cursors = [ROW, rows.length * ROW].map((height) => vector("rect", { class: "cursor", width: width - 1, height }));
    const numbers = trace.steps.map((step, index) => vector("text", { class: "number", x: (index + 0.5) * width, y: ROW / 2 }, stepHeading(trace, step).text));
    const [ruler, waves] = [numbers, rows.map((row, index) => wave(row, index * ROW, width))].map((content, part) => {
      const height = part ? rows.length * ROW : ROW;
      const picture = vector("svg", { class: part ? "waves" : "ruler", width: trace.steps.length * width, height }, backdrop(trace, width, height), cursors[part], content);
      picture.onclick = (event) => choose(Math.floor((event.clientX - picture.getBoundingClientRect().left) / width));
      return picture;
    });
    refill(box, html("div", { class: "corner dim" }, "step"), ruler, names, waves);
    moveCursor = () => {
      const left = current * width;
      for (const cursor of cursors) cursor.setAttribute("x", String(left + 0.5));
      rows.forEach((row, index) => (values[index].textContent = values[index].title = row.cells[current]?.text ?? "–"));
      box.scrollLeft = Math.min(left, Math.max(box.scrollLeft, left + width + names.offsetWidth - box.clientWidth));
    };
    moveCursor();
  }

  draw(all);
  return {
    element: html("section", { class: "card" }, box, remark),
    filter: all.length > 8 && filterBox("Filter signals", (matches) => draw(all.filter((row) => matches(row.name)))),
    /** @param {number} index */
    show(index) {
      current = index;
      moveCursor();
    },
  };
}

/** All recorded steps, in as many tables as it takes to fit all the rows on paper. @param {Trace} trace @param {Row[]} rows */
function traceTables(trace, rows) {
  /** @type {Row[][]} */
  const bands = [];
  let room = 0;
  for (const row of rows) {
    const width = Math.max(widestCell(row), Math.min(row.name.length, WIDEST_CELL)) + 2;
    if (width > room) {
      bands.push([]);
      room = PAPER_CHARACTERS;
    }
    room -= width;
    bands.at(-1)?.push(row);
  }
  return bands.map((band) => table(["step", ...band.map((row) => row.name)], trace.steps.flatMap((step, index) => {
    const gap = step.step - (trace.steps[index - 1]?.step ?? 0) - 1;
    const cells = [stepHeading(trace, step).text, ...band.map(({ cells: { [index]: cell } }) => (cell ? cellText(cell) : "–"))];
    return gap > 0 ? [[`${gap} more`], cells] : [cells];
  })));
}
