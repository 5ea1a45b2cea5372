//! Compares cagen's verdicts on random models with exhaustive execution of their C, compiled by gcc with UBSan.
//!
//! | variable | meaning | default |
//! | --- | --- | --- |
//! | `CAGEN_MODELS` | how many models the built-in checker gets; the external ones get a fifteenth | 400 |
//! | `CAGEN_SEED` | the seed of the first model; the others count up from it | 0 |
//! | `CAGEN_SHRINK` | how many attempts are made to shrink a disagreement | 400 |
//! | `CAGEN_SHOW` | if set, each model is printed | |
//!
//! A disagreement is shrunk and printed with its seed. The oracle shares no code with cagen.

mod code;
#[path = "../common/mod.rs"]
mod common;
mod contract;
mod dice;
mod features;
mod floats;
mod formula;
mod function;
mod native;
mod network;
mod oracle;
mod variable;
mod vocabulary;

use common::Sandbox;
use dice::Dice;
use features::Missing;
use function::Function;
use native::{Body, Library};
use network::{Kind, Network};
use oracle::{Seen, Truth};
use std::collections::BTreeMap;

/// So many models have every feature between them.
const DEFAULT_MODELS: u64 = 400;
const BATCH: usize = 50;
const EXTERNAL_SHARE: u64 = 15;
const SHRINKING_ATTEMPTS: usize = 400;
/// CBMC 6.6 aborts on some annotated loops, and cannot bound a loop of its own library for others.
const INSTRUMENTATION_FAILS: [&str; 2] =
    ["goto-instrument was killed by signal", "bound for a loop: __CPROVER_contracts_"];
const OUT_OF_TIME: &str = "cagen runs out of time";
const GOAL: &str = "PO_R0_cover_goal";
const REPORTED: usize = 3;

enum Subject {
    Network(Network),
    Function(Function),
}

impl Subject {
    fn generate(prefix: &str, dice: &mut Dice) -> Subject {
        use Kind::*;
        match dice.pick(&[
            Implementation,
            Implementation,
            Implementation,
            Implementation,
            Refinement,
            Composition,
            Composition,
            Function,
            OneLiner,
            OneLiner,
        ]) {
            Function => Subject::Function(function::Function::generate(prefix, dice)),
            OneLiner => Subject::Network(Network::one_liner(prefix, dice)),
            kind => Subject::Network(Network::generate(kind, prefix, dice)),
        }
    }

    fn kind(&self) -> Kind {
        if let Subject::Network(network) = self { network.kind } else { Kind::Function }
    }

    fn bodies(&self) -> Vec<&Body> {
        match self {
            Subject::Network(network) => network.bodies().collect(),
            Subject::Function(function) => vec![&function.trial],
        }
    }
}

struct Trial {
    model: String,
    truth: Truth,
    has_mode_set: bool,
    /// What came of it, or how cagen is wrong.
    result: Result<&'static str, String>,
}

fn trial(subject: &Subject, library: &Library, dice: &mut Dice, checker: &str) -> Trial {
    let (mut seen, mut invariant, mut goal) = (Seen::default(), None, None);
    let (obligation, (model, truth)) = match subject {
        Subject::Function(function) => (function.obligation(), function.model_and_truth(library, dice)),
        Subject::Network(network) => {
            let top = oracle::top_contract(network, library, dice);
            let truth = oracle::truth(network, &top, library, &mut seen);
            invariant = oracle::truth_of_invariant(network, &top, library);
            let mut text = network.text(&top);
            // A `cover` runs the real code in place of its annotations.
            if network.kind == Kind::Implementation && checker == "builtin" && !text.contains("__CPROVER") {
                let (output, value) = (&network.outputs[0], network.outputs[0].domain[0]);
                let cover =
                    format!("    contract Top\n    cover goal : {} = {}\n", output.text(), output.ty.literal(value));
                text = text.replace("    contract Top\n", &cover);
                goal = Some(oracle::truth_of_goal(network, &top, library, value));
            }
            (network.obligation().to_owned(), (text, truth))
        }
    };
    if std::env::var_os("CAGEN_SHOW").is_some() {
        println!("{model}");
    }
    // Where the oracle has no verdict, only a short false alarm can be caught, and that comes quickly.
    let timeout = if matches!(truth, Truth::HoldsFor(_)) { "0.05" } else { "3" };
    let limits = ["--depth", "4", "--timeout", timeout];
    // The oracle runs on this machine. `tests/targets` covers the other data models.
    let options = [&["--only", &obligation, "--checker", checker, "--target", "x86_64-linux"][..], &limits].concat();
    let goal = goal.filter(|goal| !matches!(goal, Truth::HoldsFor(_)));
    let run = Sandbox::with_model(&model).verify(&[&options[..], goal.map_or(&[], |_| &["--only", GOAL])].concat());
    let result = match run.status {
        Some(0 | 1 | 3) => {
            let mut found = run.obligation(&obligation);
            found["counterexample"]["trace"].take();
            let is_early = |steps| !matches!(truth, Truth::Violated(least) if least < steps);
            // CBMC takes a loop to change more than cagen does, such as what only dead code writes.
            let is_cbmcs_alone = checker == "cbmc"
                && ["does not replay", "may be too weak"].iter().any(|it| found["reason"].to_string().contains(it));
            let is_weak =
                model.contains(code::INVARIANT) && (found["steps"].as_u64().is_some_and(is_early) || is_cbmcs_alone);
            judge(truth, &found, checker)
                .or(is_weak.then_some("a weak invariant raises a false alarm"))
                .ok_or_else(|| format!("{} {} {}", found["verdict"], found["steps"], found["reason"]["text"]))
                .and_then(|outcome| {
                    let invariant = invariant.filter(|_| !model.contains(code::INVARIANT));
                    let wrong =
                        invariant.and_then(|(truth, seen)| wrong_requirement(truth, &seen, &found["requirements"][0]));
                    let wrong = wrong.or_else(|| wrong_goal(goal?, &run.obligation(GOAL)));
                    wrong.or_else(|| false_warning(&model, &seen, &run.json()["warnings"])).map_or(Ok(outcome), Err)
                })
        }
        _ => Err(run.to_string()),
    };
    Trial { model, truth, has_mode_set: seen.mode_set, result }
}

fn wrong_requirement(truth: Truth, seen: &Seen, found: &serde_json::Value) -> Option<String> {
    let is_right = match (found["verdict"].as_str()?, truth) {
        ("proved", Truth::Holds | Truth::HoldsFor(_)) => !seen.error,
        ("violated", Truth::Violated(least)) => found["steps"].as_u64()? >= least,
        ("violated", Truth::HoldsFor(safe)) => found["steps"].as_u64()? > safe,
        ("unknown", Truth::Holds | Truth::Violated(_)) if found["reason"].to_string().contains("only up to") => {
            truth == Truth::Holds && seen.error
        }
        ("vacuous", Truth::Vacuous) | ("unknown" | "bounded", _) => true,
        _ => false,
    };
    (!is_right)
        .then(|| format!("the invariant is {} {}, but the oracle says {truth:?}", found["verdict"], found["steps"]))
}

fn wrong_goal(truth: Truth, found: &serde_json::Value) -> Option<String> {
    let is_right = match (found["verdict"].as_str()?, truth) {
        ("proved", Truth::Violated(least)) => found["steps"].as_u64()? >= least,
        ("violated", Truth::Holds | Truth::Vacuous) => true,
        (verdict, _) => verdict == "unknown" && found["reason"].to_string().contains("time"),
    };
    (!is_right).then(|| format!("the goal is {}, but of its opposite the oracle says {truth:?}", found["verdict"]))
}

/// The top contract comes first in the model, with a line for each transition.
fn false_warning(model: &str, seen: &Seen, warnings: &serde_json::Value) -> Option<String> {
    let lines: Vec<u64> = model.lines().zip(1..).filter(|(line, _)| line.contains(" ==> ")).map(|it| it.1).collect();
    let is_taken =
        |warning: &&serde_json::Value| seen.taken.iter().any(|&it| warning["marks"][0]["place"]["line"] == lines[it]);
    let mut idle = warnings.as_array()?.iter().filter(|warning| warning["text"].to_string().contains("never takes"));
    idle.find(is_taken).map(|warning| format!("falsely {}", warning["text"]))
}

fn judge(truth: Truth, found: &serde_json::Value, checker: &str) -> Option<&'static str> {
    let (steps, depth) = (found["steps"].as_u64(), found["depth"].as_u64());
    let is_shortest = found["counterexample"]["shortest"] != false && checker == "builtin";
    match (found["verdict"].as_str()?, truth) {
        ("proved", Truth::Holds) => Some("both prove it"),
        ("vacuous", Truth::Vacuous) => Some("both find it vacuous"),
        ("violated", Truth::Violated(least)) if steps? == least => {
            Some(if least == 1 { "both refute it in step 1" } else { "both refute it in a later step" })
        }
        ("violated", Truth::Violated(least)) if steps? > least && !is_shortest => {
            Some("both refute it, cagen with a longer trace")
        }
        ("violated", Truth::HoldsFor(safe)) if steps? > safe => Some("too many states for the oracle"),
        ("proved" | "bounded" | "unknown", Truth::HoldsFor(_)) => Some("too many states for the oracle"),
        ("bounded", Truth::Holds) => Some("both find no violation up to the depth"),
        ("bounded", Truth::Violated(least)) if depth? < least => Some("both find no violation up to the depth"),
        ("unknown", _) if found["reason"].to_string().contains("time") => Some(OUT_OF_TIME),
        ("unknown", _) if checker == "nusmv" && found["reason"].to_string().contains("over 64 bits") => {
            Some("the words are too wide for NuSMV")
        }
        ("unknown", _)
            if checker == "cbmc" && found["reason"].to_string().contains("cannot use the invariant of a loop") =>
        {
            Some("CBMC rejects the shape of a loop with an invariant")
        }
        ("unknown", _)
            if checker == "cbmc" && INSTRUMENTATION_FAILS.iter().any(|it| found["reason"].to_string().contains(it)) =>
        {
            Some("CBMC's instrumentation fails")
        }
        _ => None,
    }
}

fn replay(tape: &[u32], checker: &str) -> Trial {
    let mut dice = Dice::replaying(tape.to_vec());
    let subject = Subject::generate("", &mut dice);
    trial(&subject, &Library::compile(subject.bodies().into_iter()), &mut dice, checker)
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("the setting is a number"))
}

fn compare(checker: &str, share: u64) {
    let first = setting("CAGEN_SEED", 0);
    let seeds: Vec<u64> = (first..first + setting("CAGEN_MODELS", DEFAULT_MODELS).div_ceil(share)).collect();
    let (mut tally, mut disagreements, mut missing) = (BTreeMap::<_, usize>::new(), 0, Missing::all());
    for batch in seeds.chunks(BATCH) {
        let generate = |&seed| {
            let mut dice = Dice::seeded(seed);
            (seed, Subject::generate(&format!("m{seed}"), &mut dice), dice)
        };
        let models: Vec<_> = batch.iter().map(generate).collect();
        let library = Library::compile(models.iter().flat_map(|(_, subject, _)| subject.bodies()));
        for (seed, subject, mut dice) in models {
            let Trial { model, has_mode_set, result, .. } = trial(&subject, &library, &mut dice, checker);
            let outcome = result.unwrap_or_else(|found| {
                eprintln!("{checker} disagrees on seed {seed}: {found:.300}");
                disagreements += 1;
                if disagreements <= REPORTED {
                    let tape =
                        dice::shrink(dice.tape, setting("CAGEN_SHRINK", SHRINKING_ATTEMPTS as u64) as usize, |tape| {
                            replay(tape, checker).result.is_err()
                        });
                    let Trial { model, truth, result, .. } = replay(&tape, checker);
                    eprintln!(
                        "{model}the oracle says {truth:?}, and cagen says {}\n",
                        result.map_or_else(|it| it, Into::into)
                    );
                }
                "they disagree"
            });
            if outcome == OUT_OF_TIME {
                eprintln!("{checker} runs out of time on seed {seed}");
            }
            if outcome.starts_with("both") {
                missing.strike(&model, has_mode_set);
            }
            *tally.entry((outcome, subject.kind())).or_default() += 1;
        }
    }
    tally.iter().for_each(|((outcome, kind), count)| eprintln!("{checker}: {count:6} {outcome} ({kind:?})"));
    assert_eq!(disagreements, 0);
    if seeds.len() as u64 >= DEFAULT_MODELS {
        missing.assert_none();
    }
    let agreed: usize =
        tally.iter().filter(|((outcome, _), _)| outcome.starts_with("both")).map(|(_, count)| count).sum();
    assert!(2 * agreed > seeds.len() || checker == "nusmv" && agreed > 0, "enough models are decided");
}

fn compare_external(checker: &str, program: &str) {
    if common::has(program) {
        compare(checker, EXTERNAL_SHARE);
    }
}

#[test]
fn the_built_in_checker_agrees_with_execution() {
    compare("builtin", 1);
}

#[test]
fn cbmc_agrees_with_execution() {
    compare_external("cbmc", "cbmc");
}

#[test]
fn nusmv_agrees_with_execution() {
    compare_external("nusmv", "NuSMV");
}
