// The frame with the tree of obligations, and the page that the address chooses: `#overview`, `#NAME` or `#NAME/STEP`.

const TREE_DEPTH = 8;
const [header, nav, main, printed] = ["header", "nav", "main", "#paper"].map((it) => /** @type {HTMLElement} */ (document.querySelector(it)));
/** @type {(distance: number) => void} */
let stepBy = () => {};
let addressTimer = 0;

/** An obligation that several others rely on is unfolded only once, and a deep chain starts again at the left. */
function tree() {
  const unfolded = new Set();
  /** @param {string} name @param {number} depth @returns {HTMLElement} */
  function item(name, depth) {
    const open = unfolded.has(name) || depth === TREE_DEPTH ? undefined : byName.get(name);
    const [parts, below] = [open?.parts ?? [], open?.about.relies_on ?? []];
    if (depth < TREE_DEPTH) unfolded.add(name);
    const children = [...parts.map((part) => html("li", {}, link(part.name, part.name.slice(name.length)))), ...below.map((it) => item(it, depth + 1))];
    return html("li", {}, link(name), children.length > 0 && html("ul", {}, children));
  }
  const names = data.findings.map(({ name }) => name);
  const roots = [...names.filter((name) => !users.has(name)), ...names.toReversed()];
  return html("ul", {}, roots.map((name) => !unfolded.has(name) && item(name, 0)));
}

function drawFrame() {
  const toOverview = (/** @type {string} */ tone, /** @type {string | false} */ text) => text && html("a", { href: "#overview" }, badge(tone, text));
  const errors = data.errors.length + data.faults.length;
  const unselected = data.skipped.length + data.excluded.length;
  const skip = html("a", { href: "#", class: "skip" }, "Skip to the content");
  skip.onclick = () => (main.focus(), false);
  header.append(skip, html("div", { class: "row" },
    html("strong", {}, "cagen"),
    html("span", { class: "name" }, data.files.length > 3 ? counted(data.files.length, "model") : data.files.join(", ")),
    data.options && html("code", { class: "dim", title: data.options }, clipped(data.options, 80)),
    Object.keys(SIGNS).map((verdict) => {
      const count = data.findings.filter((it) => it.verdict === verdict).length;
      return count > 0 && badge(verdict, `${count} ${verdict}`);
    }),
    toOverview("assumed", data.assumed.length > 0 && `${data.assumed.length} assumed`),
    toOverview("assumed", unselected > 0 && `${unselected} not selected`),
    toOverview("warning", data.warnings.length > 0 && counted(data.warnings.length, "warning")),
    toOverview("unknown", data.unsettled.length > 0 && `${counted(data.unsettled.length, "question")} left open`),
    toOverview("error", errors > 0 && counted(errors, "error")),
    data.interrupted && badge("unknown", "interrupted")));
  const whole = tree();
  const list = html("div", {}, whole);
  const filter = byName.size > 20 && filterBox("Filter by name or verdict", (matches, isEmpty) => {
    const matching = everything.filter((it) => matches(`${it.name} ${it.verdict} ${standing(it).caveat}`));
    refill(list, isEmpty ? whole : matching.length ? html("ul", {}, matching.map((it) => html("li", {}, link(it.name)))) : noMatch());
  });
  refill(nav, filter, html("a", { href: "#overview" }, "Overview"), list);
}

/** The controls and the waveform, which move the `cards` along. @param {Obligation} obligation @param {Run} run @param {Card[]} cards */
function player(obligation, { trace, files = [] }, cards) {
  const { steps, loop_start } = trace;
  const last = steps.length - 1;
  const slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Step" });
  const position = html("output", {});
  const [back, forward] = [["◀", "Previous step"], ["▶", "Next step"]].map(([sign, title]) => html("button", { title, "aria-label": title }, sign));
  const waves = waveform(trace, traceRows(trace, obligation), choose);
  /** @param {number} index */
  function show(index) {
    slider.valueAsNumber = index;
    position.textContent = slider.ariaValueText = `step ${steps[index].step} of ${steps[last].step}`;
    // A button that is disabled outright would drop the keyboard's focus.
    [back.ariaDisabled, forward.ariaDisabled] = [index === 0, index === last && !loop_start].map(String);
    waves.show(index);
    for (const card of cards) card.show(steps[index]);
  }
  /** @param {number} wanted */
  function choose(wanted) {
    const again = loop_start ? steps.findIndex(({ step }) => step >= loop_start) : last;
    const index = wanted > last ? again : Math.max(0, wanted);
    show(index);
    // Browsers limit how often the address may change.
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, "", `${address(obligation.name)}/${steps[index].step}`), 300);
  }
  stepBy = (distance) => choose(slider.valueAsNumber + distance);
  [slider.oninput, back.onclick, forward.onclick] = [0, -1, 1].map((distance) => () => stepBy(distance));
  const downloads = files.map((file) => html("a", { href: `./${encodeURIComponent(file)}`, title: file }, file.split(".").at(-1)?.toUpperCase()));
  const omitted = steps[last].step - steps.length;
  const bar = html("div", { class: "stepper row" }, back, forward, slider, position,
    omitted > 0 && dim(`(${counted(omitted, "step")} in the middle left out)`),
    html("span", { class: "row files" }, waves.filter, downloads));
  return { element: html("div", { class: "player" }, bar, waves.element), show };
}

/** @param {string} text */
const notice = (text) => html("p", { class: "cause unknown", role: "alert" }, prose(text));

/** @param {Obligation} obligation @param {string | number} [step] */
function drawObligation(obligation, step) {
  const run = obligation.counterexample ?? obligation.witness;
  const [automata, diagrams] = diagramCards(obligation);
  const cards = [...automata.slice(0, 1), ...sourceCards(obligation), ...automata.slice(1), ...diagrams];
  const steps = run?.trace.steps ?? [];
  const controls = run && steps.length > 0 && player(obligation, run, cards);
  const index = steps.findIndex((it) => it.step === Number(step));
  refill(main,
    Boolean(step) && index < 0 && notice(`This page has no step \`${step}\` of this obligation.`),
    summary(obligation),
    controls ? controls.element : [grounds(obligation), progressCard(obligation), requirementsCard([obligation])],
    html("div", { class: "cards" }, cards.map((it) => it.element)),
    controls && [requirementsCard([obligation]), card("Details", grounds(obligation))]);
  if (controls) controls.show(index < 0 ? steps.length - 1 : index);
  else for (const box of main.querySelectorAll(".listing .source")) reveal(box, box.querySelector(".marked"), box.clientHeight / 3);
}

/** The worst verdict or, if all is proved, the top of the tree. Errors are in the overview. */
function mostImportant() {
  if (data.errors.length + data.faults.length > 0) return undefined;
  const worst = Object.keys(SIGNS).map((verdict) => data.findings.find((it) => it.verdict === verdict)).find(Boolean);
  return worst?.verdict === "proved" ? data.findings.find((it) => !users.has(it.name)) : worst;
}

function route() {
  // A name has only letters, digits, underscores and dots, so nothing needs decoding.
  const [name, step] = location.hash.slice(1).split("/");
  const chosen = name ? byName.get(name) : mostImportant();
  stepBy = () => {};
  clearTimeout(addressTimer);
  if (chosen) drawObligation(chosen, step);
  else refill(main, name && name !== "overview" && notice(`This report has no obligation \`${name}\`.`), overview());
  main.scrollTop = 0;
  main.focus({ preventScroll: true });
  for (const entry of nav.querySelectorAll("a")) entry.ariaCurrent = entry.hash === address(chosen?.name ?? "overview") ? "page" : null;
  reveal(nav, nav.querySelector("[aria-current]"));
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const distance = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  // In a box for text, on the slider and in a picture, the arrows have their own use.
  if (!distance || event.altKey || event.metaKey || document.activeElement?.matches("input, .picture")) return;
  event.preventDefault();
  stepBy(distance);
});
const preparePaper = () => printed.hasChildNodes() || refill(printed, paper());
addEventListener("beforeprint", preparePaper);
matchMedia("print").addEventListener("change", preparePaper);
drawFrame();
route();
if (matchMedia("print").matches) preparePaper();
