//! The built-in functions of the C library, against gcc's build with the real one.

use crate::gcc::agree;
use crate::step::expect;

const HEADERS: &str = "#include <ctype.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

fn with_headers(cases: &[(&str, i128, &str)]) {
    cases.iter().for_each(|&(body, x, outcome)| expect(&[(&format!("{HEADERS}@{body}"), x, outcome)]));
}

#[test]
fn strings() {
    let shared = format!(
        "{HEADERS} static const char *const texts[] = {{ \"\", \"AT+OK\", \"aT+ok,OOK\", \"+,+\", \"K\" }};
         static long at(const char *found, const char *text) {{ return found ? found - text : -1; }}"
    );
    agree(
        &shared,
        &[
            "y = at(strstr(texts[x], \"OK\"), texts[x]) * 100 + at(strstr(texts[2], texts[x]), texts[2]);",
            "y = at(strrchr(texts[x], '+'), texts[x]) * 100 + at(strrchr(texts[x], 0), texts[x]);",
            "y = strspn(texts[x], \"TA+\") * 100 + strcspn(texts[x], \",K\");",
            "y = at(strpbrk(texts[x], \"O,\"), texts[x]);",
            "y = (strcasecmp(texts[x], \"at+Ok\") > 0) * 10 + !strncasecmp(texts[x], \"at+Ok\", 5);",
            "char t[9] = \"ab\"; strncat(t, texts[x], 3); y = strlen(t) * 1000 + t[3];",
        ],
    );
}

#[test]
fn characters() {
    let sum = |call| format!("for (int c = -1; c < 256; c++) y = (y * 3 + ({call})) % 1000003;");
    let classes = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit".split(' ');
    let calls = classes.map(|class| format!("!is{class}(c)")).chain(["tolower(c)", "toupper(c)"].map(String::from));
    let bodies: Vec<String> = calls.map(|call| format!("if (x == 0) {}", sum(call))).collect();
    agree(HEADERS, &[&bodies.join("\n")]);
    with_headers(&[("y = isdigit(x);", -2, "error `isdigit(x)`: this needs an `unsigned char`")]);
}

#[test]
fn numbers_in_strings() {
    let shared = format!(
        "{HEADERS} static const char plain[][8] = {{ \"\", \" -42x\", \"+0x1Fg\", \"0779\", \"-0x\" }};
         static const char wide[][24] = {{ \"9223372036854775808\", \"-9223372036854775809\", \"-1\", \"- 1\", \"18446744073709551616\" }};"
    );
    let read = |function, table, base| {
        format!(
            "char *end; y = (long){function}({table}[x], &end, {base}); y = y % 1000003 * 100 + (end - {table}[x]);"
        )
    };
    let bodies = [
        "y = atoi(plain[x]);".to_owned(),
        read("strtol", "plain", 0),
        read("strtol", "plain", 16),
        read("strtoul", "plain", 36),
        read("strtol", "wide", 10),
        read("strtoul", "wide", 10),
    ];
    agree(&shared, &bodies.each_ref().map(String::as_str));
    with_headers(&[
        ("y = atoi(\"2147483648\");", 0, "error …too large"),
        ("char t[1] = { '1' }; y = atoi(t);", 0, "error …out of bounds"),
    ]);
}

#[test]
fn printing() {
    agree(
        HEADERS,
        &[
            "char t[40]; y = sprintf(t, \"%d%%%3u,%x\", 99 - 50 * x, x, x * 100);",
            "char t[40]; y = sprintf(t, \"%+ld %.0d%c%.2s\", x * -7L, x, 'a', &\"abcd\"[x]);",
            "char t[2]; y = snprintf(t, x % 3, \"%-2s%04X\", \"a\", -x);",
        ],
    );
    with_headers(&[
        ("char t[3]; y = sprintf(t, \"%d\", x);", 99, "2"),
        ("char t[3]; y = sprintf(t, \"%d\", x);", 100, "error …past the end"),
        ("char t[99]; sprintf(t, \"%p\", t);", 0, "unknown …use `snprintf`"),
        ("int n = 0; printf(\"ab%n\", &n);", 0, "unknown …`%n`"),
        ("exit(x);", 0, "error `exit(x)`: this calls `exit`"),
    ]);
}

#[test]
fn pointers_as_integers() {
    let shared =
        "#include <stddef.h>\nstruct item { int value; char link; }; static struct item items[5] = { {1}, {2}, {3} };";
    agree(
        shared,
        &[
            "y = *(int *)(uintptr_t)&items[x].value;",
            "y = ((struct item *)((uintptr_t)&items[x].link - offsetof(struct item, link)))->value;",
            "char *p = (char *)items + x; y = ((uintptr_t)p & 3) * 10 + (uintptr_t)p % 2;",
        ],
    );
    expect(&[
        ("char c; y = (uintptr_t)&c & 1;", 0, "unknown …not known as a number"),
        ("int a = 0; y = *(int *)((uintptr_t)&a + x);", 8, "unknown …not known as a number"),
        ("int a = 0; y = *(int *)(uintptr_t)(uint16_t)(uintptr_t)&a;", 0, "unknown …not known as a number"),
    ]);
}

#[test]
fn atomic_exchanges() {
    agree(
        "",
        &[
            "int n = 2; y = __sync_bool_compare_and_swap(&n, x, 7); y = y * 10 + n;",
            "int n = 2; y = __sync_val_compare_and_swap(&n, x, 7); y = y * 10 + n;",
            "int n = 2, m = x, k; __atomic_store(&n, &m, 0); __atomic_load(&n, &k, 0); y = k;",
        ],
    );
}

#[test]
fn reads_from_large_arrays_after_writes() {
    let filled = "uint8_t a[40]; for (int i = 0; i < 40; i++) a[i] = 3 * i; unsigned u = x;";
    let sum = |writes: &str| {
        format!("{filled} {writes} for (int i = 0; i < 40; i++) y = (y * 7 + a[(u + i) % 40]) % 1000003;")
    };
    let bodies = [
        sum("a[u * 9 % 40] = 200;"),
        sum("(a + 3)[u * 11 % 33] = 200; if (x > 1) a[u * 5 % 40] = 201;"),
        sum("memcpy(a + u * 9 % 38, \"xyz\", u % 4); a[7] = 1;"),
        sum("if (x & 1) memset(a, 9, 30); a[u % 40]++;"),
    ];
    agree(HEADERS, &bodies.each_ref().map(String::as_str));
}
