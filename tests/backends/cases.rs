//! The real checkers on all case models. cagen itself fails with status 4 if one contradicts the built-in checker.

use crate::common::{cagen, project_path};
use crate::installed;
use cagen_runner::external::Checker;
use std::path::PathBuf;

/// The bound for the checkers that have one. They must find every violation within it.
const DEPTH: u64 = 10;

fn models(folder: PathBuf) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(models(path));
        } else if path.extension().is_some_and(|extension| extension == "sys") {
            found.push(path);
        }
    }
    found.sort();
    found
}

#[derive(Debug, Default)]
struct Score {
    proved: usize,
    unconfirmed: Vec<String>,
    /// Of the violations within the depth.
    refuted: usize,
    missed: Vec<String>,
}

fn score(checker: Checker, folder: &str, seconds: &str) -> Score {
    let mut score = Score::default();
    for model in models(project_path(folder)) {
        let text = std::fs::read_to_string(&model).unwrap();
        if text.contains("// expect: error") {
            continue;
        }
        let (depth, name) = (DEPTH.to_string(), checker.name());
        let mut arguments = vec!["verify", "--format", "json", "--checker", "builtin", "--checker", name];
        arguments.extend(["--depth", &depth, "--timeout", seconds, model.to_str().unwrap()]);
        arguments
            .extend(text.lines().filter_map(|line| line.strip_prefix("// args: ")).flat_map(str::split_whitespace));
        let finished = cagen(&arguments);
        assert!(matches!(finished.status, Some(0 | 1 | 3)), "{}: {finished}", model.display());
        // The proof of a `cover` is a run, which may be longer than the depth.
        for found in
            finished.json()["obligations"].as_array().unwrap().iter().filter(|it| it["about"]["kind"] != "cover")
        {
            let answer = found["checkers"].as_array().unwrap().iter().find(|answer| answer["checker"] == name).unwrap();
            let (count, shortfalls) = match found["verdict"].as_str().unwrap() {
                "proved" => (&mut score.proved, &mut score.unconfirmed),
                "violated" if found["steps"].as_u64().unwrap() <= DEPTH => (&mut score.refuted, &mut score.missed),
                _ => continue,
            };
            match answer["verdict"] == found["verdict"] {
                true => *count += 1,
                false => shortfalls.push(format!("{}: {}", found["name"], answer["detail"])),
            }
        }
    }
    println!("{score:#?}");
    score
}

impl Score {
    #[track_caller]
    fn assert_confirms(&self, percent: usize) {
        assert!(self.proved > 0 && 100 * self.proved >= percent * (self.proved + self.unconfirmed.len()));
    }
}

#[test]
fn cbmc_refutes_every_short_violation_and_confirms_nine_proofs_in_ten() {
    if installed(Checker::Cbmc) {
        let score = score(Checker::Cbmc, "tests/cases", "30");
        assert!(score.refuted > 0 && score.missed.is_empty());
        score.assert_confirms(90);
    }
}

#[test]
fn nusmv_refutes_every_short_violation_that_fits_its_words() {
    if installed(Checker::Nusmv) {
        let score = score(Checker::Nusmv, "tests/cases", "15");
        assert!(score.refuted > 0 && score.missed.iter().all(|missed| missed.contains("no words over 64 bits")));
        score.assert_confirms(80);
    }
}

#[test]
fn z3_and_abc_contradict_no_verdict() {
    for checker in [Checker::Z3, Checker::Abc].into_iter().filter(|&checker| installed(checker)) {
        let score = score(checker, "tests/cases", "1");
        assert!(score.proved > 0 && score.refuted > 0);
    }
}

#[test]
fn cbmc_and_nusmv_agree_on_the_examples() {
    for checker in [Checker::Cbmc, Checker::Nusmv].into_iter().filter(|&checker| installed(checker)) {
        let score = score(checker, "examples", "30");
        assert_eq!(score.missed, [""; 0]);
        score.assert_confirms(80);
    }
}
