// A trace as a waveform. A row has a name, a role, and a cell for each recorded step; a cell is null where the step
// failed before it had a value.

const BROKEN = ["violated", "released"];
const ROW = 24;
const ROWS_SHOWN = 80;
// A long stretch repeats its value, so that one is always in view.
const LABEL_DISTANCE = 360;

function waveformRows(trace, isPaired) {
  const rows = trace.signals.map((signal, index) => ({
    name: dotted(signal.instance, signal.name),
    instance: signal.instance,
    role: signal.role,
    isBit: signal.type === "bool",
    cells: trace.steps.map(({ values }) => values[index] && { text: signal.labels?.[values[index]] ?? values[index] }),
  }));
  const modes = trace.monitors.map((monitor, index) => ({
    name: dotted(monitor.instance, monitor.contract),
    instance: monitor.instance,
    role: "mode",
    cells: trace.steps.map(({ monitors }) => {
      const { active, outcome } = monitors[index];
      return { text: active.map((mode) => monitor.modes[mode]).join(", ") || "none", tone: outcome };
    }),
  }));
  // The top level comes first and the instances whose contracts fail next, each with its modes.
  const failing = new Set(modes.filter(({ cells }) => BROKEN.includes(cells.at(-1).tone)).map((row) => row.instance));
  const instances = new Set(["", ...failing, ...rows.map((row) => row.instance)]);
  const ranks = new Map([...instances].map((instance, rank) => [instance, rank]));
  const all = [...rows, ...modes].sort((a, b) => (ranks.get(a.instance) ?? ranks.size) - (ranks.get(b.instance) ?? ranks.size));
  return isPaired ? paired(all) : all;
}

// The two runs of an information-flow property, signal by signal, with their differences marked.
function paired(rows) {
  const byName = new Map(rows.map((row) => [row.name, row]));
  return rows.filter((row) => row.name.startsWith("run1.")).flatMap((first) => {
    const second = byName.get(`run2${first.name.slice(4)}`);
    const differs = (_, step) => first.cells[step]?.text !== second?.cells[step]?.text;
    if (!second || !first.cells.some(differs)) return [{ ...first, name: first.name.slice(5) }];
    const cells = (row) => row.cells.map((cell, step) => (cell && differs(cell, step) ? { ...cell, tone: "released" } : cell));
    return [first, second].map((row) => ({ ...row, cells: cells(row) }));
  });
}

function runsOf(cells) {
  const runs = [];
  cells.forEach((cell, step) => {
    const last = runs.at(-1);
    if (cell && last?.end === step && last.text === cell.text && last.tone === cell.tone) last.end++;
    else if (cell) runs.push({ ...cell, start: step, end: step + 1 });
  });
  return runs;
}

function wave(row, top, width) {
  const [high, middle, low] = [top + 3, top + ROW / 2, top + ROW - 3];
  return runsOf(row.cells).map(({ text, tone, start, end }) => {
    const [left, right] = [start * width, end * width];
    if (row.isBit) {
      const level = (value) => (value === "true" ? high : low);
      const before = level(row.cells[start - 1]?.text ?? text);
      return [
        text === "true" && vector("rect", { class: "high", x: left, y: high, width: right - left, height: low - high }),
        vector("path", { class: "level", d: `M${left} ${before}V${level(text)}H${right}` }),
      ];
    }
    const outline = `M${left} ${middle}L${left + 4} ${high}H${right - 4}L${right} ${middle}L${right - 4} ${low}H${left + 4}Z`;
    const labels = Math.max(1, Math.round((right - left) / LABEL_DISTANCE));
    const centres = Array.from({ length: labels }, (_, index) => left + ((index + 0.5) * (right - left)) / labels);
    const fits = 7.3 * text.length + 6 <= right - left;
    return [
      vector("path", { class: `bus ${tone ?? ""}`, d: outline }, vector("title", {}, text)),
      fits && centres.map((x) => vector("text", { x, y: middle }, text)),
    ];
  });
}

function timeline({ steps, loop_start }, width, height) {
  return steps.map(({ step }, index) => {
    const x = index * width;
    const tone = loop_start ? step >= loop_start && "repeats" : index === steps.length - 1 && "failing";
    return [
      tone && vector("rect", { class: tone, x, y: 0, width, height }),
      index > 0 && steps[index - 1].step !== step - 1 &&
        vector("path", { class: "gap", d: `M${x} 0V${height}` }, vector("title", {}, "steps are left out here")),
      vector("text", { class: "number", x: x + width / 2, y: ROW / 2 }, String(step)),
    ];
  });
}

// `choose` is called with the index of a step that is clicked; `show` moves the cursor.
function waveform(trace, isPaired, choose) {
  const all = waveformRows(trace, isPaired);
  const pane = html("div", { class: "waveform" });
  const filter = all.length > 20 && html("input", { type: "search", placeholder: "Filter signals", "aria-label": "Filter signals" });
  const remark = html("span", { class: "dim" });
  let [current, moveCursor] = [0, null];

  function draw() {
    const matching = all.filter((row) => !filter || row.name.includes(filter.value));
    const rows = matching.slice(0, ROWS_SHOWN);
    remark.textContent = rows.length < matching.length ? `The first ${rows.length} of ${matching.length} signals` : "";
    const longest = (row) => row.cells.reduce((most, cell) => Math.max(most, cell?.text.length ?? 0), 0);
    const digits = Math.max(String(trace.steps.at(-1).step).length, ...rows.map(longest));
    const width = Math.round(trace.steps.length > 12 ? 7.3 * Math.min(digits, 11) + 12 : Math.max(72, 7.3 * Math.min(digits, 24) + 16));
    const height = (rows.length + 1) * ROW;
    const values = rows.map(() => html("span", { class: "value" }));
    const names = html("div", { class: "signals", style: `--digits: ${Math.min(digits, 24)}ch` },
      html("span", { class: "dim", style: "grid-column: 1 / -1" }, "step"),
      rows.map((row, index) => [html("span", {}, row.name), html("span", { class: "dim" }, row.role), values[index]]));
    const cursor = vector("rect", { class: "cursor", y: 0.5, width: width - 1, height: height - 1, rx: 3 });
    const picture = vector("svg", { width: trace.steps.length * width, height },
      timeline(trace, width, height), cursor, rows.map((row, index) => wave(row, (index + 1) * ROW, width)));
    picture.onclick = (event) => choose(Math.floor((event.clientX - picture.getBoundingClientRect().left) / width));
    pane.replaceChildren(names, picture);
    moveCursor = () => {
      const left = current * width;
      cursor.setAttribute("x", left + 0.5);
      rows.forEach((row, index) => (values[index].textContent = row.cells[current]?.text ?? "–"));
      pane.scrollLeft = Math.min(left, Math.max(pane.scrollLeft, left + width + names.offsetWidth - pane.clientWidth));
    };
    moveCursor();
  }

  if (filter) filter.oninput = draw;
  draw();
  return {
    element: html("section", { class: "card" }, filter && html("p", { class: "row" }, filter, remark), pane),
    show(index) {
      current = index;
      moveCursor();
    },
  };
}
