// Automata and wiring, lit for the chosen step.

const AUTOMATA_SHOWN = 12;
/** So many characters fit beside a port. A longer value is spelled out below the picture. */
const READING_ROOM = 9;
const OUTCOMES = { kept: "kept", violated: "guarantee violated", released: "assumption not met", unfinished: "step cut short" };

/** As `diagram_key` in ../src/html/scene.rs makes it. @param {number} model @param {Monitor} monitor */
const contractKey = (model, monitor) => `${model}:contract:${monitor.contract}`;

/** @param {string} key */
function diagram(key, instance = "") {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(key));
  const picture = /** @type {SVGSVGElement} */ (template.content.firstElementChild?.cloneNode(true));
  // A picture shrinks to fit its card only while its text can still be read.
  picture.style.setProperty("--least", `${0.7 * Number(picture.getAttribute("width"))}px`);
  const title = picture.getAttribute("aria-label") + (instance && ` of ${instance}`);
  const [box, status] = [pane("picture", title, picture), html("span", {})];
  const groups = (/** @type {string} */ kind) => [...picture.querySelectorAll("g")].filter((group) => group.classList.contains(kind));
  return { element: html("section", { class: "card drawing" }, html("h2", { class: "row" }, title, status), box), box, status, groups };
}

/** @param {number} model @param {Monitor} monitor @param {number} index @returns {Card} */
function automatonCard(model, monitor, index) {
  const { element, box, status, groups } = diagram(contractKey(model, monitor), monitor.instance);
  const [modes, transitions] = ["mode", "transition"].map(groups);
  /** @param {Step} step */
  function show(step) {
    const { active, next, enabled, taken, outcome } = step.monitors[index];
    const among = (/** @type {number[]} */ numbers, /** @type {SVGGElement} */ group) => numbers.includes(Number(group.dataset.key));
    refill(status, badge(outcome, OUTCOMES[outcome]));
    for (const mode of modes) {
      mode.classList.toggle("active", among(active, mode));
      mode.classList.toggle("next", among(next, mode));
    }
    for (const transition of transitions) {
      transition.classList.toggle("kept", among(taken, transition));
      for (const tone of ["violated", "unfinished"]) transition.classList.toggle(tone, outcome === tone && among(enabled, transition));
    }
    reveal(box, modes.find((mode) => among(active, mode)));
  }
  return { element, show };
}

/** For each port by its dotted path, the indices of its signals: one, or the cells of an array or struct. @param {Trace} trace */
function portSignals(trace) {
  /** @type {Map<string, number[]>} */
  const ports = new Map();
  trace.signals.forEach(({ instance, name }, index) => {
    const port = dotted(instance, name.split(/[[.]/)[0]);
    if (!ports.get(port)?.push(index)) ports.set(port, [index]);
  });
  return ports;
}

/** The wiring inside the `instance`. @param {string} key @param {string} instance @param {Trace} trace @param {string} failing @returns {Card} */
function wiringCard(key, instance, trace, failing) {
  const { element, box, status, groups } = diagram(key, instance);
  const [ports, wires, blocks] = [portSignals(trace), groups("wire"), groups("block")];
  // A wire's key names its two ends. A delayed wire carries what arrives at its end, not what leaves its source.
  const carried = new Set(wires.map((wire) => (wire.querySelector(".dashed") ? `sink ${wire.dataset.key?.split(" ")[1]}` : `source ${wire.dataset.key?.split(" ")[0]}`)));
  const isAlone = wires.length === 0 && blocks.length === 1;
  const readings = ["source", "sink"].flatMap((side) => groups(side).flatMap((port) => {
    const name = dotted(instance, port.dataset.key ?? "");
    const indices = ports.get(name);
    if (!indices || !(isAlone || carried.has(`${side} ${port.dataset.key}`))) return [];
    const [x, y] = ["x", "y"].map((axis) => Number(port.firstElementChild?.getAttribute(axis)));
    const place = side === "source" ? { x: x + 12, y: isAlone ? y : y - 7 } : { x: x - (isAlone ? 12 : 18), y: isAlone ? y : y + 8, "text-anchor": "end" };
    return [{ name, indices, label: port.appendChild(vector("text", { class: "reading", .../** @type {Attributes} */ (place) })) }];
  }));
  box.classList.toggle("alone", isAlone);
  const legend = element.appendChild(html("div", { class: "legend name" }));
  /** @param {Step} step */
  function show(step) {
    refill(legend, readings.map(({ name, indices, label }) => {
      const cells = indices.map((index) => valueText(trace.signals[index], step.values[index] ?? "–"));
      const text = /[[.]/.test(trace.signals[indices[0]].name) ? `[${cells.join(", ")}]` : cells[0];
      label.textContent = clipped(text, READING_ROOM);
      return text.length > READING_ROOM && html("p", {}, `${name} = ${text}`);
    }));
    const isLast = step === trace.steps.at(-1);
    const guilty = blocks.find(({ dataset: { key } }) => isLast && key && `${failing}.`.startsWith(`${dotted(instance, key)}.`));
    for (const block of blocks) block.classList.toggle("violated", block === guilty);
    refill(status, guilty && badge("violated", `fails in ${failing}`));
    reveal(box, guilty);
  }
  return { element, show };
}

/** The automata that explain the failure best, and then the wiring and the other automata. @param {Obligation} obligation @returns {Card[][]} */
function diagramCards({ scene, counterexample, witness, about }) {
  const trace = (counterexample ?? witness)?.trace;
  if (!trace?.steps.length) return [[], [...scene.wirings.map(([, key]) => key), ...scene.automata].map((key) => ({ ...diagram(key), show() {} }))];
  const leading = leadingMonitors(trace);
  const leads = new Set(leading.map(({ index }) => index));
  const others = trace.monitors.map((monitor, index) => ({ monitor, index })).filter(({ index }) => !leads.has(index));
  const [first, rest] = [leading, others].map((some) => some.slice(0, AUTOMATA_SHOWN).map(({ monitor, index }) => automatonCard(about.model, monitor, index)));
  return [first, [...scene.wirings.map(([instance, key]) => wiringCard(key, instance, trace, scene.failing)), ...rest]];
}
