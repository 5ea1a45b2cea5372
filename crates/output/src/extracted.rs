//! Extracted code in an output folder. Users build on it, so only another extraction of the same model changes it.

use super::ledger::{Entry, Origin};
use super::{Folder, read_plain_file};
use anyhow::{Result, bail};
use std::path::Path;

/// The [`Origin::part`] of every such file.
pub(super) const PART: &str = "extracted code";

impl Entry {
    /// The models that the file was extracted from. Two that include the same contract have its monitor in common.
    fn owners(&self) -> impl Iterator<Item = &String> {
        let first = self.origin.iter().filter(|origin| origin.part == PART).map(|origin| &origin.model);
        first.chain(&self.shared_with)
    }

    fn extracted(file: &str, mut owners: Vec<String>) -> Entry {
        let origin = owners.pop().map(|model| Origin { model, version: 0, part: PART.to_owned() });
        Entry { file: file.to_owned(), origin, shared_with: owners, ..Entry::default() }
    }
}

impl Folder {
    /// Makes the `files`, each a name and a text, the code of the model in `main`. Writes nothing if that would change
    /// the code of another model.
    pub fn write_extracted(&self, main: &Path, files: &[(&str, &str)]) -> Result<()> {
        let model = self.model_name(main)?;
        let is_own = |entry: &Entry| entry.owners().any(|owner| *owner == model);
        let others = |entry: &Entry| entry.owners().filter(|&owner| *owner != model).cloned().collect::<Vec<_>>();
        self.locked(|state| {
            state.ledger.refresh();
            for &(file, text) in files {
                let entry = state.ledger.entries.get(file).filter(|entry| !is_own(entry));
                let owner = entry.and_then(|entry| entry.owners().find(|owner| self.path(owner).exists()));
                let path = self.path(file);
                if let Some(owner) = owner
                    && matches!(read_plain_file(&path), Ok(Some(old)) if old != text.as_bytes())
                {
                    let (path, owner) = (path.display(), self.path(owner));
                    bail!("{path} is code of the model {}, and would change; choose another folder", owner.display());
                }
            }
            for &(file, text) in files {
                let mut owners = state.ledger.entries.get(file).map(others).unwrap_or_default();
                owners.push(model.clone());
                self.replace(state, Entry::extracted(file, owners), text.as_bytes())?;
            }
            let is_obsolete = |entry: &Entry| is_own(entry) && !state.written.contains(&entry.file);
            for entry in state.ledger.entries.values_mut().filter(|it| is_obsolete(it) && !others(it).is_empty()) {
                *entry = Entry { digests: entry.digests.clone(), ..Entry::extracted(&entry.file, others(entry)) };
            }
            self.remove(&mut state.ledger, is_obsolete)
        })
    }
}
