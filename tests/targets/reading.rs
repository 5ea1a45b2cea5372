//! The preprocessor reads what the user's compiler would.

use crate::common::{Finished, Sandbox, has};
use std::process::Command;

/// Verifies that `y = value` sets `y` to `expected`, after `shared`.
pub fn check(sandbox: &Sandbox, shared: &str, value: &str, expected: i64, options: &[&str]) -> Finished {
    let contract = format!("contract C {{ output y : int64  invariant i : y = {expected} }}");
    sandbox.write(
        "model.sys",
        format!("{shared}\n{contract}\nreactor R {{ output y : int64  contract C {{= y = {value}; =}} }}"),
    );
    sandbox.verify(options)
}

fn with_header(header: impl AsRef<[u8]>, value: &str, expected: i64) -> Finished {
    check(Sandbox::new().write("a.h", header), "{=\n#include \"a.h\"\n=}", value, expected, &[])
}

#[test]
fn conditions_have_the_values_that_gcc_gives_them() {
    let conditions = [
        "-1 < 0u",
        "-1 / 2u > 5",
        "(1 ? -1 : 0u) > 0",
        "1 << 63 < 0",
        "-8 >> 1 == -4",
        "1 << -1 == 0",
        "-7 % 2 == -1",
        "0 && 1 / 0",
        "1 || 1 / 0",
        "0xffffffffffffffff == -1",
        "~0u > 0",
        "'\\377' < 0",
        "'ab' == 24930",
        "'a' - 98 < 0",
        "L'a' == 97",
        "true",
        "defined A && defined(F) && !defined B",
        "HAS_A",
        "F(2) == 3",
        "F",
        "A * 2 == 3",
        "1 | 2 ^ 3 & 4 == 4",
        "0 ? 0 : 0 ? 0 : 2",
        "010 + 0b11 == 11",
        "__has_include(\"a.h\")",
        "__has_include(\"b.h\")",
        "__has_include(<stdint.h>)",
        "__has_attribute(packed)",
        "__has_attribute(nothing)",
        "defined __has_include",
        "__has_builtin(__builtin_expect)",
        "defined __has_feature",
        "__LINE__ % 4 == 1",
        "defined bool",
        "INT_MAX",
    ];
    let test = |(bit, condition)| format!("#if {condition}\n| 1LL << {bit}\n#endif\n");
    let tests: String = conditions.into_iter().enumerate().map(test).collect();
    let header =
        format!("#define A 1 + 1\n#define F(x) (x + 1)\n#define HAS_A defined(A)\nconst long long v = 0\n{tests};\n");
    if has("gcc") {
        let sandbox = Sandbox::new();
        sandbox.write("a.h", header).write("a.c", "#include \"a.h\"\nint main() { __builtin_printf(\"%lld\", v); }");
        Finished::of(Command::new("gcc").arg("a.c").current_dir(sandbox.path(""))).exits(0);
        let expected = Finished::of(&mut Command::new(sandbox.path("a.out"))).stdout.parse().unwrap();
        check(&sandbox, "{=\n#include \"a.h\"\n=}", "v", expected, &["--target", "x86_64-linux"]).exits(0);
    }
}

#[test]
fn the_prelude_gives_way_to_included_code() {
    with_header("#ifndef bool\ntypedef unsigned char bool;\n#endif\nbool low(int v) { return v; }", "low(258)", 2)
        .exits(0);
    with_header("#ifndef TRUE\n#define TRUE 0xFF\n#endif", "TRUE", 255).exits(0);
    with_header("typedef enum { TRUE = 7, FALSE } bool;", "(bool)FALSE", 8).exits(0);
    with_header("typedef unsigned short uint8_t;", "(uint8_t)0x1234", 0x1234).exits(0);
    with_header("#ifndef bool\n#include <stdbool.h>\n#endif\nbool any(int v) { return v; }", "any(256)", 1).exits(0);
    with_header("#ifdef TRUE\n#error\n#endif\nuint8_t one(void) { return true; }", "one() + TRUE", 2).exits(0);
    with_header("#ifndef assert\n#define assert(c) ((void)0)\n#endif", "0; assert(y)", 0).exits(1).prints("assert");
}

#[test]
fn a_file_is_bytes() {
    let header = b"/* 90 \xb0C, \x83\x65\x83\x58 */\nconst unsigned char text[] = \"\xe9\x95\\\x8e1\";";
    with_header(header, "text[0] + text[2] + text[3]", 0xe9 + 0x8e + 0x31).exits(0);
}

#[test]
fn what_the_build_may_read_otherwise_is_unknown() {
    with_header("#if BYTE_ORDER == BIG_ENDIAN\n#endif", "0", 0).exits(3).prints("`BYTE_ORDER` with `BIG_ENDIAN`");
    with_header("enum { SLOW, FAST };\n#define MODE FAST\n#if MODE != SLOW\n#endif", "0", 0).exits(3).prints("`FAST`");
    with_header("#if defined ORDER && ORDER == BIG\n#endif", "0", 0).exits(0);
    with_header("#if __has_include(<sys/types.h>)\n#endif", "0", 0).exits(3).prints("--cc");
    with_header("#pragma scalar_storage_order big-endian", "0", 0).exits(3).prints("scalar_storage_order");
    with_header("#pragma mark it's fine\n_Pragma(\"GCC diagnostic push\")", "0", 0).exits(0);
}

#[test]
fn an_option_must_not_clash_with_a_definition() {
    let with = |shared, option| check(&Sandbox::new(), shared, "LIMIT", 100, &["-D", option]);
    with("defines { LIMIT : int := 100 }", "LIMIT=500").exits(2).complains("`-D LIMIT=500` clashes");
    with("defines { LIMIT : int := 100 }", "LIMIT=100").exits(0);
    with("{=\n#define LIMIT 100\n=}", "LIMIT=500").exits(2).complains("undoes `-D LIMIT`");
    with("{=\n#undef LIMIT\n#define LIMIT 100\n=}", "LIMIT=500").exits(0);
}

#[test]
fn one_included_c_file_must_not_change_another() {
    let both = |first: &str, second: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("a.c", first).write("b.c", second).write("inner.h", "#pragma once\n#define DEPTH 16");
        sandbox.write("outer.h", "#ifndef OUTER_H\n#define OUTER_H\n#include \"inner.h\"\n#endif");
        check(&sandbox, "{=\n#include \"a.c\"\n#include \"b.c\"\n=}", "0", 0, &[])
    };
    let (default, outer) = ("#ifndef DEPTH\n#define DEPTH 4\n#endif", "#include \"outer.h\"\n");
    both("#define DEPTH 16", default).exits(2).complains("the macro `DEPTH` of a.c changes b.c").complains("source");
    both("#define count total", "int count;").exits(2).complains("`count`");
    both(outer, default).exits(2).complains("`DEPTH`");
    both(outer, &format!("{outer}{default}")).exits(0);
    both("#define N 1\nint a[N];", "#define N 2\nint b[N];").exits(0);
}

#[test]
fn a_variable_may_be_named_like_a_system() {
    crate::common::verify("reactor R { output unix, linux : int {= unix = linux; =} }").exits(0);
}
