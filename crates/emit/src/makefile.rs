//! The Makefile and the command scripts. They cover all obligations in the folder, whichever run wrote them.

use super::c::{CBMC_OPTIONS, Needs};
use super::smv::Script;
use super::text::render;
use super::{C_CERTIFICATE, Format, SMV_CERTIFICATE};
use cagen_output::{Folder, ForeignFile};
use minijinja::{Value, context};

/// Takes the place of `Makefile` in a folder where that is the user's.
const FALLBACK: &str = "cagen.mk";

/// Each file's name and note.
type Files<'a> = [(&'a str, &'a str)];

/// What the folder remembers of a harness.
pub fn note(needs: &Needs) -> String {
    serde_json::to_string(needs).expect("plain data has a JSON form")
}

pub fn write(folder: &Folder, steps: usize) -> anyhow::Result<()> {
    for (file, script) in
        [("induction.xmv", Script::Induction { steps }), ("bdd.xmv", Script::Bdd), ("ic3.xmv", Script::Ic3)]
    {
        folder.write(file, script.text().as_bytes())?;
    }
    folder.write_index("certificate.xmv", |files| {
        let depths = with_suffix(files, SMV_CERTIFICATE).filter_map(|(_, note)| note.parse().ok());
        Script::Certificate { depth: depths.max().unwrap_or(1) }.text()
    })?;
    match folder.write_index("Makefile", |files| text(files, steps)) {
        Err(error) if error.is::<ForeignFile>() => folder.write_index(FALLBACK, |files| text(files, steps)),
        written => written,
    }
}

/// The obligations that have a file with this suffix, and its note.
fn with_suffix<'a>(files: &Files<'a>, suffix: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let is_name = |name: &str| name.starts_with("PO_") && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    files.iter().filter_map(move |(file, note)| Some((file.strip_suffix(suffix).filter(|name| is_name(name))?, *note)))
}

fn text(files: &Files, steps: usize) -> String {
    let names = |suffix| with_suffix(files, suffix).map(|(name, _)| Value::from(name)).collect::<Vec<_>>();
    let harnesses = |suffix| {
        let harness = |(name, note)| {
            let needs: Needs = serde_json::from_str(note).ok()?;
            // C allows `$` in names, and both make and the shell would expand it.
            let passes: Vec<_> = needs.passes().map(|options| options.join(" ").replace('$', "\\$$")).collect();
            let options = needs
                .rounds
                .map_or_else(|| needs.options("$$(($(CBMC_STEPS) + 1))"), |rounds| needs.options(rounds + 1));
            Some(context! {
                name, options, passes,
                rounds => needs.rounds,
                companions => needs.companions.iter().map(|file| format!(" {file}")).collect::<String>(),
                goto_cc => needs.platform.goto_cc.as_str(),
                seahorn => needs.platform.seahorn(),
            })
        };
        with_suffix(files, suffix).filter_map(harness).collect::<Vec<_>>()
    };
    let values = context! {
        steps,
        headers => super::c::HEADERS,
        cbmc_options => CBMC_OPTIONS,
        harnesses => harnesses(Format::C.suffix()),
        c_certificates => harnesses(C_CERTIFICATE),
        models => names(Format::Smv.suffix()),
        smv_certificates => names(SMV_CERTIFICATE),
        circuits => names(Format::Aiger.suffix()),
        clauses => names(Format::Horn.suffix()),
        integer_clauses => names(Format::HornInt.suffix()),
    };
    render("Makefile", values)
}
