//! The other checkers.

use clap::ValueEnum;
use std::path::Path;
use std::process::Command;

/// CBMC is told the length of our trace, and is not asked beyond this.
const MAX_UNWOUND_STEPS: u64 = 2000;

/// The likeliest to be quick come first.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Peer {
    AbcSim3,
    AbcBmc3,
    Spacer,
    AbcPdr,
    AbcDprove,
    SpacerBits,
    NusmvInduction,
    NusmvBdd,
    Cbmc,
}

pub struct Call {
    pub command: Command,
    /// What its output contains when it has proved the obligation, and when it has refuted it.
    proof: Option<&'static str>,
    refutation: &'static str,
}

impl Call {
    /// Whether the obligation holds, if the output says.
    pub fn answer(&self, output: &str) -> Option<bool> {
        if output.to_lowercase().contains(&self.refutation.to_lowercase()) {
            return Some(false);
        }
        self.proof.is_some_and(|proof| output.contains(proof)).then_some(true)
    }
}

/// What the peers are given for one obligation.
pub struct Files<'a> {
    /// An output folder of cagen.
    pub folder: &'a Path,
    pub obligation: &'a str,
    /// Horn clauses that were not written by cagen.
    pub horn: Option<&'a Path>,
    /// The length of a violation, if there is one.
    pub violated_after: Option<u64>,
}

impl Peer {
    pub fn name(self) -> String {
        self.to_possible_value().expect("no peer is hidden").get_name().to_owned()
    }

    /// None if it could not decide this obligation in any time.
    pub fn call(self, &Files { folder, obligation, horn, violated_after }: &Files) -> Option<Call> {
        let call = |program: &str, arguments: &[&str], proof, refutation| {
            let mut command = Command::new(program);
            // A peer that is killed would leave its temporary files behind.
            command.args(arguments).current_dir(folder).env("TMPDIR", folder);
            Some(Call { command, proof, refutation })
        };
        let file = |suffix| Some(format!("{obligation}{suffix}")).filter(|file| folder.join(file).exists());
        let abc = |script: &str, proof, refutation| {
            call("abc", &["-s", "-c", &format!("read {}; {script}", file(".aig")?)], proof, refutation)
        };
        let smv = |script| call("NuSMV", &["-source", script, &file(".smv")?], Some(" is true"), " is false");
        let spacer = |file: &str| call("z3", &[file], Some("\nsat\n"), "\nunsat\n");
        match self {
            Peer::AbcSim3 => violated_after.and(abc("sim3 -F 200000 -W 2", None, "was asserted")),
            Peer::AbcBmc3 => violated_after.and(abc("bmc3", None, "was asserted")),
            Peer::Spacer => spacer(&horn.map(|path| path.display().to_string()).or_else(|| file(".int.smt2"))?),
            Peer::AbcPdr => abc("pdr", Some("Property proved"), "was asserted"),
            Peer::AbcDprove => abc("dprove", Some("Networks are equivalent"), "etworks are not equivalent"),
            Peer::SpacerBits => spacer(&file(".smt2")?),
            Peer::NusmvInduction => smv("induction.xmv"),
            Peer::NusmvBdd => smv("bdd.xmv"),
            Peer::Cbmc => {
                let (steps, harness) = (violated_after.filter(|&steps| steps <= MAX_UNWOUND_STEPS)?, file(".c")?);
                let (bound, unwinding) = (format!("-DCAGEN_STEPS={steps}"), format!("main.0:{}", steps + 1));
                let mut arguments = vec![&bound[..], "--unwindset", &unwinding, "--unwind", "300", "--stop-on-fail"];
                arguments.extend(cagen_emit::c::CBMC_OPTIONS.split_whitespace().chain([&harness[..]]));
                call("cbmc", &arguments, None, "VERIFICATION FAILED")
            }
        }
    }

    /// What `--emit` has to write for it, beside C and SMV.
    pub fn format(self) -> Option<&'static str> {
        match self {
            Peer::AbcSim3 | Peer::AbcBmc3 | Peer::AbcPdr | Peer::AbcDprove => Some("aiger"),
            Peer::Spacer => Some("horn-int"),
            Peer::SpacerBits => Some("horn"),
            Peer::NusmvInduction | Peer::NusmvBdd | Peer::Cbmc => None,
        }
    }
}
