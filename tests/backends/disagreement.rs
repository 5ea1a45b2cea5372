//! CBMC reads the C by itself. What it finds there reaches the user, whether or not cagen can follow it.

use crate::common::{Finished, Sandbox};
use crate::installed;
use cagen_runner::external::Checker;

const BOTH: [&str; 2] = ["--checker", "builtin,cbmc"];

/// Verifies a body in which `code` runs for CBMC alone, as if the two read the C differently.
fn differing(code: &str, options: &[&str]) -> Finished {
    let sandbox = Sandbox::with_model(&format!(
        "contract Low {{ input x : int8  output y : int  invariant low : y < 100 }}
        reactor R {{ input x : int8  output y : int  contract Low {{= auto int sign = -1; if (sign > 0) {{ {code} }} =}} }}"
    ));
    let mut command = sandbox.command(&[&["verify", "model.sys"], &BOTH[..], options].concat());
    Finished::of(command.env("CAGEN_CBMC", format!("{} -Dauto=unsigned", Checker::Cbmc.tool().find().unwrap())))
}

#[test]
fn a_violation_that_does_not_replay_fails_the_run_in_every_format() {
    if installed(Checker::Cbmc) {
        for format in ["text", "json", "junit", "sarif"] {
            let run = differing("if (x == -7) y = 100;", &["--format", format]);
            run.exits(4).prints("read the C differently").prints("x = -7");
        }
    }
}

#[test]
fn a_disagreement_beyond_the_depth_leaves_no_proof() {
    if installed(Checker::Cbmc) {
        let run = differing("y++;", &["--format", "json", "--depth", "2"]);
        assert_eq!(run.exits(3).prints("does not confirm").verdicts(), ["PO_R_fulfills_Low unknown"]);
    }
}

#[test]
fn a_library_function_that_cbmc_lacks_leaves_the_proof() {
    let model = r#"{=
        #include <string.h>
        =} reactor R { input x : bool  output y : int {= y = strspn(x ? "12a" : "b", "12"); =} }"#;
    if installed(Checker::Cbmc) {
        Sandbox::with_model(model).verify(&BOTH).exits(0).prints("CBMC has no body for");
    }
}

#[test]
fn a_violation_behind_c_that_is_not_modelled_is_shown() {
    let model = "contract Low { input x : int8  output y : int  invariant low : y < 100 }
        reactor R { input x : int8  output y : int  contract Low {= double _Complex z = x; if (x == 9) y = 100; =} }";
    if installed(Checker::Cbmc) {
        let reason = &Sandbox::with_model(model).verify(&BOTH).exits(3).obligation("PO_R_fulfills_Low")["reason"];
        assert!(reason["text"].as_str().unwrap().starts_with("CBMC reports a violation"), "{reason}");
        assert_eq!(reason["help"], "its inputs in step 1: x = 9");
    }
}
