//! Code that must compute what gcc's build of it computes.

use crate::common::{Finished, Sandbox};
use crate::step::expect;
use std::process::Command;

const INPUTS: std::ops::RangeInclusive<i128> = 0..=4;

/// Each body has the variables of [`crate::step`].
pub fn agree(shared: &str, bodies: &[&str]) {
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

#[test]
fn bytes_of_other_types() {
    let shared = "#include <string.h>
        #include <stddef.h>
        typedef union { uint32_t word; int16_t half[2]; uint8_t byte[4]; struct { unsigned a : 3, b : 11; int c : 7; } f; } reg;
        typedef struct { char tag; int32_t value; int *at; } event;
        typedef struct node { struct node *next; } node;
        typedef struct { int key; node link; } item;
        typedef struct { uint8_t kind; union { int *at; uint8_t small; } as; } tagged;";
    agree(
        shared,
        &[
            "reg r = { 0x89abcdefu * (x + 1) }; y = r.half[1] + r.byte[x & 3] * 3 + r.f.b * 5 + r.f.c * 7;",
            "reg r = { 0 }; r.f.c = -x; r.f.a = 13; r.byte[3] = 200; y = r.word;",
            "reg r = { .half = { 1, 2 }, .byte[1] = 3 }; y = r.word + x;",
            "uint32_t w; uint8_t *p = (uint8_t *)&w; for (int i = 0; i < 4; i++) p[i] = x + 70 * i; y = w;",
            "int16_t t[3] = { -2, 300, 7 }; y = ((const signed char *)t)[x];",
            "int t[2] = { -1, -1 }; memset(t, 0, x + 1); y = t[0] + 3L * t[1];",
            "s[0] = x; s[3] = 200; int32_t w; memcpy(&w, s, 4); y = w;",
            "uint8_t m[2][3] = { 0 }; memset(m[0], 7, x + 1); y = m[1][1] + m[0][2];",
            "int a = 1, b = 2; event e = { 1, 2, x & 1 ? &a : &b }, f; uint8_t q[2 * sizeof e];
             memcpy(q + sizeof e * (x / 3), &e, sizeof e); memcpy(&f, q + sizeof e * (x / 3), sizeof f); y = *f.at + f.value;",
            "item t[2] = { { 5 }, { 6 } }; node *n = &t[x & 1].link; y = ((item *)((char *)n - offsetof(item, link)))->key;",
            "int a = 9; tagged t = { 0, { &a } }; if (x) t.as.small = x; y = x ? t.as.small : *t.as.at;",
            "float f = 1.5f; uint32_t w; memcpy(&w, &f, 4); y = w;",
            "s[1] = x; y = (memcmp(s, \"\\0\\2\", 2) > 0) - (memcmp(s, \"\\0\\2\", 2) < 0);",
            "char t[9] = \"abcd\"; t[x] = 0; y = strlen(t) * 10 + (strcmp(t, \"ab\") == 0) + !strchr(t, 'c') * 100;",
            "char t[9]; strncpy(t, \"abc\", x + 1); t[x + 1] = 0; strcat(t, \"z\"); y = strlen(t) * 1000 + t[x];",
        ],
    );
}

#[test]
fn layouts() {
    let shared = "#include <stddef.h>
        struct __attribute__((packed)) p { char a; int b; short c : 9; long d : 33; };
        struct q { char a; int b : 30; char c : 3; long : 0; char d; short : 3; };
        struct r { char a; _Alignas(16) char b; int c __attribute__((packed)); long double d; uint8_t rest[]; };
        #pragma pack(push, 2)
        struct t { char a; long b; int c : 30; int d : 30; };
        #pragma pack(pop)
        typedef enum { A, B = 200 } __attribute__((packed)) small;
        enum wide { LOW = -1, HIGH = 1L << 40 };
        typedef int byte __attribute__((mode(QI)));";
    agree(
        shared,
        &[
            "y = sizeof(struct p) * 10000 + sizeof(struct q) * 100 + offsetof(struct q, d);",
            "y = sizeof(struct r) * 1000000 + offsetof(struct r, c) * 10000 + offsetof(struct r, rest[2]) * 100 + _Alignof(struct r);",
            "y = sizeof(struct t) * 100 + (size_t)&((struct t *)0)->b;",
            "y = sizeof(small) + sizeof(enum wide) * 10 + sizeof(byte) * 100 + sizeof HIGH * 1000 + (small)(x + 254) * 10000;",
            "struct p v = { 1, x, -x, -1 }; y = ((uint8_t *)&v)[5 + x];",
            "struct { uint64_t t : 40; } v = { -1 }; y = v.t + x;",
        ],
    );
}

#[test]
fn jumps() {
    agree(
        "",
        &[
            "if (x == 1) goto a; if (x == 2) goto b; y += 1; a: y += 10; b: y += 100;",
            "int n = x; goto test; again: y += n--; test: if (n) goto again;",
            "int i = 0; if (x & 1) goto in; for (; i < x; i++) { y += 10; in: y++; }",
            "if (x < 2) { if (x) goto other; y = 1; } else { y = 20; other: y += 300; }",
            "int n = x + 3; switch (x % 3) { case 0: do { y += 1; case 2: y += 10; case 1: y += 100; } while ((n -= 3) > 0); }",
            "for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) { if (i + j == x) goto out; y++; } y = -y; out: y *= 2;",
            "switch (x) { case 0: goto next; case 1: y = 5; next: y++; break; default: if (x == 3) goto next; y = 9; }",
            "y = 1 + ({ __label__ done; int t = x; if (t > 2) goto done; t *= 7; done: t; });",
            "for (int i = 0; i < 4; i++) y += ({ if (i == x) continue; i * i; });",
        ],
    );
}

#[test]
fn calls_and_built_ins() {
    let shared = "#include <stdarg.h>
        #include <stdatomic.h>
        typedef struct { int a, b; } pair;
        static int twice(int v) { return 2 * v; }
        static int square(int v) { return v * v; }
        static int (*const TABLE[])(int) = { twice, square, [2 ... 4] = &twice };
        static long rest(int n, va_list list) { long t = 0; while (n--) t = 10 * t + va_arg(list, int); return t; }
        static long digits(int n, ...) { va_list list; va_start(list, n); long t = rest(n, list); va_end(list); return t; }
        static int second(int n, ...) { va_list l; va_start(l, n); pair p = va_arg(l, pair); return p.b + *va_arg(l, int *); }
        static pair GIVEN = (pair){ 3, 4 };
        #define KIND(v) _Generic((v), char: 1, signed char: 2, long: 3, long long: 4, const char *: 5, default: 6)";
    agree(
        shared,
        &[
            "int (*f)(int) = x > 2 ? square : TABLE[x]; y = (*f)(x + 2) + (f == twice) * 100;",
            "y = digits(x, 1, (char)2, 3, 4);",
            "int n = x; y = second(0, GIVEN, &n);",
            "y = KIND((char)x) + KIND(1L) * 10 + KIND(1LL) * 100 + KIND((const char *)0) * 1000 + KIND('a') * 10000;",
            "y = __builtin_clz(x + 1) + __builtin_ctzl(8L << x) * 100 + __builtin_popcount(x * 29) * 10000 + __builtin_ffs(x) * 1000000;",
            "y = __builtin_bswap32(0x01020304u * x) + __builtin_parity(x);",
            "uint8_t t; y = __builtin_mul_overflow(x, 100, &t) * 1000; y += t;",
            "uint64_t t; y = __builtin_mul_overflow(UINT64_MAX / 2, (uint64_t)x, &t); y += t >> 60;",
            "atomic_int n = 2; int e = x; y = atomic_compare_exchange_strong(&n, &e, 7); y += atomic_fetch_sub(&n, 1) * 10; y += n * 100 + e * 1000;",
            "y = (x ?: 9) + (int)(2.5 * 4.1) + (uint8_t)(1e3f / 7) * 100 + (0.1 + 0.2 > 0.3);",
            "int t[x + 1]; for (int i = 0; i <= x; i++) t[i] = i; y = t[x] + t[x / 2] * 10;",
            "static int count; count = x; __asm__ volatile(\"\" : \"+r\"(count) :: \"memory\"); y = count;",
        ],
    );
}
