//! Input errors, as users see them.

use crate::common::Sandbox;
use crate::refused;

const MISTAKES: &[&str] = &[
    "contract C { input tick : bool  s -> s :: tikc ==> true }",
    "contract C { inptu tick : bool }",
    "contract C { input x : int  s -> s : x > 0 ==> true }",
    "contract C { input x : int  s -> s :: x > 0 }",
    "contract C { input x : int  s -> s :: x > ==> true }",
    "contract C { input x : int  s -> s :: (x > 0 ==> true }",
    "contract C { input x : int  s -> s :: (x ^ 1) > 0 ==> true }",
    "contract C { input x : int = 5 }",
    "contract C { input x : int\nreactor R { }",
    "contract C { /* input x : int }",
    "reactor R { output y : int {= y = 1; }",
    "reacter R { }",
    "contract C { input x : float := 1e39 }",
    "contract C { input x : sint8 }",
    "contract C { input x : uint8 := 256 }",
    "contract C { input x : int  output x : int }",
    "contract C { input x : int  s -> s :: x % 1.5 = 0 ==> true }",
    "contract C { input x : int  s -> s :: x ==> true }",
    "contract C { input x : int  s -> s :: x && x ==> true }",
    "contract C { input x : int  history x(1)  s -> s :: h_x_2 > 0 ==> true }",
    "contract C { input x : int  s -> s :: true ==> case x > 0 : true; x < 0 : false; esac }",
    "contract C { input x : uint64  s -> s :: x * x > 0 ==> true }",
    "contract C { output y : int  s -> s :: old(y, 0) > 0 ==> true }",
    "contract C { input x : int  contract hold := true ==> true  s -> s :: hodl }",
    "contract C { initial Of  Off -> Off :: true ==> true }",
    "defines { A : int := B  B : int := A + 1 }",
    "variants basic, sport\ncontract C { #[basic, sport] s -> s :: true ==> true }",
    "contract C { input x : int }\nreactor R { input z : int  contract C {= =} }",
    "contract C { input x : int }\nreactor R { output x : int  contract C {= =} }",
    "reactor R { state inner : R }",
    "reactor N { input i : bool  output o : bool {= o = !i; =} }\nreactor R { state a : N }",
    "reactor N { input i : bool  output o : bool {= o = !i; =} }\nreactor R { state a, b : N\n a.o -> b.i\n b.o -> a.i }",
    "reactor N { input i : bool {= =} }\nreactor R { input x : int  state a : N  x -> a.i }",
    "include \"missing.sys\"",
    "contract A { input x int }\ncontract B { s -> s :: 1 ==> true\n s -> s :: true ==> }\ncontract C { s -> s :: nothing ==> 2 }\nreactor R { input x : int {= x = 1; =} }",
];

#[test]
fn messages() {
    let shown = MISTAKES.iter().map(|model| {
        let finished = Sandbox::with_model(model).run(&["check", "model.sys"]).exits(2).complains("model.sys:");
        format!("{model}\n\n{}", finished.stderr)
    });
    insta::assert_snapshot!(shown.collect::<Vec<_>>().join("\n====================\n"));
}

#[test]
fn a_refused_model_writes_nothing() {
    let sandbox = Sandbox::with_model(MISTAKES[0]);
    sandbox.run(&["verify", "--output", "out", "model.sys"]).exits(2);
    assert_eq!(sandbox.list(""), ["model.sys"]);
}

#[test]
fn misuse_is_named() {
    let contract = |members: &str| format!("contract C {{ input x : int, a : int8[4]  output y : int  {members} }}");
    let in_contract = [
        ("state s : int", "no state variables"),
        ("s -> s :: a[x] > 0 ==> true", "can be outside 0..3"),
        ("s -> s :: true ==> forall i in 0..4 : a[i] > 0", "can be outside 0..3"),
        ("s -> s :: a > 0 ==> true", "found an array"),
        ("s -> s :: x[0] > 0 ==> true", "expected an array"),
        ("s -> s :: true ==> forall i in 0..x : true", "must be a constant"),
        ("s -> s :: true ==> forall i in 1..0 : i", "expected a boolean"),
        ("ghost g : int next h  ghost h : int next g", "depends on its own value"),
        ("ghost g : int next y  ghost h : int next g  s -> s :: h > 0 ==> true", "through the ghost `h`"),
        ("ghost g : bool next x", "expected a boolean"),
        ("invariant i : true  invariant i : true", "declared twice"),
        ("history y(1)  s -> s :: h_y_0 > 0 ==> true", "present value"),
        ("s -> s :: y * 0 = 0 ==> true", "present value"),
        ("s -> s :: min(x) > 0 ==> true", "takes 2 arguments"),
        ("s -> s :: old(x, -1) > 0 ==> true", "history depth"),
        ("input h_x_1 : int  history x(1)", "also provided"),
        ("#[v2..v1] s -> s :: true ==> true", "no selection can match"),
    ];
    in_contract.into_iter().for_each(|(members, text)| refused(&contract(members), text));
    let in_model = [
        ("function f(x : int) : int := f(x)", "recursive"),
        ("function f(x : int) : int := old(x)", "cannot use `old`"),
        ("function f(x : int) : bool := x", "expected a boolean"),
        ("function f() : int := x  contract C { input x : int  s -> s :: f() > 0 ==> true }", "`x`"),
        ("function min(x : int) : int := x", "built-in"),
        ("enum A { P } enum B { Q } contract C { input a : A  s -> s :: a = Q ==> true }", "found one of `B`"),
        ("enum A { P } contract C { input a : A := 1 }", "does not fit"),
        ("enum A { P } enum B { P }", "declared twice"),
        ("contract C { input a : int[2] := [1, 2, 3] }", "a list of 3"),
        ("extern reactor R { {= =} }", "neither a body"),
        ("extern reactor R { output y : bool  ltl p : G y }", "real bodies"),
        ("reactor R { arithmetic wrapping }", "C body"),
        ("reactor R { output y : bool  noninterference n : y -> y {= =} }", "is no input"),
        ("reactor R { output Y : int  ltl p : G Y > 0 {= =} }", "`self.Y` names a port"),
        ("reactor R { output y : int  ltl p : G y {= =} }", "expected a boolean"),
        ("reactor R { output y : bool  ltl p : F[3,1] y {= =} }", "temporal bound"),
        ("reactor R { input x : int  output y : int  y -> x }", "a wire starts at"),
        ("reactor R { input x : int  output y : int[2]  x -> y[0] }", "`y[1]` has no driver"),
        ("reactor W { input i : int  output o : int  i -> o } reactor R { state w : W  w.o -> w.i }", "cycle"),
        ("contract C { input x : int } reactor R { input x : int  contract C[x <- x, x <- x] {= =} }", "bound twice"),
    ];
    in_model.into_iter().for_each(|(model, text)| refused(model, text));
}

#[test]
fn another_encoding_is_located() {
    let sandbox = Sandbox::new();
    sandbox.write("model.sys", b"contract C { }\r\n// 20 \xB0C");
    sandbox.run(&["check", "model.sys"]).exits(2).complains("model.sys:2:7 is not UTF-8");
}

#[test]
fn a_broken_item_hides_no_error_of_another_and_causes_none() {
    let model = "defines { LIMIT : int = 5 }\n\
                 contract C { input x : int  s -> s :: x < LIMIT ==> missing }\n\
                 reactor R { output y : int  {= y = LIMIT + absent; =} }\n";
    let checked = crate::common::Sandbox::with_model(model).run(&["check", "model.sys"]).exits(2);
    let checked = checked.complains("a value is given with `:=`").complains("`missing`").complains("`absent`");
    assert_eq!(checked.stderr.matches("error").count(), 3, "{checked}");
}
