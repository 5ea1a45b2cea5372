//! C as firmware has it: who owns a global, `volatile`, stubs, linking and large buffers.

use crate::common::{Sandbox, has};

const PROVED: &str = "proved";
const VIOLATED: &str = "violated 1";
const UNKNOWN: &str = "unknown";

/// A reactor without a contract. `text` is its shared code, a `@` and its body.
fn model(declarations: &str, text: &str) -> String {
    let (shared, body) = text.split_once('@').unwrap();
    format!(
        "{declarations}\n{{=\n{shared}\n=}}\nreactor R {{ input x : int32, b : uint8  output y : int32 {{={body}=}} }}"
    )
}

fn expect_in(sandbox: &Sandbox, declarations: &str, cases: &[(&str, &str)]) {
    for (verdict, text) in cases {
        let found = sandbox.write("model.sys", model(declarations, text)).verify(&[]).verdicts();
        assert_eq!(found, [format!("PO_R_no_errors {verdict}")], "{text}");
    }
}

fn expect(declarations: &str, cases: &[(&str, &str)]) {
    expect_in(&Sandbox::new(), declarations, cases);
}

#[test]
fn a_global_that_uncalled_code_may_change_is_arbitrary() {
    let changed_by = |other: &str| format!("static int limit; {other} @ assert(limit == 0);");
    for other in [
        "void set(void) { limit++; }",
        "int *leak(void) { return &limit; }",
        "static int *const p = &limit; int *leak(void) { return p; }",
        "static int *const p = &limit; void set(void) { *p = 3; }",
        "void set(void) { struct { _Complex float z; int *p; } s = { 0, &limit }; }",
        "void set(void) { int all[] = { 1, __builtin_unknown(), limit++ }; }",
        "static int *const p = &limit; static void fill(int *q) { __builtin_memset(q, 1, 4); } void set(void) { fill(p); }",
        "static void handler(void) { limit = 1; } void (*const vectors[])(void) = { handler };",
    ] {
        expect("", &[(VIOLATED, &changed_by(other))]);
    }
    let alias = "extern int other __attribute__((alias(\"limit\"))); void set(void) { other = 1; }";
    expect("", &[(UNKNOWN, &changed_by(alias))]);
    expect("", &[(PROVED, &changed_by("int get(void) { return limit; }"))]);
}

#[test]
fn a_variable_in_a_section_of_its_own_starts_without_a_value() {
    for (verdict, section, declaration, body) in [
        (UNKNOWN, ".ccmram", "static int n IN = 1;", "assert(n == 1);"),
        (UNKNOWN, ".ccmram", "extern int n IN; int n = 1;", "assert(n == 1);"),
        (UNKNOWN, ".dma", "static volatile int n IN;", "y = n; n = 0;"),
        (UNKNOWN, ".dma", "static int n[4] IN;", "n[b & 3] = 1; y = n[0];"),
        (UNKNOWN, ".bss.noinit", "static int n IN;", "y = n;"),
        (UNKNOWN, ".noinit", "const int n IN;", "y = n;"),
        (PROVED, ".noinit", "static int n[4] IN;", "n[b & 3] = 1; assert(n[b & 3]);"),
        (PROVED, ".data.fast", "static int n IN = 1;", "assert(n == 1);"),
        (PROVED, ".settings", "static const int n IN = 1;", "assert(n == 1);"),
    ] {
        expect(
            "",
            &[(verdict, &format!("#define IN __attribute__((section(\"{section}\")))\n{declaration} @ {body}"))],
        );
    }
}

#[test]
fn on_avr_a_plain_access_reaches_only_the_ram() {
    expect(
        "target \"avr\"",
        &[
            (UNKNOWN, "uint8_t t __attribute__((section(\".eeprom\"))) = 1; @ y = t;"),
            (UNKNOWN, "const uint8_t t[2] __attribute__((section(\".progmem.data\"))) = { 1 }; @ y = t[b & 1];"),
            (UNKNOWN, "extern const uint8_t t[2] __attribute__((progmem)); const uint8_t t[2] = { 1 }; @ y = t[1];"),
            (UNKNOWN, "const __flash struct { uint8_t a[2]; } t = { { 1 } }; @ const uint8_t *p = t.a; y = *p;"),
            (UNKNOWN, "const uint8_t t[2] = { 1 }; @ const __flash uint8_t *p = t; y = *p;"),
            (
                PROVED,
                "const __flash uint8_t t[2] = { 1 }, *const __flash all[] = { t, 0 }; @ assert(**all && !all[1]);",
            ),
        ],
    );
}

#[test]
fn hardware_that_gets_an_address_may_write_there() {
    let given = |channel: &str, memory: &str| {
        format!(
            "struct dma {{ volatile void *memory; const void *source; }}; static char line[4];\n{channel}
            @ channel.{memory}; assert(line[0] == 0);"
        )
    };
    for channel in ["#define channel (*(volatile struct dma *)0x4000)", "extern volatile struct dma channel;"] {
        expect("", &[(UNKNOWN, &given(channel, "memory = line")), (PROVED, &given(channel, "source = line"))]);
    }
}

#[test]
fn an_attribute_that_asks_for_fast_math_is_not_followed() {
    let with = |option| format!("__attribute__((optimize({option}))) int f(float a) {{ return a != a; }} @ y = f(x);");
    expect("", &[(UNKNOWN, &with("\"O2\", \"fast-math\"")), (UNKNOWN, &with("\"Ofast\"")), (PROVED, &with("3"))]);
}

#[test]
fn a_promise_to_the_optimiser_is_not_taken_on_trust() {
    expect("", &[(UNKNOWN, "@ __attribute__((assume(x > 0))); y = x;"), (UNKNOWN, "@ [[gnu::assume(x > 0)]]; y = x;")]);
    expect("", &[(PROVED, "@ switch (b) { case 0: y = 1; __attribute__((fallthrough)); default: y = 2; }")]);
}

#[test]
fn the_qualifiers_of_each_declaration_of_a_global_count() {
    let sandbox = Sandbox::new();
    sandbox.write("timer.c", "int ticks; void tick(void) { ticks++; }");
    let twice = |qualifier| format!("extern {qualifier} int ticks; @ y = ticks; assert(y == ticks);");
    let cases = [(PROVED, &*twice("")), (VIOLATED, &twice("volatile")), (UNKNOWN, &twice("const"))];
    expect_in(&sandbox, "source \"timer.c\"", &cases);
}

#[test]
fn a_member_that_only_uncalled_code_changes_is_arbitrary() {
    let globals = "static struct { uint8_t count, limit, low : 4, high : 4, table[3]; union { uint8_t a; int8_t c; } u; } s, all[2];";
    let writes = "s.count++; s.low++; s.table[0] = b; all[b & 1].count++;";
    for (verdict, other, read) in [
        (VIOLATED, "s.limit = v;", "s.limit"),
        (VIOLATED, "s.limit = v; s.count = 0;", "s.limit"),
        (VIOLATED, "uint8_t *p = &s.limit; *p = v;", "s.limit"),
        (VIOLATED, "s.high = v;", "s.high"),
        (VIOLATED, "s.table[2] = v;", "s.table[2]"),
        (VIOLATED, "s.u.a = v;", "s.u.c"),
        (VIOLATED, "all[v].limit = v;", "all[1].limit"),
        (PROVED, "s.limit = v;", "s.high"),
        (PROVED, "s.table[2] = v;", "s.table[1]"),
        (PROVED, "all[0].limit = v;", "all[1].limit"),
        // These write the reactor's state too, so the result assumes that they are not called.
        (PROVED, "s.table[v] = v;", "s.table[2]"),
        (PROVED, "s = all[v];", "s.limit"),
    ] {
        expect(
            "",
            &[(verdict, &format!("{globals} void set(uint8_t v) {{ {other} }} @ {writes} assert({read} == 0);"))],
        );
    }
}

#[test]
fn other_code_may_run_between_init_and_the_first_step() {
    for (globals, limit) in [
        ("static uint8_t count, limit;", "limit"),
        ("static struct { uint8_t n, limit; } s;\n#define count s.n", "s.limit"),
    ] {
        let model = format!(
            "{{=\n{globals}\nvoid set(uint8_t v) {{ {limit} = v; }} =}}
            reactor R {{ state seen : uint8  init {{= seen = {limit}; =}}  {{= count++; assert(seen == {limit}); =}} }}"
        );
        let run = Sandbox::with_model(&model).verify(&["--checker", "builtin,cbmc"]).exits(1);
        assert_eq!(run.verdicts(), ["PO_R_no_errors violated 1"]);
        assert!(!run.json().to_string().contains("uncalled-writer"));
    }
}

#[test]
fn a_global_of_the_environment_is_one_input_also_where_the_first_step_differs() {
    let text = "int ticks, *seen; void tick(void) { ticks++; } static int last;
        @ if (seen) assert(*seen == ticks); seen = &last; last = ticks;";
    let run = Sandbox::with_model(&model("", text)).verify(&["--target", "avr"]).exits(1);
    assert_eq!(run.verdicts(), ["PO_R_no_errors violated 2"]);
    assert!(!run.json().to_string().contains("ticks#2"));
}

#[test]
fn a_volatile_keeps_its_value_only_for_its_one_writer() {
    expect(
        "",
        &[
            (VIOLATED, "volatile int v; @ int a = v; assert(a == v);"),
            (PROVED, "volatile int v; @ v = 3; assert(v == 3);"),
            (VIOLATED, "volatile int v; void interrupt(void) { v++; } @ v = 3; assert(v == 3);"),
            (VIOLATED, "#define CR (*(volatile uint32_t *)0x40000000)\n @ CR = 1; assert(CR == 1);"),
        ],
    );
}

#[test]
fn a_stub_writes_what_its_pointers_let_it() {
    expect(
        "stub hal",
        &[
            (PROVED, "void hal(const int *); @ int a = 1; hal(&a); assert(a == 1);"),
            (VIOLATED, "void hal(int, ...); @ int a = 0; hal(0, &a); assert(a == 0);"),
            (VIOLATED, "void hal(void *); @ struct { uint8_t a, c; } s = {0}; hal(&s.a); assert(s.c == 0);"),
            (PROVED, "void hal(void *); @ struct { uint8_t a[2], c; } s = {0}; hal(s.a); assert(s.c == 0);"),
            (VIOLATED, "int hal(void) { return 1; } @ assert(hal() == 1);"),
            (VIOLATED, "void *hal(void); @ assert(hal() != 0);"),
            (PROVED, "void *hal(void); static void *handle; @ if (!handle) handle = hal(); y = handle == 0;"),
            (UNKNOWN, "int *hal(void); @ int *p = hal(); if (p) y = *p;"),
            (VIOLATED, "#include <errno.h>\nvoid hal(void); @ errno = 0; hal(); assert(errno == 0);"),
        ],
    );
}

#[test]
fn sources_are_linked_as_a_linker_does() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.c",
        "int count; __attribute__((weak)) int hook(void) { return 1; } static int own(void) { return 1; }
         int sum(void) { return own() + hook(); } extern const int table[]; int at(int i) { return table[i]; }",
    );
    sandbox.write(
        "b.c",
        "int count; int hook(void) { return 5; } const int table[] = {1, 2}; void tick(void) { count++; }",
    );
    expect_in(
        &sandbox,
        "source \"a.c\" source \"b.c\"",
        &[
            (PROVED, "int sum(void); @ assert(sum() == 6);"),
            (VIOLATED, "int at(int); @ y = at(b % 3);"),
            (VIOLATED, "extern int count; @ assert(count == 0);"),
            (UNKNOWN, "int own(void); @ y = own();"),
            (UNKNOWN, "void option(void) __attribute__((weak)); @ assert(option);"),
            (UNKNOWN, "extern int option __attribute__((weak)); @ assert(&option != 0);"),
        ],
    );
}

#[test]
fn what_a_library_or_an_optimiser_may_choose_is_arbitrary() {
    expect(
        "",
        &[
            (VIOLATED, "@ int k = 3; assert(!__builtin_constant_p(k));"),
            (PROVED, "static int k; enum { A = __builtin_constant_p(k) }; @ assert(!A && __builtin_constant_p(3));"),
            (VIOLATED, "#include <ctype.h>\n@ uint8_t is_digit = isdigit('1'); assert(is_digit);"),
            (VIOLATED, "#include <errno.h>\n@ assert(errno == 0);"),
            (PROVED, "#include <errno.h>\n@ errno = EINVAL; assert(errno != 0);"),
        ],
    );
}

/// CBMC takes `abort` for the end of a run, and its `memcmp` has just one result.
#[test]
fn cbmc_sees_the_errors_that_its_own_library_hides() {
    let headers = "#include <stdlib.h>\n#include <string.h>\n";
    for body in ["if (b == 7) abort();", "if (b == 7) exit(1);", "assert(memcmp(\"b\", \"a\", 1) == 1);"] {
        if has("cbmc") {
            let sandbox = Sandbox::with_model(&model("", &format!("{headers} @ {body}")));
            let run = sandbox.verify(&["--checker", "cbmc", "--depth", "1", "--target", "x86_64-linux"]);
            assert_eq!(run.verdicts(), ["PO_R_no_errors violated 1"], "{body}");
        }
    }
}

#[test]
fn a_read_from_a_large_buffer_sees_the_writes_before_it() {
    let with_buffer =
        |body: &str| format!("static uint8_t a[1024]; @ unsigned i = x & 1023, j = x >> 10 & 1023; {body}");
    expect(
        "",
        &[
            (PROVED, &with_buffer("a[i] = b; assert(i != j || a[j] == b);")),
            (PROVED, &with_buffer("y = a[j]; if (b) a[i] = b; assert(i == j && b || a[j] == y);")),
            (VIOLATED, &with_buffer("y = a[j]; if (b) a[i] = b; assert(a[j] == y);")),
        ],
    );
}

#[test]
fn all_unsupported_code_is_listed_at_once() {
    let shared =
        "extern int elsewhere; void *malloc(__SIZE_TYPE__); static int down(int n) { return n ? down(n - 1) : 0; }";
    let body = "__asm__(\"svc 0\"); malloc(1); y = down(b) + elsewhere;";
    let run = Sandbox::with_model(&model("", &format!("{shared} @ {body}"))).verify(&[]).exits(3);
    run.prints("assembly code").prints("`malloc` has no body").prints("`down` calls itself").prints("`elsewhere` is");
}

#[test]
fn a_long_loop_is_unrolled_as_far_as_its_count_goes() {
    let summing = |cells: usize, most: usize| {
        format!(
            "static uint8_t line[{cells}]; static uint16_t n;
            @ if (n < {most}) n++; y = 0; const uint8_t *at = line; for (uint16_t left = n; left--;) y ^= *at++;"
        )
    };
    expect("", &[(PROVED, &summing(70, 70)), ("violated 71", &summing(70, 71)), (PROVED, &summing(2000, 40))]);
}

#[test]
fn the_fill_of_a_masked_ring_is_certified() {
    let text = "static uint32_t head, tail; static uint8_t count;
        @ if (b && count < 127) head = (head + 1) & 127, count++; else if (count) tail = (tail + 1) & 127, count--;
          assert(((head - tail) & 127) == count);";
    let found = Sandbox::with_model(&model("", text)).verify(&[]).exits(0).obligation("PO_R_no_errors");
    assert_eq!(found["certified"], true);
}

#[test]
fn a_table_shows_the_cells_of_a_buffer_that_change() {
    let text = "static struct { uint8_t line[100], at; } s; @ s.line[90 + s.at % 16] = 7; s.at += 5;";
    let run = Sandbox::with_model(&model("", text)).run(&["verify", "model.sys"]).exits(1);
    assert!(!run.prints("s.at").prints("s.line[95]").to_string().contains("s.line[0]"));
}
