//! What valid C computes, where it fails, and where the front end gives up.

use crate::step::expect;

const INT_MIN: i128 = i32::MIN as i128;
const INT_MAX: i128 = i32::MAX as i128;

#[test]
fn promotions_and_conversions() {
    expect(&[
        ("y = x / 2 * 100 + x % 2;", -7, "-301"),
        ("y = -7 / 2 * 100 + -7 % 2;", 0, "-301"),
        ("y = 7 / x * 100 + 7 % x;", -2, "-299"),
        ("int8_t b = -128, a = x; b /= a; y = b;", -1, "-128"),
        ("uint8_t b = 200; int a = x; b /= a; y = b;", -2, "156"),
        ("uint8_t b = 200; int8_t a = x; b += a; y = b;", 100, "44"),
        ("int8_t b = x; b++; y = b;", 127, "-128"),
        ("bool b = x; b += 2; y = b; b--; b--; y += b;", 256, "2"),
        ("y = x < 1u;", -1, "0"),
        ("y = x < 1L;", -1, "1"),
        ("y = (long)x < 1u;", -1, "1"),
        ("uint8_t b = x; y = ~b;", 1, "-2"),
        ("y = ~(unsigned)x;", 1, "4294967294"),
        ("y = -(unsigned)x;", 1, "4294967295"),
        ("y = x ? -1 : 1u;", 1, "4294967295"),
        ("uint64_t a = x; y = a * a;", -3, "9"),
        ("y = (uint64_t)x << 63;", -1, "-9223372036854775808"),
        ("y = x >> 1;", -7, "-4"),
        ("y = 0x80000000 + x;", INT_MIN, "0"),
        ("y = 2147483648 + x;", 1, "2147483649"),
        ("char c = x; y = c + '\\xff';", 255, "-2"),
        ("typedef enum { A, B } e; @ e v = A; y = v - 1;", 0, "4294967295"),
        ("typedef enum { A = -1, B } e; @ e v = B; y = v - 1;", 0, "-1"),
        (
            "struct f { unsigned a : 3; int b : 3; bool c : 1; }; @ struct f v = {x, x, x}; y = v.a - 7 + v.b * 10 + v.c * 100;",
            14,
            "79",
        ),
        ("y = sizeof(THREE) + sizeof(LEAST) * 10 + sizeof s * 100 + sizeof(s[0] + s[1]) * 1000;", 0, "4441"),
        ("struct p { char a; long b; short c[3]; }; @ y = sizeof(struct p);", 0, "24"),
        (
            "#if THREE == 3 && LEAST < 0\nint t[THREE] = {THREE};\n#endif\n@ switch (x) { case THREE: y = t[0]; }",
            3,
            "3",
        ),
        ("#include <stdlib.h>\n@ y = abs(x);", -5, "5"),
        ("#define JOIN(a, b) a ## b\n@ y = JOIN(SH, RT_MAX);", 0, "32767"),
        ("#ifdef SH\\\nRT_MAX\nenum { A = 1 };\n#endif\n@ y = A;", 0, "1"),
    ]);
}

#[test]
fn run_time_errors() {
    expect(&[
        ("y = x + 1;", INT_MAX, "error `x + 1`: signed overflow"),
        ("x + 1;", INT_MAX, "error `x + 1`: signed overflow"),
        ("y = -x;", INT_MIN, "error `-x`: signed overflow"),
        ("y = x % -1;", INT_MIN, "error `x % -1`: signed overflow"),
        ("y = LEAST / x;", -1, "error `LEAST / x`: signed overflow"),
        ("uint16_t a = x; y = a * a;", 65535, "error `a * a`: signed overflow"),
        ("y = 1 / x;", 0, "error `1 / x`: division by zero"),
        ("y = x && 1 / x;", 0, "0"),
        ("y = x ? 1 / x : 7;", 0, "7"),
        ("y = 1 << x;", 30, "1073741824"),
        ("y = 1 << x;", 31, "error `1 << x`"),
        ("y = 1u << x;", 31, "2147483648"),
        ("y = 1u << x;", 32, "error `1u << x`: undefined shift"),
        ("y = 1u >> x;", -1, "error `1u >> x`: undefined shift"),
        ("y = 1L << x;", 32, "4294967296"),
        ("y = x << 0;", -1, "error `x << 0`: undefined shift"),
        ("y = s[x];", 4, "error `s[x]`: the index is out of bounds"),
        ("s[x] = 1;", -1, "error `s[x]`: the index is out of bounds"),
        ("int m[2][2] = {0}; y = m[0][x];", 2, "error `m[0][x]`: the index"),
        ("struct { int a[2], b; } v = {0}; int *p = v.a; y = p[x];", 2, "error `p[x]`"),
        ("uint8_t *p = s + x; y = p - s;", 4, "4"),
        ("uint8_t *p = s + x;", 5, "error `s + x`"),
        ("int a = 1, *p = x ? &a : 0; y = *p;", 0, "error `*p`: this pointer is null"),
        ("int t; if (x) t = 1; y = t;", 0, "error `t`: `t` is read before"),
        ("int t; if (x) t = 1; y = t;", 1, "1"),
        ("int t; (void)t; y = 1;", 0, "1"),
        ("int t = t;", 0, "error `t`"),
        ("for (int i = 0; i < 2; i++) { int t; if (!i) t = 1; y = t; }", 0, "error `t`"),
        ("switch (x) { int t = 1; case 0: y = t; }", 0, "error `t`"),
        ("struct { int a, b; } u, v; u.a = 1; v = u; y = v.a; if (x) y = v.b;", 0, "1"),
        ("struct { int a, b; } u, v; u.a = 1; v = u; y = v.a; if (x) y = v.b;", 1, "error `v.b`: `v.b` is read"),
        ("int f(int a) { if (a) return 1; } @ y = f(x);", 0, "error `f(x)`: `f` ends without"),
        ("int f(int a) { if (a) return 1; } @ f(x); y = 2;", 0, "2"),
        ("assert(x > 0 && \"positive\");", 0, "error `x > 0 && \"positive\"`: the assertion fails"),
        ("#define NDEBUG\n#include <assert.h>\n@ assert(x);", 0, "error `x`"),
        ("#define NEXT(v) (v + 1)\n@ y = NEXT(x);", INT_MAX, "error `NEXT(x"),
    ]);
}

#[test]
fn what_holds_on_one_path_is_not_taken_for_another() {
    expect(&[
        ("int t; if (x < 5) t = x; y = x < 5 ? t : x > 5;", 9, "1"),
        ("int t = x; if (t > 9) t = 9; else if (t < 0) t = 0; y = (t <= 9) + 10 * (x <= 9) + 100 * (t == 4);", 20, "1"),
        ("if (x == 3) y = 1; y += 10 * (x == 3) + 100 * (x > 3);", 4, "100"),
        ("uint8_t b = x; if (b < 5) y = x < 5;", 257, "0"),
        ("unsigned u = x; if (u - 1 < 5) y = 1; else y = 2 + (u > 5);", 0, "2"),
        ("if (x > 0) goto on; y = 10; on: y += x > 0;", -1, "10"),
        ("switch (x) { case 1: y = 10; case 2: y += x; }", 1, "11"),
        ("if (x) y = 8 / x; y += 8 / x;", 0, "error `8 / x`: division by zero"),
    ]);
}

#[test]
fn control_flow() {
    let switch =
        "switch (x) { case 0: y += 1; default: y += 10; case 2: case 3: y += 100; break; case 4: return; } y += 1000;";
    let nested = "for (int i = 0; i < 5; i++) { if (i == x) break; if (i == 1) continue; \
                  switch (i) { case 2: continue; case 4: return; } y += 10; } y += 1;";
    expect(&[
        (switch, 0, "1111"),
        (switch, 1, "1110"),
        (switch, 3, "1100"),
        (switch, 4, "0"),
        (nested, 0, "1"),
        (nested, 3, "11"),
        (nested, 4, "21"),
        (nested, 5, "20"),
        ("int n = x; do y++; while (--n > 0);", 0, "1"),
        ("for (int n = x; n; n /= 2) y++;", 1 << 30, "31"),
        ("int n = x; while (1) { if (!n) break; n--; y += 2; }", 100, "200"),
        ("for (int i = 0; i < 5000; i++) { if (i == x) { y = i; break; } }", 4321, "4321"),
        ("for (int i = 0; i < x; i++) y++;", 1024, "1024"),
        ("for (int i = 0; i < x; i++) y++;", 2000, "unknown `for (int i = 0; i < x`: this loop is not shown to end"),
        ("int n = x & 3; while (1) { if (!n--) break; y++; }", 3, "3"),
        ("for (int i = 0; i >= 0; i++) { if (i == (x & 3)) break; y++; }", 3, "3"),
        ("while (x) {}", 1, "unknown `while (x`"),
        ("if (x) for (;;) {} y = 1;", 1, "unknown `for`: this loop goes on past the limit"),
        ("if (x) for (;;) {} y = 1;", 0, "1"),
        ("y = (s[0] = 2, s[0] + 1);", 0, "3"),
        ("int x = 5; y = x;", 1, "5"),
        ("typedef int x; int y(void) { return 1; } @ y = x * 2;", 4, "8"),
    ]);
}

#[test]
fn aggregates_and_pointers() {
    let shapes = "typedef struct { int a; int b[2]; } t; static const t T[] = { 1, 2, 3, [2] = { .b[1] = 9 }, { 4 } }; \
                  static t pick(int i) { return T[i]; } @ y = pick(x).a * 100 + T[x].b[0] * 10 + pick(x).b[1] + sizeof T * 1000;";
    expect(&[
        (shapes, 0, "48123"),
        (shapes, 2, "48009"),
        (shapes, 3, "48400"),
        ("int a = 1, b = 2, *p = x ? &a : &b; *p += 10; y = a * 100 + b;", 0, "112"),
        ("int m[2][3] = {{1, 2, 3}, {4, 5, 6}}; int *row = m[x]; row[1] = 9; y = m[1][1] * 10 + m[0][1];", 1, "92"),
        (
            "int sum(const uint8_t *p, const uint8_t *end) { int t = 0; while (p != end) t += *p++; return t; } \
          @ s[0] = 1; s[1] = 2; s[2] = 4; y = sum(s, &s[x]);",
            2,
            "3",
        ),
        (
            "static const int A[] = {1, 2}, B[] = {3}; static const int *const ALL[] = {A, B, &A[1]}; @ y = ALL[x][0];",
            2,
            "2",
        ),
        ("extern const int T[]; int get(int i) { return T[i]; } const int T[] = {5, 6}; @ y = get(x);", 1, "6"),
        ("static const char HEX[] = \"0123456789abcdef\"; @ y = HEX[x] + sizeof HEX;", 10, "114"),
        ("struct p { int a, b; }; int f(const struct p *p) { return p->b; } @ y = f(&(struct p){ .b = x });", 8, "8"),
        ("int gain = 3; int zero; int get(const int *p) { return *p; } @ y = get(&gain) * get(&x) + zero;", 2, "6"),
        ("void copy(int *to, int *from) { *to = *from; } @ int t; copy(&t, &x); y = t;", 2, "2"),
    ]);
}

#[test]
fn filling_and_copying_fail_or_give_up() {
    let cases = [
        ("memset(s, 0, x);", 5, "error `memset(s, 0, x)`: this goes past the end"),
        ("memset(s, 0, x);", -1, "error `memset(s, 0, x)`: this goes past the end"),
        ("uint8_t t[2] = {0}; memcpy(s, t, x);", 3, "error…past the end"),
        ("int a, *p = x ? &a : 0; memset(p, 0, 0);", 0, "error…this pointer is null"),
        ("memcpy(s + 1, s, x);", 2, "error…onto its own source"),
        ("int t[2]; memset(t, 0, 4 * x); y = t[1];", 1, "error `t[1]`: `t[1]` is read before"),
        ("int t[2], u[2] = {0}; t[0] = 1; memcpy(u, t, sizeof t); y = u[x];", 0, "1"),
        ("int t[2], u[2] = {0}; t[0] = 1; memcpy(u, t, sizeof t); y = u[x];", 1, "error `u[x]`"),
        ("uint8_t t[4]; t[0] = 1; memcpy(s, t, x);", 2, "error…an uninitialised value to `s[1]`"),
        ("bool b; memset(&b, x, 1);", 2, "unknown…a `bool` with another byte"),
        ("int i = 0; memset(s, i++, i);", 0, "unknown…depends on an order"),
        ("y = (memset(s, 1, 4), 0) + s[0];", 0, "unknown…depends on an order"),
    ];
    cases.iter().for_each(|&(body, x, outcome)| expect(&[(&format!("#include <string.h>\n@ {body}"), x, outcome)]));
}

#[test]
fn what_c_leaves_open_is_unknown() {
    let bump = "int bump(int *p) { return ++*p; } int two(int a, int b) { return a - b; } @ int i = 0, j = 0;";
    let copy = "void f(int *restrict to, const int *from) { *to = *from; } @ int a = 1, b = 2;";
    let with = |code: &str| format!("{bump} {code}");
    expect(&[
        ("int i = 0; i = i++;", 0, "unknown `i = i++`: the result depends on an order"),
        ("int i = 0; y = i++ + i;", 0, "unknown `i++ + i`"),
        ("int i = 0; s[i] = i++;", 0, "unknown `s[i] = i++`"),
        ("s[x] = s[0]++;", 0, "unknown"),
        ("s[x] = s[0]++; y = s[0];", 1, "1"),
        ("int i = 0; i = (i++, i + 5); y = i;", 0, "6"),
        ("int i = 0; y = i++ || i++ ? i : 0;", 0, "2"),
        (&with("y = two(bump(&i), bump(&i));"), 0, "unknown"),
        (&with("y = two(i++, i);"), 0, "unknown"),
        (&with("y = bump(&i) + i;"), 0, "unknown"),
        (&with("i += bump(&i);"), 0, "unknown"),
        (&with("i = -1; y = bump(&i) + 1 / i;"), 0, "unknown"),
        (&with("int a[] = { bump(&i), bump(&i) };"), 0, "unknown"),
        (&with("y = two(bump(&i), bump(&j)) + two(1, 2);"), 0, "-1"),
        (&with("i = bump(&i) + 1; y = i;"), 0, "2"),
        ("int *f(void) { int t = 1; return &t; } @ y = *f();", 0, "unknown `*f()`: this pointer outlives `t`"),
        ("int *p; { int t = 1; p = &t; } { int u = 2; y = *p; }", 0, "unknown `*p`"),
        (&format!("{copy} f(&a, &a);"), 0, "unknown `f(&a, &a)`: a `restrict`"),
        (&format!("{copy} f(&a, &b); y = a;"), 0, "2"),
        ("int a, b; y = &a < &b;", 0, "unknown `&a < &b`"),
        ("int a, b; y = &a + 1 == &b;", 0, "unknown"),
        ("int a, b; y = &a == &b;", 0, "0"),
    ]);
}

#[test]
fn valid_c_outside_the_subset_is_unknown_where_it_is_reached() {
    expect(&[
        ("if (x) y = x * 1.5L;", 1, "unknown `1.5L`: floating-point"),
        ("if (x) y = x * 1.5L;", 0, "0"),
        ("float gain(float v) { return v * 2; } @ y = 1;", 0, "1"),
        ("y = 0x80p21474836471;", 0, "error `0x80p21474836471`: this number does not fit"),
        ("#define TINY 0x.01p-99999999999\n@ y = TINY;", 0, "0"),
        ("y = 0x0000000e + 0x0000000E;", 0, "28"),
        ("float f = x; y = f * 1.5;", 3, "4"),
        ("int f(int n) { return n ? f(n - 1) : 0; } @ y = f(x);", 1, "unknown `f(n - 1)`: `f` calls itself"),
        ("int f(int); @ y = f(x);", 1, "unknown `f(x)`: `f` has no body"),
        ("extern int outside; @ y = outside;", 0, "unknown `outside`"),
        ("y = *(int *)0x4000;", 0, "unknown"),
        ("int a[2][x]; y = 1;", 1, "unknown `a[2][x]`"),
        ("typedef int row[++y];", 0, "unknown `row[++y]`: an array whose length"),
        ("if (x) { int (*p)[++y] = 0; }", 1, "unknown…an array whose length"),
        ("if (x) { int (*p)[++y] = 0; }", 0, "0"),
        ("int f(int n, uint8_t a[n++]) { return n; } @ y = f(1, s);", 0, "unknown…an array whose length"),
        ("int f(int n, uint8_t a[n + 1]) { return n; } @ y = f(1, s);", 0, "1"),
        ("#define NDEBUG\n#include <assert.h>\n@ assert(++y);", 0, "unknown `++y`: this has a side effect"),
        ("#define NDEBUG\nint f(int a) { return ++a; } @ assert(f(x));", 0, "0"),
        ("assert(++y);", 0, "1"),
        ("__builtin_expect(x, y++);", 0, "unknown"),
        ("#include <stdio.h>\n@ y = 1;", 1, "1"),
        ("#include <avr/io.h>\nport_t p; @ PORTB = 1;", 0, "unknown…the header `avr/io.h` is not built in"),
        ("typedef int t __attribute__((vector_size(16))); @ if (x) { t v; }", 1, "unknown…the attribute `vector_size`"),
        ("__CPROVER_assume(x > 0);", 0, "unknown"),
    ]);
}

#[test]
fn long_chains_are_ordinary() {
    let arms: String = (0..1000).map(|k| format!("if (x == {k}) y = {}; else ", 2 * k)).collect();
    let returns: String = (0..1000).map(|k| format!("if (x == {k}) {{ y = {k}; return; }}")).collect();
    let cases: String = (0..1000).map(|k| format!("case {k}: y = {k}; break;")).collect();
    let choices: String = (0..10_000).map(|k| format!("x == {k} ? {k} : ")).collect();
    expect(&[
        (&format!("{arms} y = -1;"), 999, "1998"),
        (&returns, 998, "998"),
        (&format!("switch (x) {{ {cases} }}"), 997, "997"),
        (&format!("y = {choices} -1;"), 9999, "9999"),
        (&format!("y = x{};", " + x".repeat(10_000)), 2, "20002"),
        (&format!("y = x{};", " && x".repeat(10_000)), 2, "1"),
        (&format!("y = {}x;", "!".repeat(20_000)), 2, "1"),
        (&format!("static const int T[] = {{ {} }}; @ y = T[x];", "-1, 2, ".repeat(32_768)), 65_535, "2"),
    ]);
}

#[test]
fn a_broken_promise_never_passes() {
    let both = "int f(int *restrict a, int *b) { *a = 1; return *b; } @ int t[2] = {0};";
    expect(&[
        (&format!("{both} y = f(t, t + x);"), 1, "0"),
        (&format!("{both} y = f(t, t + x);"), 0, "unknown…a `restrict` promise is broken: `t[0]`"),
        ("int g; int f(int *restrict a) { *a++ = 1; return g; } @ f(&g);", 0, "unknown…a `restrict` promise"),
        ("int t = 0; { int *restrict p = &t; *p = 1; y = t; }", 0, "unknown…a `restrict` promise"),
        ("int t = 0; { int *restrict p = &t, *q = p; *p = 1; ++*q; } y = t;", 0, "2"),
        ("int g; __attribute__((const)) int f(void) { return g; } @ g = x; y = f();", 0, "unknown…but reads `g`"),
        ("int g; __attribute__((pure)) int f(void) { int t = g; return ++t; } @ g = x; y = f();", 4, "5"),
        ("__attribute__((nonnull)) void f(int *p) {} @ f(0);", 0, "error…declared `nonnull`"),
        ("_Noreturn void f(void) {} @ if (x) f();", 1, "error…declared `noreturn`"),
        ("if (x) __builtin_unreachable();", 1, "error…declared unreachable"),
        ("#include <stdlib.h>\n@ if (x) abort();", 1, "error…this calls `abort`"),
        ("y = __builtin_clz(x);", 0, "error…the zeros of 0"),
        ("y = *(uint32_t *)s;", 0, "unknown…strict aliasing"),
        ("struct a { int v; } a = {1}; struct b { int v; }; y = ((struct b *)&a)->v;", 0, "unknown…strict aliasing"),
        ("union { int i; short h; } u; int *i = &u.i; short *h = &u.h; *i = 1; y = *h;", 0, "unknown…strict aliasing"),
        ("union { int i; short h; } u; int *i = &u.i; short *h = &u.h; *i = 1; *h = 2; y = *h + u.i;", 0, "4"),
        ("typedef short __attribute__((may_alias)) h; @ int t[2] = {7}; y = *(h *)((char *)t + x);", 0, "7"),
        (
            "typedef short __attribute__((may_alias)) h; @ int t[2] = {7}; y = *(h *)((char *)t + x);",
            1,
            "error…not aligned",
        ),
        ("struct __attribute__((packed)) { char c; int i; } v = {0}; int *p = &v.i; y = *p;", 0, "unknown…aligned"),
        ("int f(long a) { return a; } @ y = ((int (*)(char))f)(1);", 0, "unknown…does not match the definition"),
    ]);
}

#[test]
fn bytes_without_a_value_are_not_read() {
    expect(&[
        ("int t; *(char *)&t = 1; y = *(char *)&t;", 0, "1"),
        ("int t; *(char *)&t = 1; y = t;", 0, "error `t`: `t` is read before"),
        ("union { char c; int i; } u = {1}; y = u.i;", 0, "error `u.i`"),
        ("struct { char c; int i; } v = {1, 2}; y = ((char *)&v)[x];", 1, "unknown…padding"),
        ("int t, *p = &t; y = *(char *)&p;", 0, "unknown…the bytes of a pointer"),
        ("int t; y = (long)&t;", 0, "unknown…the address of an object"),
        ("struct { char a[2], b; } v; __builtin_memset(v.a, 0, x);", 3, "error…past the end"),
        ("int t[x]; t[0] = 1; y = t[1];", 1, "error `t[1]`: the index is out of bounds"),
        ("int t[x];", 0, "error `x`: the length of this array is not positive"),
        (
            "#include <stdarg.h>\nint f(int n, ...) { va_list l; va_start(l, n); return va_arg(l, int); } @ y = f(0, 1L);",
            0,
            "unknown…no further argument",
        ),
    ]);
}
