// Diagrams. Each card has an `element`, and a `show` that lights it for one recorded step.

const AUTOMATA_SHOWN = 12;
const OUTCOMES = { kept: "kept", violated: "guarantee violated", released: "assumption not met", unfinished: "step cut short" };

function diagramCard(key, title, ...beside) {
  const picture = document.getElementById(key).content.firstElementChild.cloneNode(true);
  // A picture shrinks to fit its card only while its text can still be read.
  picture.style.minWidth = `${0.7 * picture.getAttribute("width")}px`;
  const pane = html("div", { class: "picture" }, picture);
  const heading = html("h2", { class: "row" }, title ?? picture.getAttribute("aria-label"), beside);
  const groups = (kind) => [...picture.querySelectorAll(`g.${kind}`)];
  return { element: html("section", { class: "card" }, heading, pane), pane, groups, show() {} };
}

function reveal(pane, group) {
  if (!group) return;
  const [inner, outer] = [group.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - 40;
  if (inner.left < outer.left || inner.right > outer.right) pane.scrollLeft += inner.left - outer.left - 40;
}

function automatonCard(key, monitor, index) {
  const status = html("span", {});
  const title = `contract ${monitor.contract}${monitor.instance ? ` of ${monitor.instance}` : ""}`;
  const card = diagramCard(key, title, status);
  const [modes, transitions] = ["mode", "transition"].map(card.groups);
  card.show = (step) => {
    const { active, next, enabled, taken, outcome } = step.monitors[index];
    const among = (numbers, group) => numbers.includes(Number(group.dataset.key));
    status.replaceChildren(badge(outcome, OUTCOMES[outcome]));
    for (const mode of modes) {
      mode.classList.toggle("active", among(active, mode));
      mode.classList.toggle("next", among(next, mode));
    }
    for (const transition of transitions) {
      transition.classList.toggle("kept", among(taken, transition));
      for (const tone of ["violated", "unfinished"]) transition.classList.toggle(tone, outcome === tone && among(enabled, transition));
    }
    reveal(card.pane, modes.find((mode) => among(active, mode)));
  };
  return card;
}

function wiringCard(key, trace) {
  const card = diagramCard(key);
  const columns = new Map(trace.signals.map((signal, index) => [dotted(signal.instance, signal.name), index]));
  const isAlone = card.groups("wire").length === 0;
  // Values stand beside the ports, for which the tables of a very large network have no room.
  const ports = isAlone && card.groups("block").length > 1 ? [] : [...card.groups("source"), ...(isAlone ? card.groups("sink") : [])];
  const readings = ports.filter((port) => columns.has(port.dataset.key)).map((port) => {
    const [x, y] = ["x", "y"].map((name) => Number(port.firstElementChild.getAttribute(name)));
    const isSource = port.classList.contains("source");
    const place = { x: x + (isSource ? 12 : -12), y: y - (isAlone ? 0 : 7), "text-anchor": isSource ? "start" : "end" };
    return [port.appendChild(vector("text", { class: "reading", ...place })), columns.get(port.dataset.key)];
  });
  if (isAlone && readings.length) card.pane.style.paddingInline = "90px";
  card.show = (step) => {
    for (const [reading, column] of readings) {
      reading.textContent = trace.signals[column].labels?.[step.values[column]] ?? step.values[column] ?? "";
    }
    const outcomes = new Map();
    trace.monitors.forEach(({ instance }, index) => {
      if (step.monitors[index].outcome !== "kept") outcomes.set(instance.split(".")[0], step.monitors[index].outcome);
    });
    for (const block of card.groups("block")) block.setAttribute("class", `block ${outcomes.get(block.dataset.key) ?? ""}`);
    reveal(card.pane, card.pane.querySelector(".block.released, .block.violated"));
  };
  return card;
}

// The contracts that the last step breaks come first, then the wiring, then the other contracts.
function diagramCards({ diagrams, counterexample, about }) {
  const trace = counterexample?.trace;
  if (!trace?.steps.length) return diagrams.map((key) => diagramCard(key));
  const isBroken = (index) => BROKEN.includes(trace.steps.at(-1).monitors[index].outcome);
  const numbers = [...trace.monitors.keys()];
  const automata = (indices) => indices.slice(0, AUTOMATA_SHOWN).map((index) =>
    automatonCard(`${about.model}:contract:${trace.monitors[index].contract}`, trace.monitors[index], index));
  const wiring = diagrams.filter((key) => key.includes(":reactor:")).map((key) => wiringCard(key, trace));
  return [...automata(numbers.filter(isBroken)), ...wiring, ...automata(numbers.filter((index) => !isBroken(index)))];
}
