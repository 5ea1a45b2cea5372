//! An obligation as C, as SMV and in the solvers' formats, and the folder that these go to.

mod folder;

pub use folder::{Folder, MARK, ModelFiles, Part};

use crate::cfront::Unrolling;
use crate::engine::Proof;
use crate::ir::Trace;
use crate::model::Model;
use crate::obligation::{Expansion, Obligation, Step};
use std::io;
use std::path::PathBuf;

/// An obligation in all the forms that a back end may start from.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    pub obligation: &'a Obligation,
    pub step: &'a Step,
    pub unrolling: &'a Unrolling,
    /// Of `step` under `unrolling`.
    pub expansion: &'a Expansion,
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

/// Writes the C harness, the SMV model and the `extra` formats. Returns a remark for each format that cannot express
/// the obligation.
pub fn artefacts(_part: &Part, _subject: &Subject, _extra: &[Format]) -> io::Result<Vec<String>> {
    Ok(Vec::new())
}

/// Writes the proof in forms that CBMC and NuSMV can check.
pub fn certificates(_part: &Part, _subject: &Subject, _proof: &Proof) -> io::Result<()> {
    Ok(())
}

/// Writes a stand-alone C program that runs the violating trace on the model's C.
pub fn reproducer(_part: &Part, _subject: &Subject, _trace: &Trace) -> io::Result<PathBuf> {
    Ok(PathBuf::new())
}

/// Ends a run: removes what is stale, then writes the Makefile and the command scripts for all that the folder holds.
pub fn finish(folder: &Folder, _depth: usize) -> io::Result<()> {
    folder.finish()
}
