//! Code that must compute what gcc's build of it computes.

use crate::common::{Finished, Sandbox};
use crate::step::expect;
use std::process::Command;

const INPUTS: std::ops::RangeInclusive<i128> = 0..=4;

/// Each body has the variables of [`crate::step`].
fn agree(shared: &str, bodies: &[&str]) {
    let run = |body: &&str| {
        let variables = "int64_t y = 0; uint8_t s[4] = {0};";
        let (first, last) = INPUTS.into_inner();
        format!("for (int x = {first}; x <= {last}; x++) {{ {variables} {{ {body} }} printf(\"%ld\\n\", y); }}\n")
    };
    let (headers, runs) = ("#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>", bodies.iter().map(run));
    let sandbox = Sandbox::new();
    sandbox.write("main.c", format!("{headers}\n{shared}\nint main(void) {{\n{}}}\n", runs.collect::<String>()));
    let build = "gcc -std=gnu11 -w -fsanitize=undefined -fno-sanitize-recover=all main.c && ./a.out";
    let finished = Finished::of(Command::new("sh").args(["-c", build]).current_dir(sandbox.path(""))).exits(0);
    let mut results = finished.stdout.lines();
    for body in bodies {
        INPUTS.for_each(|x| expect(&[(&format!("{shared}\n@ {body}"), x, results.next().unwrap())]));
    }
}

#[test]
fn filling_and_copying() {
    let shared = "#include <string.h>
        typedef struct { int8_t a; bool on; int32_t b[2]; } plain;
        typedef struct { unsigned low : 3; int *at; float gain; } mixed;
        static const int16_t TABLE[] = { 5, -6, 7, -8, 9 };
        static void clear(plain *p) { memset(p, 0, sizeof *p); }";
    agree(
        shared,
        &[
            "memset(s, 7, x); y = s[0] + s[1] * 10 + s[2] * 100 + s[3] * 1000;",
            "memset(&s[x], 257, 4 - x); y = s[0] + s[1] * 10 + s[2] * 100 + s[3] * 1000;",
            "memset(&y, x * 60, sizeof y);",
            "int16_t t[3]; memset(&t, -x, sizeof t); y = t[2];",
            "uint32_t m[2][3]; memset(m, x * 63, sizeof m); memset(m[x & 1], 0, sizeof m[0]); y = m[1][2];",
            "plain v; memset((void *)&v, x & 1, sizeof(plain)); y = v.a + v.on + v.b[1];",
            "plain v[2] = { { 1 }, { 2 } }; clear(&v[x & 1]); y = v[0].a + v[1].a;",
            "mixed v[2]; (void)memset(v, 0, sizeof v); y = v[1].low + !v[0].at;",
            "int n = x; mixed u, v; u.low = 5; u.at = &n; memcpy(&v, &u, sizeof v); y = v.low * *v.at;",
            "plain u = { 1, 1, { x, 4 } }, v; memcpy((uint8_t *)&v, (const char *)&u, sizeof u); y = v.b[0] + v.a;",
            "int16_t t[5] = {0}; memcpy(t, TABLE + 1, x * sizeof *t); y = t[0] + t[1] * 10 + t[3] * 100;",
            "int16_t t[5] = {0}; memcpy(&t[4 - x], &TABLE[x], 2); y = t[0] + t[2] * 10 + t[4] * 100;",
            "int a = 1, b = 2, c = 3; memcpy(x ? &a : &b, &c, sizeof c); y = a * 10 + b;",
            "int16_t t[5]; memcpy(t, TABLE, sizeof t); memmove(t + 1, t, 2 * x); y = t[1] + t[2] * 10 + t[4] * 100;",
            "int16_t t[5]; memcpy(&t, &TABLE, sizeof t); memmove(t, t + 1, 2 * x); y = t[0] + t[1] * 10 + t[3] * 100;",
            "char t[4]; memcpy(t, \"abc\", sizeof \"abc\"); y = t[x & 3];",
        ],
    );
}

#[test]
fn anonymous_members() {
    let shared = "typedef struct { char tag; struct { long a; struct { short b, c[2]; }; }; int last; } t;
        static const t T[] = { { 1, 2, 3, 4, 5, 6 }, { .c[1] = 7, 8 }, { 1, { 2, { 3 } }, 4 }, { .a = 1, 2, .tag = 3 }, { .b = 9 } };
        static t pick(int i) { return T[i]; }";
    agree(
        shared,
        &[
            "y = T[x].tag + T[x].a * 10 + T[x].b * 100 + T[x].c[0] * 1000 + T[x].c[1] * 10000 + T[x].last * 100000;",
            "t v = T[x], *p = &v; p->b += 20; short *q = &p->c[1]; *q = 3; y = v.b * 10 + v.c[1];",
            "y = pick(x).b + sizeof(t) * 100 + sizeof T[0].c * 10000;",
        ],
    );
}
