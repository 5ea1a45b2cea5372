//! Function contracts and loop invariants, through the command line.

use crate::common::{Finished, verify};

const FRESH: &str = "__CPROVER_requires(__CPROVER_is_fresh(p, sizeof(*p)))";

/// `$word` stands for `__CPROVER_word`.
fn run(shared: &str, body: &str, guarantee: &str) -> Finished {
    let model = format!(
        "{{=\n{shared}\n=}}
         contract C {{ input x : uint8  output y : int  m -> m :: TRUE ==> {guarantee} }}
         reactor R {{ input x : uint8  output y : int  contract C {{=\n{body}\n=}} }}"
    );
    verify(&model.replace('$', "__CPROVER_"))
}

#[track_caller]
fn has(run: Finished, obligation: &str, verdict: &str, words: &str) {
    let found = run.obligation(obligation);
    assert!(
        found["verdict"] == verdict && found.to_string().contains(words),
        "not {verdict} with {words:?}: {found:#}"
    );
}

#[track_caller]
fn function(shared: &str, verdict: &str, words: &str) {
    has(run(shared, "", "TRUE"), "PO_f_contract", verdict, words);
}

#[track_caller]
fn caller(shared: &str, body: &str, guarantee: &str, verdict: &str, words: &str) {
    has(run(shared, body, guarantee), "PO_R_fulfills_C", verdict, words);
}

#[test]
fn a_function_is_proved_against_its_contract() {
    function("int f(int a) $requires(a < 9) $ensures($return_value == a + 1) { return ++a; }", "proved", "");
    function(
        "int f(int a) $requires(a < 9) $ensures($return_value > 0) { return a + 1; }",
        "violated",
        "postcondition",
    );
    function("int f(int a) $ensures(1) { return a + 1; }", "violated", "overflow");
    function("int f(int a) $ensures(1) { if (a) return 1; }", "violated", "without returning");
    function("int f(int a) $ensures(a > 0 ==> $return_value == 1); int f(int b) { return b > 0; }", "proved", "");
    function("int f(int a) $ensures($return_value == 1) { return f(a); }", "unknown", "recursion");
    function("void f(int a) $ensures(0) { for (;;) {} }", "unknown", "this loop");
    function(&format!("int f(int *p) $requires(p != 0) {FRESH} {{ return *p; }}"), "proved", "");
    function("void f(int *p) $assigns(*p) { *p = 1; }", "unknown", "is_fresh");
    function(
        &format!("void f(uint8_t *p) {FRESH} $assigns(*p) $ensures(*p == $old(*p) / 2) {{ *p >>= 1; }}"),
        "proved",
        "",
    );
    function(&format!("int f(int *p) {FRESH} {{ return p[1]; }}"), "violated", "out of bounds");
}

#[test]
fn a_function_keeps_to_its_write_set() {
    let pair =
        |assigns: &str| format!("typedef struct {{ int a, b; }} t; void f(t *p) {FRESH} {assigns} {{ p->b = 1; }}");
    function(&pair("$assigns(p->b)"), "proved", "");
    function(&pair("$assigns(*p)"), "proved", "");
    function(&pair("$assigns($object_whole(p))"), "proved", "");
    function(&pair("$assigns(p->a)"), "violated", "`p[0].b`, which the `assigns` clause");
    function(&pair(""), "violated", "assigns");
    caller(&pair("$assigns(p->b)"), "t v = {7, 7}; f(&v); y = v.a;", "y = 7", "proved", "");
}

#[test]
fn a_caller_proves_the_precondition_and_gets_the_postcondition() {
    let half = "int f(int a) $requires(a <= 200) $ensures(2 * (long)$return_value <= a + 1) { return a / 2; }";
    caller(half, "y = x <= 200 ? f(x) : 0;", "y <= 100", "proved", "");
    caller(half, "y = f(x);", "TRUE", "violated", "precondition of `f`");
    caller(half, "y = f(x / 2);", "y < 63", "violated", "");
}

#[test]
fn a_failure_from_a_weak_annotation_says_so() {
    let culprit = |run: Finished| run.obligation("PO_R_fulfills_C")["counterexample"]["blame"]["culprit"].clone();
    let function = |ensures: &str, result: &str| format!("int f(int a) $ensures({ensures}) {{ return {result}; }}");
    assert_eq!(culprit(run(&function("$return_value >= 0", "a & 1"), "y = f(x);", "y <= 1")), "contracts");
    assert_ne!(culprit(run(&function("$return_value == (a & 3)", "a & 3"), "y = f(x);", "y <= 1")), "contracts");
    let body = "y = 0; for (int i = 0; i < x; i++) $loop_invariant(0 <= i) $decreases(x - i) y = 1;";
    assert_eq!(culprit(run("", body, "y <= 1")), "contracts");
}

#[test]
fn fresh_objects_must_be_valid_and_separate() {
    let both = "void f(int *p, int *q) $requires($is_fresh(p, 2 * sizeof(int)) && $is_fresh(q, sizeof(int))) \
                $assigns(*p, *q) $ensures(*p == 1 && *q == 2) { *p = 1; *q = 2; }";
    function(both, "proved", "");
    caller(both, "int a[3] = {0}; f(a, a + 2); y = a[0] + a[1] + a[2];", "y = 3", "proved", "");
    caller(both, "int a[3] = {0}; f(a, a);", "FALSE", "violated", "overlaps");
    caller(both, "int a[3] = {0}; f(a, x ? a + 2 : a + 1);", "TRUE", "violated", "overlaps");
    caller(both, "int a[3] = {0}; f(a + 2, a);", "TRUE", "violated", "too small");
    caller(both, "int a[3] = {0}; f(a, 0);", "TRUE", "violated", "null");
}

#[test]
fn a_contract_does_not_hide_an_uninitialised_read() {
    let with = |code: &str| format!("void f(int *p, int a) {FRESH} $assigns(*p) $ensures(a ==> *p == 1) {{ {code} }}");
    caller(&with("*p = 1;"), "int t; f(&t, 1); y = t;", "y = 1", "proved", "");
    caller(&with("*p = *p ? 1 : 1;"), "int t; f(&t, 1);", "TRUE", "violated", "before it is initialised");
    caller(&with("if (a) *p = 1;"), "int t; f(&t, x); y = t;", "TRUE", "violated", "before it is initialised");
}

#[test]
fn a_buffer_may_have_any_bounded_length() {
    let clear = |last: &str| {
        format!(
            "void f(uint8_t *p, int n) $requires(0 <= n && n <= 12 && $is_fresh(p, n)) $assigns($object_upto(p, n))
                 $ensures($forall {{ int k; (0 <= k && k < n) ==> p[k] == 0 }}) {{
                 for (int i = 0; i < {last}; i++) $loop_invariant(0 <= i && i <= n + 1) $decreases(n - i)
                     $loop_invariant($forall {{ int k; (0 <= k && k < i && k < n) ==> p[k] == 0 }}) p[i] = 0;
             }}"
        )
    };
    function(&clear("n"), "proved", "");
    function(&clear("n - 1"), "violated", "postcondition");
    function(&clear("n + 1"), "violated", "out of bounds");
    caller(&clear("n"), "uint8_t a[3] = {1, 2, 3}; f(a, 2); y = a[1] + a[2];", "y = 3", "proved", "");
}

#[test]
fn a_loop_with_an_invariant_is_not_unrolled() {
    let count = |clauses: &str| format!("y = 0; for (int i = 0; i < x * 1000; i++) {clauses} y += 2;");
    let invariant = "$loop_invariant(0 <= i && i <= x * 1000 && y == 2 * i)";
    let complete = format!("{invariant} $decreases(x * 1000 - i)");
    caller("", &count(&complete), "y = 2000 * x", "proved", "");
    caller("", &count(&format!("$assigns(i, y) {complete}")), "y = 2000 * x", "proved", "");
    caller("", &count(&format!("$assigns(i) {complete}")), "TRUE", "violated", "`y`, which the `assigns` clause");
    caller("", &count(invariant), "y = 2000 * x", "unknown", "not shown to end");
    caller("", &count(&format!("{invariant} $decreases(i)")), "TRUE", "violated", "does not decrease");
    caller("", &count("$loop_invariant(i > 0) $decreases(x * 1000 - i)"), "TRUE", "violated", "on entry");
    caller("", &count("$loop_invariant(y == 0 && i == 0) $decreases(x * 1000 - i)"), "TRUE", "violated", "not kept");
}

#[test]
fn a_measure_covers_the_side_effects_of_the_test() {
    let endless = "int i; i = 5; while ((i = 5)) $loop_invariant(i >= 0) $decreases(i) i--;";
    caller("", endless, "FALSE", "violated", "does not decrease");
    caller("", "int n = x; while (n-- > 0) $loop_invariant(n >= 0) $decreases(n) {}", "TRUE", "proved", "");
}

#[test]
fn an_invariant_covers_every_way_out_of_its_loop() {
    let search = "y = -1; int i = 0; do $loop_invariant(0 <= i && i < 300 && y == $loop_entry(y)) $decreases(300 - i) { \
                  if (i == x + 100) { y = i; return; } } while (++i < 300);";
    caller("", search, "y = -1 | y = x + 100", "proved", "");
    caller("", search, "y != 299", "violated", "");
    // `b` changes only once `a` has, so one look at the loop does not find it.
    let late = "int a = 0, b = 0; for (int i = 0; i < x; i++) $loop_invariant(i >= 0) $decreases(x - i) { if (a) b = 1; a = 1; } y = b;";
    assert_ne!(run("", late, "y = 0").obligation("PO_R_fulfills_C")["verdict"], "proved");
}

#[test]
fn an_invariant_does_not_hide_an_order_of_evaluation() {
    let function = |invariant: &str, body: &str| {
        format!(
            "int f(int *p) {{ int t = 0; for (int i = 0; i < 1; i++) $assigns(i, t, *p)
                 $loop_invariant(0 <= i && i <= 1 && {invariant}) $decreases(1 - i) {body}; return 0; }}"
        )
    };
    caller(&function("*p == i", "++*p"), "int a = 0; y = f(&a) + a;", "y = 1", "unknown", "order of evaluation");
    let divides = function("1", "t = 1 / *p").replace(", *p)", ")");
    caller(&divides, "int a = 1; y = f(&a) + (a = 0);", "TRUE", "unknown", "order of evaluation");
}

#[test]
fn misused_annotations_are_errors() {
    let rejected = |shared: &str, body: &str, words: &str| run(shared, body, "TRUE").exits(2).complains(words);
    rejected("int f(int a) $requires($return_value) { return a; }", "", "belongs in `__CPROVER_ensures`");
    rejected("int f(int a) $requires($old(a)) { return a; }", "", "belongs in `__CPROVER_ensures`");
    rejected("void f(int a) $ensures($return_value) {}", "", "returns no value");
    rejected("void f(int a) $ensures(a++) {}", "", "side effects");
    rejected("void f(int a) $ensures(b) {}", "", "`b` is not declared");
    rejected("void f(int a) $loop_invariant(a) {}", "", "belongs to a loop");
    rejected("", "while (x) $ensures(1) {}", "belongs to a function");
    rejected("", "if (x) $loop_invariant(1) {}", "between the head and the body");
}
