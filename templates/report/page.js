// The tree of obligations, and the page that the address chooses: `#overview`, `#NAME` or `#NAME/STEP`.

const VERDICTS = { violated: "✗", unknown: "?", bounded: "?", vacuous: "∅", proved: "✓" };
const TREE_DEPTH = 8;
const LINKS_SHOWN = 12;
const WARNINGS_QUOTED = 100;
const byName = new Map(data.obligations.map((obligation) => [obligation.name, obligation]));
const users = new Map();
for (const { name, about } of data.obligations) {
  for (const below of about.relies_on) (users.get(below) ?? users.set(below, []).get(below)).push(name);
}
const [header, nav, main] = ["header", "nav", "main"].map((tag) => document.querySelector(tag));
const address = (name) => `#${encodeURIComponent(name)}`;
let stepBy = () => {};
let addressTimer;

function link(name) {
  const obligation = byName.get(name);
  if (!obligation) return html("span", { class: "name dim" }, `${name} (not checked)`);
  const tone = obligation.unproved_below.length ? "unknown" : obligation.verdict;
  const title = obligation.verdict + (obligation.unproved_below.length ? ", but relies on what is not proved" : "");
  const sign = html("span", { class: `sign ${tone}`, title, role: "img", "aria-label": title }, VERDICTS[obligation.verdict], " ");
  const breakable = name.split(/(?=_)/).map((part) => [part, html("wbr", {})]);
  return html("a", { href: address(name), class: "name" }, sign, html("span", {}, breakable));
}

// An obligation that several others rely on is unfolded only once, and a deep chain starts again at the left.
function tree() {
  const unfolded = new Set();
  const item = (name, depth) => {
    const below = unfolded.has(name) || depth === TREE_DEPTH ? [] : byName.get(name)?.about.relies_on ?? [];
    if (depth < TREE_DEPTH) unfolded.add(name);
    return html("li", {}, link(name), below.length > 0 && html("ul", {}, below.map((it) => item(it, depth + 1))));
  };
  const names = [...byName.keys()];
  const roots = [...names.filter((name) => !users.has(name)), ...names.reverse()];
  return html("ul", {}, roots.map((name) => !unfolded.has(name) && item(name, 0)));
}

function drawFrame() {
  const counts = Object.keys(VERDICTS).map((verdict) => [verdict, data.obligations.filter((it) => it.verdict === verdict).length]);
  const toOverview = (tone, count) => count > 0 && html("a", { href: "#overview" }, badge(tone, counted(count, tone)));
  header.append(html("div", { class: "row" },
    html("strong", {}, "cagen"),
    html("span", { class: "name" }, data.files.length > 3 ? counted(data.files.length, "model") : data.files.join(", ")),
    counts.map(([verdict, count]) => count > 0 && badge(verdict, `${count} ${verdict}`)),
    toOverview("warning", data.warnings.length),
    toOverview("error", data.errors.length),
    data.interrupted && badge("unknown", "interrupted")));
  const whole = tree();
  const list = html("div", {}, whole);
  const filter = byName.size > 20 && html("input", { type: "search", placeholder: "Name or verdict", "aria-label": "Filter obligations" });
  if (filter) filter.oninput = () => {
    const matching = data.obligations.filter((it) => `${it.name} ${it.verdict}`.toLowerCase().includes(filter.value.toLowerCase()));
    list.replaceChildren(filter.value ? html("ul", {}, matching.map((it) => html("li", {}, link(it.name)))) : whole);
  };
  fill(nav, {}, [filter, html("a", { href: "#overview" }, "Overview"), list]);
}

function claim({ kind, subject, contract, configuration }) {
  const claims = {
    implementation: `The body of \`${subject}\` keeps \`${contract}\` and has no run-time error`,
    refinement: `\`${subject}\` assumes no more and guarantees no less than \`${contract}\``,
    composition: `The instances of \`${subject}\` get inputs that they accept, and their contracts imply \`${contract}\``,
    monolithic: `\`${subject}\`, with all bodies inlined, keeps \`${contract}\``,
    function: `The C function \`${subject}\` keeps its contract`,
    temporal: `\`${subject}\` has this temporal property`,
    noninterference: `The secret inputs of \`${subject}\` never influence the observed outputs`,
    realisability: `The contracts of the extern reactor \`${subject}\` can always be kept`,
    "no-errors": `\`${subject}\` has no run-time error, whatever its inputs`,
  };
  return prose(`Claim: ${claims[kind]}${configuration ? ` (for ${configuration})` : ""}.`);
}

const fact = (label, ...content) => html("p", { class: "row" }, html("span", { class: "dim" }, label), content);
const links = (label, names = []) => names.length > 0 &&
  fact(label, names.slice(0, LINKS_SHOWN).map(link), names.length > LINKS_SHOWN && `and ${names.length - LINKS_SHOWN} more`);

function summary(obligation) {
  const { name, verdict, certified, when, targets, assumes, about, reason, notes, checkers, counterexample } = obligation;
  const remarks = [
    reason?.help,
    counterexample?.blame?.text,
    counterexample?.shortest === false && "this trace is not known to be the shortest",
    ...notes,
  ].filter(Boolean);
  const answers = checkers.filter((answer) => verdict === "proved" || checkers.length > 1);
  return html("div", {},
    html("div", { class: "row" }, html("h1", {}, name), badge(verdict, when ? `${verdict} ${when}` : verdict)),
    html("p", { class: "dim" }, claim(about)),
    (reason || remarks.length > 0) && html("div", { class: `cause ${verdict}` },
      reason && html("strong", {}, prose(reason.text)), remarks.map((remark) => html("p", {}, prose(remark)))),
    obligation.unproved_below.length > 0 &&
      html("div", { class: "cause unknown" }, links("The proof relies on what is not proved:", obligation.unproved_below)),
    answers.map(([checker, answer, detail]) => fact(checker, badge(answer), detail)),
    certified !== null && fact("Kernel", certified ? "certified" : "not certified"),
    targets.length > 0 && fact("On", html("span", { class: "name" }, targets.join(", "))),
    assumes.map((line) => fact("Assumes", prose(line))),
    links("Relies on", about.relies_on),
    links("Used by", users.get(name)));
}

function stepper({ name, about, counterexample: { trace, files = [] } }, cards) {
  const { steps, loop_start } = trace;
  const last = steps.length - 1;
  const slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Step" });
  const position = html("output", {});
  const [back, forward] = [["◀", "Previous step"], ["▶", "Next step"]].map(([sign, title]) => html("button", { title, "aria-label": title }, sign));
  const waves = waveform(trace, about.kind === "noninterference", choose);
  function show(index) {
    slider.value = index;
    position.textContent = `step ${steps[index].step} of ${steps[last].step}`;
    [back.disabled, forward.disabled] = [index === 0, index === last && !loop_start];
    waves.show(index);
    for (const card of cards) card.show(steps[index]);
  }
  function choose(wanted) {
    const again = loop_start ? steps.findIndex(({ step }) => step >= loop_start) : last;
    const index = wanted > last ? again : Math.max(0, wanted);
    show(index);
    // Browsers limit how often the address may change.
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, "", `${address(name)}/${steps[index].step}`), 300);
  }
  stepBy = (distance) => choose(Number(slider.value) + distance);
  slider.oninput = () => stepBy(0);
  [back.onclick, forward.onclick] = [() => stepBy(-1), () => stepBy(1)];
  const downloads = files.map((file) => html("a", { href: `./${encodeURIComponent(file)}`, title: file }, file.split(".").at(-1).toUpperCase()));
  const omitted = steps[last].step - steps.length;
  const bar = html("div", { class: "stepper row" }, back, forward, slider, position,
    omitted > 0 && html("span", { class: "dim" }, `(${counted(omitted, "step")} in the middle left out)`),
    html("span", { class: "row", style: "margin-left: auto" }, downloads));
  function start(number) {
    const index = steps.findIndex(({ step }) => step === number);
    show(index < 0 ? last : index);
  }
  return { bar, waveform: waves.element, start };
}

function drawObligation(obligation, step) {
  const cards = diagramCards(obligation);
  const player = obligation.counterexample?.trace.steps.length > 0 && stepper(obligation, cards);
  const marks = obligation.reason?.marks.length ? obligation.reason.marks : [{ place: obligation.about.place }];
  const source = listings(marks).map((parts) => html("section", { class: `card listing ${obligation.verdict}` }, parts));
  fill(main, {}, [
    summary(obligation),
    player?.bar,
    html("div", { class: "cards" }, player?.waveform, source, cards.map((it) => it.element)),
  ]);
  if (player) player.start(step);
}

function drawOverview() {
  const message = (tone) => ({ text, marks, help }, index) => html("section", { class: `card ${tone}` },
    html("p", {}, badge(tone), " ", prose(text)),
    help && html("p", { class: "dim" }, prose(help)),
    index < WARNINGS_QUOTED ? listings(marks, 2) : marks.map(({ place }) => html("h2", {}, `${place.file}:${place.line}`)));
  const names = (label, list) => list.length > 0 && fact(label, html("span", { class: "name" }, list.join(", ")));
  const result = ({ name, verdict, when, reason }) => html("p", { class: "row" },
    link(name), badge(verdict, when ? `${verdict} ${when}` : verdict), reason && html("span", { class: "dim" }, prose(reason.text)));
  fill(main, {}, [
    html("h1", {}, "Overview"),
    html("section", { class: "card" },
      data.obligations.length ? data.obligations.map(result) : html("p", {}, "There is no obligation, so nothing was verified."),
      data.not_selected > 0 && fact("Not selected:", counted(data.not_selected, "obligation")),
      names("Targets:", data.targets),
      data.targets_left_out.map((line) => html("p", { class: "dim" }, prose(line))),
      names("Assumed to keep their contracts (extern):", data.assumed),
      names("No obligation covers:", data.uncovered)),
    data.errors.map(message("error")),
    data.warnings.map(message("warning")),
    html("p", { class: "dim" }, `cagen ${data.version}`),
  ]);
}

function route() {
  const [name, step] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const worst = Object.keys(VERDICTS).map((verdict) => data.obligations.find((it) => it.verdict === verdict)).find(Boolean);
  const chosen = name ? byName.get(name) : worst?.verdict === "proved" ? data.obligations.find((it) => !users.has(it.name)) : worst;
  stepBy = () => {};
  clearTimeout(addressTimer);
  main.replaceChildren();
  if (chosen) drawObligation(chosen, Number(step));
  else drawOverview();
  main.scrollTop = 0;
  scrollToMarks(main);
  for (const entry of nav.querySelectorAll("a")) {
    if (entry.hash === address(chosen?.name ?? "overview")) entry.setAttribute("aria-current", "page");
    else entry.removeAttribute("aria-current");
  }
}

addEventListener("hashchange", route);
addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  const distance = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (distance && !altKey && !metaKey && target.tagName !== "INPUT") stepBy(distance);
});
drawFrame();
route();
