// The evidence of the whole run: every verdict, what was verified, and on which assumptions. It is also what is printed.

const MESSAGES_QUOTED = 100;
/** By the kind of an assumption about the C. @type {Record<string, string>} */
const ASSUMED = {
  stub: "is a stub, which writes only through its pointers",
  contract: "keeps its contract",
  range: "stays within its known range",
  constant: "never changes",
  weak: "is weak, but no other file replaces it",
  "uncalled-writer": "writes the reactor's state, but nothing else calls it",
};

function verdictTable() {
  if (!data.findings.length) return html("p", {}, data.errors.length ? "The run ended in an error, so nothing was verified." : "There is no obligation, so nothing was verified.");
  return table(["Obligation", "Verdict", "Claim"], data.findings.map((obligation) => [
    pageLink(obligation.name),
    [verdictBadges(obligation), obligation.certified !== undefined && html("p", { class: "dim" }, obligation.certified ? "certified" : "not certified")],
    [claim(obligation), obligation.reason && html("p", { class: "dim" }, prose(obligation.reason.text))],
  ]));
}

/** Each assumption once, with the obligations that make it. */
function assumptionTable() {
  const trusted = (/** @type {string} */ name) => `\`${name}\` keeps its contract`;
  /** @type {Map<string, string[]>} */
  const made = new Map(data.assumed.map((name) => [trusted(name), []]));
  for (const { name, externs, assumptions = [] } of data.findings) {
    const texts = [...externs.map(trusted), ...assumptions.map((it) => `\`${it.name}\` ${ASSUMED[it.kind]}`)];
    for (const text of new Set(texts)) if (!made.get(text)?.push(name)) made.set(text, [name]);
  }
  return made.size > 0 && card("Assumptions", table(["It is assumed that", "By"], [...made].map(([text, names]) => [prose(text), nameList(names)])));
}

const identification = () => card("What was verified",
  facts([
    ["Verifier", `cagen ${data.cagen_version}`],
    ["Options", data.options && html("code", {}, data.options)],
    ["Targets", nameList(data.targets)],
    ["Left out", data.targets_left_out.map(({ text }) => html("p", {}, prose(text)))],
    ["Not selected", nameList([...data.skipped, ...data.excluded])],
    ["Not fully searched for warnings", nameList(data.skimmed)],
    ["Not covered", nameList(data.uncovered)],
  ]),
  data.sources.length > 0 && table(["File", "SHA-256"], data.sources.map(({ file, sha256 }) => [file, sha256].map((text) => html("code", {}, text)))));

/** @param {string} tone @param {Message[]} messages */
const messageCards = (tone, messages) => messages.map(({ text, marks, help }, index) => html("section", { class: `card ${tone}` },
  html("p", {}, badge(tone), " ", prose(text)),
  help && html("p", { class: "dim" }, prose(help)),
  index < MESSAGES_QUOTED ? excerpts(marks) : marks.map(({ place }) => html("h2", {}, `${place.file}:${place.line}`))));

const overview = () => [
  html("h1", {}, "Overview"),
  messageCards("error", [...data.errors, ...data.faults]),
  requirementsCard(data.findings),
  card("Verdicts", verdictTable()),
  assumptionTable(),
  messageCards("warning", data.warnings),
  messageCards("unknown", data.unsettled),
  identification(),
];

/** An obligation that is not proved, with nothing left to scroll or to step through. @param {Obligation} obligation */
function failureOnPaper(obligation) {
  const { verdict, about, reason, counterexample, scene } = obligation;
  const trace = counterexample?.trace;
  const last = trace?.steps.at(-1);
  const pictures = last ? diagramCards(obligation)[0] : [];
  if (last) pictures.forEach((picture) => picture.show(last));
  return html("article", {},
    summary(obligation),
    progressCard(obligation),
    grounds(obligation),
    html("section", { class: `card ${verdict}` }, excerpts(reason?.marks.length ? reason.marks : [{ place: about.place }], trace ? bodyOf(scene) : [])),
    pictures.map((picture) => picture.element),
    trace && html("section", { class: "card trace" }, traceTables(trace, traceRows(trace, obligation))));
}

const paper = () => [overview(), everything.filter(({ verdict, is_repeat }) => verdict !== "proved" && !is_repeat).map(failureOnPaper)];
