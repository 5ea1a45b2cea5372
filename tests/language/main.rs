//! The language and the meaning of its obligations.

#[path = "../common/mod.rs"]
mod common;

mod data;
mod errors;
mod expectations;
mod explanations;
mod floats;
mod hollow;
mod limits;
mod lint;
mod manual;
mod parameters;
mod realisability;
mod requirements;
mod semantics;
mod specifications;
mod steps;
mod temporal;
mod terms;
mod time;
mod variants;

/// Asserts the verdicts of a model, in source order and without their `PO_`.
#[track_caller]
fn verdicts(model: &str, expected: &[&str]) {
    let expected: Vec<String> = expected.iter().map(|line| format!("PO_{line}")).collect();
    let finished = common::verify(model);
    assert_eq!(finished.verdicts(), expected, "{finished}");
}

/// Asserts that a model is refused with a located error that has this text in it.
#[track_caller]
fn refused(model: &str, text: &str) {
    common::Sandbox::with_model(model).run(&["check", "model.sys"]).exits(2).complains("model.sys:").complains(text);
}

/// A condition on an integer that no solver can meet or refute.
fn preimage(integer: &str) -> String {
    let mix = |value, _| format!("uint64(uint64({value} * 0x9E3779B9) * uint32({value} >> 29 | 1) xor {value} >> 13)");
    format!("{} = 0x123456789abcdef", (0..4).fold(format!("uint64({integer})"), mix))
}

fn load(text: &str) -> cagen_model::Model {
    cagen_model::load(&common::Sandbox::with_model(text).path("model.sys"), &Default::default()).unwrap()
}

/// The files with an extension in a folder of the project and, if `nested`, in the folders below it.
fn files(folder: &std::path::Path, extension: &str, nested: bool) -> Vec<std::path::PathBuf> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(common::project_path("").join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && nested {
            found.extend(files(&path, extension, nested));
        } else if path.extension().is_some_and(|found| found == extension) {
            found.push(path);
        }
    }
    found.sort();
    found
}
