//! The models to measure: a folder of them, or those of the project.

use crate::families;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const OWN_FOLDERS: [&str; 4] = ["paper-experiments", "examples", "tests/cases", "benches/models"];

pub struct Model {
    pub name: String,
    pub path: PathBuf,
    /// The options that it is verified with, and the folder that they are meant for.
    pub arguments: Vec<String>,
    pub folder: Option<PathBuf>,
    /// The obligations of which it is known whether they hold.
    pub expected: Vec<(String, bool)>,
    /// Whether only those count.
    pub is_generated: bool,
}

pub fn in_folder(folder: &Path) -> Result<Vec<Model>> {
    let folder = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
    below(&folder, vec![folder.clone()])
}

/// The generated ones are written to `scratch`.
pub fn of_project(scratch: &Path) -> Result<Vec<Model>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut models = below(root, OWN_FOLDERS.map(|folder| root.join(folder)).to_vec())?;
    for generated in families::all() {
        let (path, expected) =
            (scratch.join(format!("{}.sys", generated.name)), (generated.obligation.to_owned(), generated.is_safe));
        std::fs::write(&path, generated.text)?;
        let (name, expected) = (generated.name, vec![expected]);
        models.push(Model { name, path, arguments: Vec::new(), folder: None, expected, is_generated: true });
    }
    Ok(models)
}

fn below(root: &Path, mut pending: Vec<PathBuf>) -> Result<Vec<Model>> {
    let mut models = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in path.read_dir()? {
                pending.push(entry?.path());
            }
        } else if path.extension().is_some_and(|extension| extension == "sys") {
            let name = path.strip_prefix(root)?.with_extension("").display().to_string();
            models.push(read(name, path)?);
        }
    }
    models.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(models)
}

/// A model states its options, its public code and its verdicts in comments, as those in `tests/cases` do.
fn read(name: String, path: PathBuf) -> Result<Model> {
    let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
    let stated = |key| {
        let lines = text.trim_start_matches('\u{feff}').lines().filter_map(move |line| line.strip_prefix(key));
        lines.map(|rest| rest.split_whitespace().collect::<Vec<_>>())
    };
    let verdict = |words: Vec<&str>| match words[..] {
        [obligation, verdict @ ("proved" | "violated"), ..] => Some((obligation.to_owned(), verdict == "proved")),
        _ => None,
    };
    let checkout = |repository: &str| -> Result<PathBuf> {
        let sources = std::env::var_os("CAGEN_SOURCES").with_context(|| format!("{name} needs CAGEN_SOURCES"))?;
        Ok(Path::new(&sources).join(repository.replace('/', "+")))
    };
    Ok(Model {
        arguments: stated("// args:").flatten().map(str::to_owned).collect(),
        folder: stated("// checkout:").flatten().next().map(checkout).transpose()?,
        expected: stated("// expect:").filter_map(verdict).collect(),
        is_generated: false,
        name,
        path,
    })
}
