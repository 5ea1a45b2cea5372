//! Each case and example gives the verdicts that its `// expect:` lines state; without any, all is proved.

use crate::common::cagen;
use crate::files;
use std::path::Path;

/// A longer trace than the shortest is right only beyond this.
const SHORTEST_UP_TO: u64 = 20;

fn check(model: &Path) {
    let text = std::fs::read_to_string(model).unwrap();
    let header = |key: &'static str| text.lines().filter_map(move |line| line.strip_prefix(key));
    let mut arguments = vec!["verify", "--format", "json", model.to_str().unwrap()];
    arguments.extend(header("// args: ").flat_map(str::split_whitespace));
    let finished = cagen(&arguments);
    let expected: Vec<Vec<&str>> = header("// expect: ").map(|line| line.split_whitespace().collect()).collect();
    if expected.is_empty() {
        assert!(!finished.exits(0).verdicts().is_empty(), "{} has no obligation", model.display());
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
fn examples() {
    let models = files(Path::new("examples"), "sys", true);
    assert!(models.len() > 8);
    for model in models {
        check(&model);
        cagen(&["lint", "--deny-warnings", model.to_str().unwrap()]).exits(0);
    }
}
