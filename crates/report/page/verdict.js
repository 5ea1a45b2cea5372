// What is said of one obligation in words: its standing, its claim, why it fails and what it rests on.

/** The worst comes first. @type {Record<Verdict, string>} */
const SIGNS = { violated: "✗", unknown: "?", bounded: "≤", vacuous: "∅", proved: "✓" };
const LINKS_SHOWN = 12;
const CHECKS_SHOWN = 100;
const everything = data.findings.flatMap((obligation) => [obligation, ...obligation.parts]);
const byName = new Map(everything.map((obligation) => [obligation.name, obligation]));
/** For each obligation, those that rely on it. @type {Map<string, string[]>} */
const users = new Map();
for (const { name, about } of data.findings) {
  for (const below of about.relies_on) if (!users.get(below)?.push(name)) users.set(below, [name]);
}

/** @param {string} name */
const address = (name) => `#${encodeURIComponent(name)}`;
/** @param {string[] | undefined} names */
const nameList = (names) => (names?.length ? html("span", { class: "name" }, names.join(", ")) : null);

/** A proof gets a plain tick only if nothing has to be said with it. @param {Obligation} obligation */
function standing({ verdict, about, unproved_below, externs, assumes }) {
  if (verdict !== "proved") return { tone: verdict, sign: SIGNS[verdict], caveat: "" };
  if (about.kind === "realisability") return { tone: "assumed", sign: "◇", caveat: "assumed" };
  if (unproved_below?.length) return { tone: "unknown", sign: "!", caveat: "relies on unproved" };
  const caveat = externs.length ? `${clipped(externs.join(", "), 40)} assumed` : assumes.length ? "with assumptions" : "";
  return { tone: verdict, sign: SIGNS.proved, caveat };
}

/** @param {Obligation} obligation */
function verdictBadges(obligation) {
  const [{ verdict, when }, { tone, caveat }] = [obligation, standing(obligation)];
  const said = obligation.about.kind === "realisability" && caveat ? "its code is assumed" : caveat;
  return [badge(verdict, when ? `${verdict} ${when}` : verdict), said && [" ", badge(tone === "unknown" ? tone : "assumed", said)]];
}

/** A name that breaks at its underscores. @param {string} name */
const breakable = (name) => name.split(/(?=[_.])/).map((part) => [part, html("wbr", {})]);

/** @param {string} name */
function link(name, text = name) {
  const obligation = byName.get(name);
  if (!obligation) return html("span", { class: "name dim" }, `${name} (not checked)`);
  const { tone, sign, caveat } = standing(obligation);
  return html("a", { href: address(name), class: "name" },
    html("span", { class: `sign ${tone}`, title: obligation.verdict, role: "img", "aria-label": obligation.verdict }, sign, " "),
    html("span", {}, breakable(text), caveat && html("small", {}, ` (${caveat})`)));
}

/** @param {string[]} names */
const links = (names = []) => names.length > 0 &&
  html("span", { class: "row" }, names.slice(0, LINKS_SHOWN).map((name) => link(name)), names.length > LINKS_SHOWN && `and ${names.length - LINKS_SHOWN} more`);

/** @param {Obligation} obligation */
function claim({ name, about: { kind, subject, contract, configuration }, requirements = [] }) {
  const [whole, part] = name.split(".");
  const requirement = part ? byName.get(whole)?.requirements?.find((it) => it.name === part) : !contract && requirements[0];
  const text = requirement && requirement.text ? ` “${requirement.text}”` : "";
  if (part && requirement) return [prose(`\`${subject}\` meets the requirement \`${part}\` of \`${contract}\`.`), text];
  /** @type {Record<string, string>} */
  const claims = {
    implementation: `The body of \`${subject}\` keeps \`${contract}\` and has no run-time error`,
    refinement: `\`${subject}\` assumes no more and guarantees no less than \`${contract}\``,
    composition: `The instances of \`${subject}\` get inputs that they accept, and their contracts imply \`${contract}\``,
    monolithic: `\`${subject}\`, with all bodies inlined, keeps \`${contract}\``,
    function: `The C function \`${subject}\` keeps its contract`,
    temporal: `\`${subject}\` has this temporal property`,
    noninterference: `The secret inputs of \`${subject}\` never influence the observed outputs`,
    realisability: `The contracts of the extern reactor \`${subject}\` can be kept; that its code keeps them is assumed`,
    cover: `Some run of \`${subject}\` gets to this point`,
    "no-errors": `\`${subject}\` has no run-time error, whatever its inputs`,
  };
  return [prose(`${claims[kind]}${configuration ? ` (for ${configuration})` : ""}.`), text];
}

/** @param {Obligation} obligation */
function summary(obligation) {
  const { name, verdict, reason, notes = [], counterexample, unproved_below } = obligation;
  const unsure = counterexample?.shortest === false && "this trace is not known to be the shortest";
  const remarks = [reason?.help, counterexample?.blame?.text, unsure, ...notes].map((remark) => remark && html("span", {}, prose(remark)));
  return html("div", { class: "summary" },
    html("div", { class: "row" }, html("h1", {}, name), verdictBadges(obligation)),
    html("p", { class: "dim" }, "Claim: ", claim(obligation), data.options && [" Checked with ", html("code", {}, data.options), "."]),
    (reason || remarks.some(Boolean)) && html("div", { class: `cause row ${verdict}` }, reason && html("strong", {}, prose(reason.text)), remarks),
    unproved_below && html("div", { class: "cause row unknown" }, "The proof relies on what is not proved:", links(unproved_below)));
}

/** A link to the obligation's own page. @param {string} name */
const pageLink = (name, text = name) => html("a", { href: address(name), class: "name" }, breakable(text));

/** @param {Obligation[]} obligations */
function requirementsCard(obligations) {
  const rows = obligations.flatMap((obligation) => (obligation.requirements ?? []).map(({ name, text }) => {
    const own = byName.get(`${obligation.name}.${name}`) ?? obligation;
    return [pageLink(own.name, name), verdictBadges(own), text, pageLink(obligation.name)];
  }));
  return rows.length > 0 && card("Requirements", table(["Requirement", "Verdict", "Text", "Obligation"], rows));
}

/** How far the built-in checker came. @param {Obligation} obligation */
function progressCard({ progress }) {
  if (!progress) return false;
  const { safe_steps, proved, open } = progress;
  const values = (/** @type {NamedValue[]} */ all = []) => all.length > 0 && html("code", {}, all.map(({ name, value }) => `${name} = ${value}`).join(", "));
  const row = (/** @type {Check} */ check, /** @type {boolean} */ isProved) => [
    isProved ? badge("proved", "ruled out") : badge("unknown", "open"), prose(check.failure), `${check.place.file}:${check.place.line}`,
    values(check.example?.state), values(check.example?.inputs)];
  const rows = [...open.map((check) => row(check, false)), ...proved.map((check) => row(check, true))];
  const advice = open.map((check) => check.example?.cause.help).find(Boolean);
  return card("How far the checker came",
    html("p", {}, safe_steps > 0 && `Nothing fails up to step ${safe_steps}. `, "What is ruled out cannot happen before something that is open."),
    table(["Standing", "Failure", "Place", "In one step from", "With the inputs"], rows.slice(0, CHECKS_SHOWN)),
    rows.length > CHECKS_SHOWN && dim(`The first ${CHECKS_SHOWN} of ${rows.length} checks`),
    advice && html("p", {}, "Advice: ", prose(advice), "."));
}

/** What a verdict rests on. @param {Obligation} obligation */
function grounds({ name, parts, about, checkers, certified, targets, elsewhere = [], assumes, externs }) {
  const trusted = externs.map((reactor) => `that the extern reactor \`${reactor}\` keeps its contracts`);
  return facts([
    ["Decided by", checkers.map(({ checker, verdict, detail }) => html("p", {}, checker, " ", badge(verdict), " ", detail))],
    ["Kernel", certified !== undefined && (certified ? "certified" : "not certified")],
    ["Targets", nameList(targets)],
    ["Other targets", elsewhere.map(({ target, verdict }) => html("p", {}, html("code", {}, target), " ", badge(verdict)))],
    ["Assumes", [...trusted, ...assumes].map((line) => html("p", {}, prose(line)))],
    ["Part of", name.includes(".") && link(name.split(".")[0])],
    ["Parts", links(parts.map((part) => part.name))],
    ["Relies on", links(about.relies_on)],
    ["Used by", links(users.get(name))],
  ]);
}
