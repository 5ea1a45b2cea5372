//! What the results say of the kernel, and `--certify`.

use crate::common::{Sandbox, has};

const EASY: &str = "contract Grows { input x : int16  output y : int  s -> s :: TRUE ==> y > x }
reactor Next { input x : int16  output y : int  contract Grows  {= y = x + 1; =} }";

/// Decision diagrams show at once that the order of the bits does not matter. A SAT solver needs very long.
fn hard() -> String {
    let sum = |order: &dyn Fn(usize) -> usize| Vec::from_iter((0..64).map(|at| format!("(x >> {})", order(at))));
    let [straight, shuffled] = [sum(&|at| at), sum(&|at| (2 * at * at + 29 * at) % 64)].map(|bits| bits.join(" ^ "));
    format!(
        "contract Same {{ input x : uint64  output a, b : uint8  s -> s :: TRUE ==> a = b }}
         reactor Parity {{ input x : uint64  output a, b : uint8  contract Same
             {{= a = ({straight}) & 1; b = ({shuffled}) & 1; =}} }}"
    )
}

#[test]
fn each_proof_says_whether_it_is_certified() {
    let sandbox = Sandbox::with_model(&format!("{EASY}\n{}", hard()));
    for _cached in [false, true] {
        let finished = sandbox.verify(&["--output", "out"]).exits(0);
        assert_eq!(finished.obligation("PO_Next_fulfills_Grows")["certified"], true);
        assert_eq!(finished.obligation("PO_Parity_fulfills_Same")["certified"], false);
        sandbox.write("results.json", &finished.stdout);
    }
    sandbox.run(&["report", "results.json"]).exits(0).prints("s  certified").prints("s  not certified");
}

#[test]
fn a_proof_that_has_to_be_certified_and_is_not_is_unknown() {
    Sandbox::with_model(EASY).verify(&["--certify"]).exits(0);
    let finished = Sandbox::with_model(&hard()).verify(&["--certify", "--timeout", "3"]).exits(3);
    let finding = finished.obligation("PO_Parity_fulfills_Same");
    assert_eq!((&finding["verdict"], finding.get("certified")), (&"unknown".into(), None));
    let reason = "a proof was found, but not certified: the time limit was reached (--timeout 3)";
    assert_eq!(finding["reason"]["text"], reason);
}

#[test]
fn the_built_in_proof_is_certified_beside_an_external_checkers() {
    if has("z3") {
        let finished = Sandbox::with_model(EASY).verify(&["--certify", "--checker", "z3"]).exits(0);
        assert_eq!(finished.obligation("PO_Next_fulfills_Grows")["certified"], true);
    }
}
