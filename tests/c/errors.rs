//! Invalid C, and C past a limit.

use crate::step::expect;

#[test]
fn mistakes_are_located() {
    expect(&[
        ("y = x", 0, "invalid…expected `;`"),
        ("y = (x;", 0, "invalid `(`: this `(` is never closed"),
        ("y = 1; } void f(void) {", 0, "invalid `}`: this `}` closes nothing"),
        ("int count = 0; y = cuont;", 0, "invalid `cuont`: `cuont` is not declared did you mean `count`?"),
        ("#include <stdlib.h>\n@ int count = 0; y = cuont;", 0, "invalid `cuont`"),
        ("uint16 a = 1;", 0, "invalid `uint16`…did you mean `uint16_t`?"),
        ("y = 1;\\\\\n", 0, "invalid…stray"),
        ("y = !\\\x0b\n", 0, "invalid"),
        ("y = THREEE;", 0, "invalid `THREEE`…did you mean `THREE`?"),
        ("int THREE = 1;", 0, "invalid `THREE`…is a macro or an entry of `defines`"),
        ("#define y 1\n@", 0, "invalid…`y` is a macro"),
        ("y = a; y = b;", 0, "invalid `a`…invalid `b`"),
        ("struct p { int speed; } v; v.sped = 1;", 0, "invalid `v.sped`…did you mean `speed`?"),
        ("struct p { int a; } v; y = v + 1;", 0, "invalid `v + 1`: `+` does not apply"),
        ("struct { int a; struct { int a; }; } v;", 0, "invalid…the member `a` is declared twice"),
        ("struct { struct { int speed; }; } v; v.sped = 1;", 0, "invalid `v.sped`…did you mean `speed`?"),
        ("struct { const struct { int a; }; } v = {0}; v.a = 1;", 0, "invalid `v.a`: this is `const`"),
        ("#include <string.h>\n@ memset(x, 0, 4);", 0, "invalid `x`: this has the type `int`"),
        ("int *p = x;", 0, "invalid `x`: this has the type `int`"),
        ("void f(void) {} @ y = f();", 0, "invalid `f()`"),
        ("int f(int a) { return a; } @ y = f(1, 2);", 0, "invalid `f(1, 2)`: `f` takes 1 argument, not 2"),
        ("int f(int); long f(int a) { return a; } @", 0, "invalid `f`…two different types"),
        ("int a; int a;", 0, "invalid `a`: `a` is declared twice"),
        ("const int a = 1; a = 2;", 0, "invalid `a`: this is `const`"),
        ("int a[2] = {1, 2, 3};", 0, "invalid `3`"),
        ("switch (x) { case 1: case 2 - 1: ; }", 0, "invalid `2 - 1`: the value 1 has two"),
        ("switch (1) { case x: ; }", 0, "invalid `x`: a `case` label must be constant"),
        ("static int a = x;", 0, "invalid `x`…must be constant"),
        ("const int a = 1 / 0; @", 0, "invalid `1 / 0`: division by zero"),
        ("break;", 0, "invalid `break;`"),
        ("return 1;", 0, "invalid `return 1;`: a body cannot return a value"),
        ("static_assert(sizeof(long) == 4, \"ILP32\"); @", 0, "invalid…static assertion fails"),
        ("#include \"absent.h\"\n@", 0, "invalid…cannot find the file `absent.h`"),
        ("#if 0x80p21474836471\n#endif\n@", 0, "invalid"),
        ("#define A x ##\n@ y = A;", 0, "invalid…`##`"),
        ("#define A(...) __VA_OPT__(x ##)\n@ y = A(1);", 0, "invalid…`##`"),
        ("#error not for this board\n@", 0, "invalid…not for this board"),
    ]);
}

#[test]
fn inputs_and_constants_are_read_only() {
    expect(&[
        ("x = 1;", 0, "invalid `x = 1`: this writes the input `x`"),
        ("if (0) x++;", 0, "invalid `x++`"),
        ("int *p = &x; *p = 1;", 0, "invalid `*p = 1`: this writes the input `x`"),
        ("#include <string.h>\n@ memset(&x, 0, sizeof x);", 0, "invalid…this writes the input `x`"),
        ("const int t = 1; @ *(int *)&t = 2;", 0, "error…this writes the constant `t`"),
        ("char *t = \"a\"; *t = 2;", 0, "error…this writes the constant `(string)`"),
    ]);
}

#[test]
fn limits_are_named() {
    let doubling: String = (1..60).map(|k| format!("#define M{k} M{0} M{0}\n", k - 1)).collect();
    let tables: String = (0..1000).map(|k| format!("static const int t{k}[65536] = {{1}};")).collect();
    let reads: String = (0..1000).map(|k| format!("y = t{k}[0];")).collect();
    let calls: String = (1..60).map(|k| format!("void f{k}(void) {{ f{0}(); f{0}(); }}", k - 1)).collect();
    let hiding = "#define D1(a) a + a\n#define J(a, b) a ## b\n#define N(n, a) D ## n(a)\n\
                  #define T(f, a) f(a)\n#define V(...) T(__VA_ARGS__)\n";
    let locals: String = (0..1000).map(|k| format!("int t{k}[65536];")).collect();
    let callbacks =
        |name| String::from_iter((1..60).map(|k| format!("typedef void (*{name}{k})({name}{0}, {name}{0});", k - 1)));
    expect(&[
        ("#define ALL(X) X(1) X(2) X(3)\n#define ADD(a) + a * a\n#define T(f, g) f(g)\n@ y = T(ALL, ADD);", 0, "14"),
        (&format!("{hiding}@ y = J(D, 1)(N(1, V(D1, x)));"), 1, "8"),
        (&locals, 0, "unknown…limit of 2000000 scalars in locals"),
        (&format!("typedef int t0, u0; {} {} void f(t59), f(u59); @", callbacks("t"), callbacks("u")), 0, "0"),
        ("for (int i = 0; i < 20000; i++) if (i == x) break;", -1, "unknown…within 8192 iterations"),
        (&format!("y = {}x{};", "(".repeat(100_000), ")".repeat(100_000)), 0, "invalid…limit of 256 levels"),
        (&format!("{}{}", "{".repeat(100_000), "}".repeat(100_000)), 0, "invalid…256 levels"),
        (&format!("y = {}x;", "!".repeat(200_000)), 0, "invalid…limit of 100000 operators"),
        (&format!("#define M0 ;\n{doubling}@ M21;"), 0, "invalid `M21`…limit of 2000000 tokens"),
        (&format!("#define M0\n{doubling}@ y = 1;"), 0, "1"),
        (&format!("#if {}1\n#endif\n@", "!".repeat(200_000)), 0, "invalid…limit of 100000 tokens"),
        (&format!("y = 0{};", " + (int){0}".repeat(60_000)), 0, "invalid…limit of 100000 operators"),
        (&format!("y = {}x;", "~".repeat(90_000)), 0, "unknown…limit of 50000 levels"),
        (&tables, 0, "0"),
        (&format!("{tables} {reads}"), 0, "unknown…limit of 2000000 scalars in globals"),
        ("int a[1000][1000]; y = sizeof a;", 0, "4000000"),
        ("int a[1000][1000]; a[0][0] = 1;", 0, "unknown…limit of 65536 scalars"),
        ("int a[] = { [2000000000] = 1 };", 0, "unknown…limit of 65536 scalars"),
        (&format!("void f0(void) {{}} {calls} @ f59();"), 0, "unknown…limit of 10000000 operations"),
    ]);
}
