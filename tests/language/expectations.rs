//! Each case and example gives the verdicts that its `// expect:` lines state; without any, all is proved.

use crate::common::{Finished, cagen};
use crate::files;
use std::path::Path;

/// A longer trace than the shortest is right only beyond this.
const SHORTEST_UP_TO: u64 = 20;

fn header<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(key))
}

fn verify(model: &Path, options: &[&str]) -> Finished {
    let text = std::fs::read_to_string(model).unwrap();
    let mut arguments = vec!["verify", "--format", "json", model.to_str().unwrap()];
    arguments.extend(header(&text, "// args: ").flat_map(str::split_whitespace).chain(options.iter().copied()));
    cagen(&arguments)
}

fn check(model: &Path) {
    let (text, finished) = (std::fs::read_to_string(model).unwrap(), verify(model, &[]));
    let expected: Vec<Vec<&str>> = header(&text, "// expect: ").map(|line| line.split_whitespace().collect()).collect();
    if expected.is_empty() {
        assert!(!finished.exits(0).verdicts().is_empty(), "{} has no obligation", model.display());
        return;
    }
    if expected[0] == ["no", "pass"] {
        assert!(matches!(finished.status, Some(1..=3)), "{}: {finished}", model.display());
        return;
    }
    if let ["error", line @ ..] = &expected[0][..] {
        finished.exits(2).complains(&format!("{}:{}", model.display(), line.first().unwrap_or(&"")));
        return;
    }
    assert_eq!(finished.verdicts().len(), expected.len(), "{}: {finished}", model.display());
    for words in &expected {
        let found = finished.obligation(words[0]);
        assert_eq!(found["verdict"], words[1], "{}: {}", model.display(), words[0]);
        if let Some(shortest) = words.get(2).map(|steps| steps.parse::<u64>().unwrap()) {
            let steps = found["steps"].as_u64().unwrap();
            assert!(steps == shortest || steps > shortest && shortest > SHORTEST_UP_TO, "{}: {steps} steps", words[0]);
        }
    }
    let any = |wanted: fn(&str) -> bool| expected.iter().any(|words| wanted(words[1]));
    finished.exits(if any(|verdict| verdict == "violated") {
        1
    } else {
        3 * i32::from(any(|verdict| verdict != "proved"))
    });
}

#[test]
fn cases() {
    let models = files(Path::new("tests/cases"), "sys", false);
    assert!(models.len() > 40);
    models.iter().for_each(|model| check(model));
}

#[test]
fn cases_of_existing_c() {
    let models = files(Path::new("tests/c/cases"), "sys", false);
    assert!(models.len() > 40);
    models.iter().for_each(|model| check(model));
}

#[test]
fn cases_of_floats() {
    let models = files(Path::new("tests/float-cases"), "sys", false);
    assert!(models.len() > 10);
    models.iter().for_each(|model| check(model));
}

#[test]
fn the_kernel_certifies_nearly_all_proofs() {
    let (mut proofs, mut by_default, mut on_demand) = (0, 0, 0);
    for model in ["tests/cases", "examples"].into_iter().flat_map(|folder| files(Path::new(folder), "sys", true)) {
        let certificates = |options: &[&str]| -> Vec<bool> {
            let results = verify(&model, options).json();
            let proved = results["obligations"].as_array().unwrap().iter().filter(|it| it["verdict"] == "proved");
            proved.map(|finding| finding["certified"].as_bool().unwrap()).collect()
        };
        let (default, demanded) = (certificates(&[]), certificates(&["--certify"]));
        assert!(!demanded.contains(&false), "{}", model.display());
        proofs += default.len();
        by_default += default.into_iter().filter(|&is_certified| is_certified).count();
        on_demand += demanded.len();
    }
    let counts = format!("of {proofs} proofs, {by_default} by default and {on_demand} with --certify");
    assert!(proofs > 100 && 100 * by_default >= 90 * proofs && 100 * on_demand >= 98 * proofs, "{counts}");
}

#[test]
fn examples() {
    let models = files(Path::new("examples"), "sys", true);
    assert!(models.len() > 8);
    for model in models {
        check(&model);
        cagen(&["lint", "--deny-warnings", model.to_str().unwrap()]).exits(0);
    }
}
