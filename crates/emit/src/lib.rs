//! An obligation as C, as SMV and in the solvers' formats.

pub mod aiger;
mod bitvector;
mod btor2;
pub mod c;
pub mod horn;
mod infix;
mod makefile;
pub mod names;
mod netlist;
pub mod printer;
pub mod smv;
pub mod text;

use anyhow::Result;
use cagen_cfront::LoopBounds;
use cagen_engine::Proof;
use cagen_ir::{FoldedTrace, Term};
use cagen_model::Model;
use cagen_obligation::{Action, Expansion, Obligation, Step};
use cagen_output::{Folder, PartFiles};
use itertools::Itertools;
use netlist::Netlist;
use std::path::PathBuf;

/// An obligation in all the forms that a back end may start from.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    /// The names of the targets on which the obligation means the same as on the model's, which is the first.
    pub targets: &'a [String],
    pub obligation: &'a Obligation,
    pub step: &'a Step,
    pub loop_bounds: &'a LoopBounds,
    /// Of `step` under `loop_bounds`.
    pub expansion: &'a Expansion<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Format {
    /// A harness around the model's C, for CBMC and SeaHorn
    C,
    /// A model for NuSMV and nuXmv
    Smv,
    /// A word-level circuit for hardware model checkers
    Btor2,
    /// A bit-level circuit for ABC and hardware model checkers
    Aiger,
    /// SMT-LIB Horn clauses over bit-vectors, for Z3
    Horn,
    /// SMT-LIB Horn clauses over integers that wrap exactly, where the operators allow
    HornInt,
}

impl Format {
    /// What follows the obligation's name in the file's name.
    pub fn suffix(self) -> &'static str {
        match self {
            Format::C => ".c",
            Format::Smv => ".smv",
            Format::Btor2 => ".btor2",
            Format::Aiger => ".aig",
            Format::Horn => ".smt2",
            Format::HornInt => ".int.smt2",
        }
    }
}

pub const C_CERTIFICATE: &str = ".proof.c";
pub const SMV_CERTIFICATE: &str = ".proof.smv";
const REPRODUCER: &str = ".trace.c";

impl Subject<'_> {
    pub fn file(&self, suffix: &str) -> String {
        format!("{}{suffix}", self.obligation.name)
    }
}

/// Writes the C harness, the SMV model and the `extra` formats. Returns a remark for each format that cannot express
/// the obligation.
pub fn artefacts(part: &PartFiles, subject: &Subject, extra: &[Format]) -> Result<Vec<String>> {
    let mut remarks = Vec::new();
    for format in [Format::C, Format::Smv].iter().chain(extra).sorted_unstable().dedup() {
        let file = subject.file(format.suffix());
        match format {
            Format::C => {
                let harness = c::harness(subject);
                remarks
                    .extend(harness.obstacle.as_ref().map(|why| format!("{file} holds only an `#error`, since {why}")));
                write_program(part, &harness)?
            }
            Format::Smv => part.write(&file, smv::model(subject, None).text.as_bytes())?,
            Format::Btor2 => part.write(&file, btor2::text(&Netlist::total(subject)).as_bytes())?,
            Format::Aiger => part.write(&file, &aiger::circuit(subject).bytes)?,
            Format::Horn => part.write(&file, horn::over_bit_vectors(subject).as_bytes())?,
            Format::HornInt => match horn::over_integers(subject) {
                Ok(text) => part.write(&file, text.as_bytes())?,
                Err(operator) => {
                    remarks.push(format!("{file} is not written, since integer arithmetic cannot express {operator}"));
                    continue;
                }
            },
        };
    }
    Ok(remarks)
}

/// Writes the proof in forms that CBMC and NuSMV can check.
pub fn certificates(part: &PartFiles, subject: &Subject, proof: &Proof) -> Result<()> {
    if let Some(certificate) = c::certificate(subject, proof) {
        write_program(part, &certificate)?;
    }
    let model = smv::model(subject, Some(proof)).text;
    part.write_with_note(&subject.file(SMV_CERTIFICATE), model.as_bytes(), &proof.depth.to_string()).map(drop)
}

/// Returns the path of its main file.
fn write_program(part: &PartFiles, program: &c::Harness) -> Result<PathBuf> {
    for (name, text) in &program.headers {
        part.write_shared(&format!("{}/{name}", c::HEADERS), text.as_bytes())?;
    }
    program.files[1..].iter().try_for_each(|(file, text)| part.write(file, text.as_bytes()).map(drop))?;
    let (file, text) = &program.files[0];
    part.write_with_note(file, text.as_bytes(), &makefile::note(&program.needs))
}

/// Writes a stand-alone C program that runs the violating trace on the model's C, or adds a remark on why there is none.
pub fn reproducer(
    part: &PartFiles,
    subject: &Subject,
    trace: &FoldedTrace,
    remarks: &mut Vec<String>,
) -> Result<Option<PathBuf>> {
    let Some(program) = c::reproducer(subject, trace) else { return Ok(None) };
    remarks
        .extend(program.obstacle.as_ref().map(|why| format!("the trace is not written as a C program, since {why}")));
    program.obstacle.is_none().then(|| write_program(part, &program)).transpose()
}

/// Ends a run: writes the Makefile and the command scripts for all that the folder holds, and removes what is stale.
pub fn finish(folder: &Folder, depth: usize) -> Result<()> {
    folder.finish()?;
    makefile::write(folder, depth)?;
    folder.finish()
}

/// The terms that the step computes.
pub fn roots(step: &Step) -> impl Iterator<Item = Term> {
    let actions = step.actions.iter().flat_map(|action| {
        let (first, rest) = match action {
            Action::Choose(_) => (None, &[][..]),
            Action::Define { value: term, .. } | Action::Assume { holds: term, .. } => (Some(term), &[][..]),
            Action::Check { holds, .. } => (Some(holds), &[][..]),
            Action::Call(call) => (Some(&call.guard), &call.arguments[..]),
        };
        first.into_iter().chain(rest).copied()
    });
    actions.chain(step.registers.iter().map(|register| register.next))
}
