//! Function contracts and loop invariants in CBMC.

use crate::common::Sandbox;
use crate::{installed, shell};
use cagen_runner::external::Checker;

const ANNOTATED: &str = "
    {=
        int ceiling = 100;
        static int clip(int x, int *clipped)
            __CPROVER_requires(x >= 0 && __CPROVER_is_fresh(clipped, sizeof *clipped))
            __CPROVER_assigns(*clipped)
            __CPROVER_ensures(0 <= __CPROVER_return_value && __CPROVER_return_value <= 100)
        { *clipped = x > ceiling; return *clipped ? ceiling : x; }

        static int count(int n) {
            int sum = 0;
            for (int i = 0; i < n; i++)
                __CPROVER_assigns(i, sum) __CPROVER_loop_invariant(0 <= i && i <= n && sum == i) __CPROVER_decreases(n - i)
            { sum++; }
            return sum;
        }
    =}
    contract Spec { input x : int  output y : int  s -> s :: x >= 0 ==> y <= 100 }
    reactor User { input x : int  output y : int  contract Spec  {= int clipped = 0; y = clip(count(x), &clipped); =} }";

#[test]
fn cbmc_enforces_and_replaces_contracts() {
    if !installed(Checker::Cbmc) {
        return;
    }
    let verdicts = |model: &str| {
        let sandbox = Sandbox::with_model(model);
        let verdicts = sandbox.verify(&["--output", "out"]).verdicts();
        let by_cbmc = sandbox.verify(&["--checker", "cbmc"]);
        assert_eq!(by_cbmc.verdicts(), verdicts, "{by_cbmc}");
        let made =
            shell(&sandbox, "make -C out cbmc CBMC_STEPS=2 && for file in out/*.c; do gcc -c $file || exit; done");
        assert_eq!(made.status == Some(0), verdicts.iter().all(|verdict| verdict.ends_with("proved")), "{made}");
        let of = |part| verdicts.iter().find(|it| it.contains(part)).unwrap().split_once(' ').unwrap().1.to_owned();
        [of("clip"), of("User")]
    };
    assert_eq!(verdicts(ANNOTATED), ["proved", "proved"]);
    assert_eq!(verdicts(&ANNOTATED.replace("? ceiling", "? ceiling + 1")), ["violated 1", "proved"]);
    assert_eq!(verdicts(&ANNOTATED.replace("count(x)", "count(x) - 1")), ["proved", "violated 1"]);
}

#[test]
fn a_precondition_that_cbmc_cannot_assume_leaves_the_proof() {
    let model =
        "{= void f(int *p) __CPROVER_requires(__CPROVER_w_ok(p, sizeof *p)) __CPROVER_assigns(*p) { *p = 1; } =}";
    if installed(Checker::Cbmc) {
        Sandbox::with_model(model).verify(&["--checker", "builtin,cbmc"]).exits(0).prints("CBMC cannot assume");
    }
}

#[test]
fn cbmc_is_shown_the_errors_that_depend_on_annotations() {
    let cases = [
        ("int f(int a) $ensures(1) { int t; if (a) t = 1; return t; }", "", "PO_f_contract violated 1"),
        ("int f(int a) $ensures(1) { if (a) return 1; }", "", "PO_f_contract violated 1"),
        ("int f(int a) $requires(a) { int t; if (a) t = 1; return t; }", "", "PO_f_contract proved"),
        ("int f(int a) $ensures(1) { int t; if (a) goto end; t = 1; end: return t; }", "", "PO_f_contract violated 1"),
        ("int f(int a) $ensures(1) { double _Complex z = a; return 1; }", "", "PO_f_contract unknown"),
        (
            "#define NDEBUG\n#include <assert.h>\nvoid f(int a) $ensures(1) { assert(a); }",
            "",
            "PO_f_contract violated 1",
        ),
        ("int f(int a) $ensures(1) { return a; }", "int t; if (f(x)) t = 1; y = t;", "PO_R_fulfills_C violated 1"),
        (
            "int f(int a) $ensures($return_value) { return 1; }",
            "int t; if (f(x)) t = 1; y = t;",
            "PO_R_fulfills_C proved",
        ),
    ];
    for (shared, body, verdict) in cases.into_iter().filter(|_| installed(Checker::Cbmc)) {
        let model = format!(
            "{{=\n{shared}\n=}} contract C {{ input x : int  s -> s :: true ==> true }}
             reactor R {{ input x : int  output y : int  contract C  {{= {body} =}} }}"
        );
        let (sandbox, name) =
            (Sandbox::with_model(&model.replace('$', "__CPROVER_")), verdict.split(' ').next().unwrap());
        let finished = sandbox.verify(&["--output", "out", "--checker", "cbmc", "--only", name]);
        assert_eq!(finished.verdicts(), [verdict], "{finished}");
        let made = shell(&sandbox, &format!("make -C out {name}.cbmc CBMC_STEPS=1"));
        assert_eq!(made.status == Some(0), verdict.ends_with("proved"), "{model}{made}");
    }
}

#[test]
fn cbmc_runs_the_real_loops_where_it_cannot_use_an_invariant() {
    let verify = |limit| {
        let model = format!(
            "contract C {{ output y : int  s -> s :: true ==> y <= {limit} }}
             reactor R {{ output y : int  contract C  {{=
                 y = 0;
                 for (int i = 0; i < 3; i++) $loop_invariant(0 <= i && i <= 3 && y == 2 * i) $decreases(3 - i)
                     for (int j = 0; j < 2; j++) y++; =}} }}"
        );
        Sandbox::with_model(&model.replace('$', "__CPROVER_")).verify(&["--checker", "cbmc"])
    };
    if installed(Checker::Cbmc) {
        verify(6).exits(0);
        verify(5).exits(3).prints("cannot use the invariant of a loop");
    }
}

/// The first iteration always returns, which CBMC sees and the invariant does not say.
#[test]
fn a_weak_invariant_is_no_contradiction_between_the_checkers() {
    if !installed(Checker::Cbmc) {
        return;
    }
    let sandbox = Sandbox::with_model(
        "contract Small { input x : int  output y : int  s -> s :: TRUE ==> y <= 1 }
         reactor Early { input x : int  output y : int  state idle : bool := true  contract Small
         {= y = 0; for (int i = 0; i < 3; i++) __CPROVER_loop_invariant(i >= 0) { y = 1; if (idle) return; } =} }",
    );
    let both = sandbox.verify(&["--checker", "builtin,cbmc"]);
    assert_eq!(
        (both.status, both.verdicts()),
        (Some(1), vec!["PO_Early_fulfills_Small violated 1".to_owned()]),
        "{both}"
    );
    let alone = sandbox.verify(&["--checker", "cbmc"]);
    assert!(alone.status == Some(3) && alone.stdout.contains("may be too weak"), "{alone}");
}
