//! `--target`, `--cc` and `--compile-commands`.

use crate::common::{Finished, Sandbox, has};
use crate::reading::check;
use serde_json::json;

/// `f` of `src/a.c`, which is compiled by `command` in `build/`.
fn built(code: &str, command: &str, expected: i64, options: &[&str]) -> Finished {
    let sandbox = Sandbox::new();
    let entry = json!([{ "directory": sandbox.path("build"), "file": "../src/a.c", "command": command }]);
    sandbox.write("src/a.c", code).write("build/compile_commands.json", entry.to_string());
    sandbox.write("include/board.h", "#define PINS 3").write("build/config.h", "#define FORCED 40");
    sandbox.write("build/more.rsp", "-I ../include");
    let options = [&["--compile-commands", "build"], options].concat();
    check(&sandbox, "source \"src/a.c\"\n{= long long f(void); =}", "f()", expected, &options)
}

fn value(expression: &str, command: &str, expected: i64) -> Finished {
    built(&format!("long long f(void) {{ return {expression}; }}"), command, expected, &[])
}

#[test]
fn a_source_gets_its_folders_and_macros() {
    let code =
        "#include <board.h>\n#ifdef GONE\n#error\n#endif\nlong long f(void) { return PINS + FORCED + TWICE(BASE); }";
    let command = "ccache /opt/bin/arm-none-eabi-gcc @more.rsp -DBASE=100 '-DTWICE(x)=(2 * x)' -DGONE -U GONE \
                   -include config.h -MF -DBASE=1 -o a.o -c ../src/a.c";
    built(code, command, 243, &[]).exits(0).prints("arm-none-eabi");
    built(code, command, 45, &["-D", "BASE=1"]).exits(0);
    let long = "arm-none-eabi-gcc --include-directory=../include --define-macro BASE=100 '--define-macro=TWICE(x)=2*x' \
                -DGONE --undefine-macro=GONE --imacros config.h --specs=nano.specs --param a=1";
    built(code, long, 243, &[]).exits(0);
}

#[test]
fn options_that_change_meaning_are_followed() {
    for (expression, command, expected) in [
        ("sizeof(enum { A })", "arm-none-eabi-gcc -fno-short-enums", 4),
        ("(char)255", "avr-gcc -funsigned-char", 255),
        ("(struct { int b : 2; }){ 3 }.b", "avr-gcc -funsigned-bitfields", 3),
        ("sizeof(struct { char c; int i; })", "arm-none-eabi-gcc -fpack-struct", 5),
        ("sizeof(struct { char c; int i; })", "arm-none-eabi-gcc -fpack-struct=2", 6),
        ("sizeof(long)", "x86_64-linux-gnu-gcc-12 -m32", 4),
        ("sizeof(long)", "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32", 4),
        ("(int){ __INT_MAX__ } + 1 < 0", "arm-none-eabi-gcc -fwrapv", 1),
        ("__STDC_VERSION__ + __OPTIMIZE_SIZE__", "avr-gcc -std=c99 -Os", 199902),
        ("sizeof 32768 * 100 + sizeof 0x8000 * 10 + (0x8000 > -1)", "avr-gcc", 420),
    ] {
        value(expression, command, expected).exits(0);
    }
}

#[test]
fn what_cannot_be_followed_is_refused() {
    value("0", "avr-gcc -mint8", 0).exits(2).complains("`-mint8`");
    value("0", "arm-none-eabi-gcc -fexec-charset=IBM1047", 0).exits(2).complains("-fexec-charset");
    value("0", "arm-none-eabi-gcc --no-short-enums", 0).exits(2).complains("`--no-short-enums`");
    value("0", "iccarm --cpu Cortex-M4", 0).exits(2).complains("`iccarm`, whose target is not known");
    value("__ARM_ARCH", "arm-none-eabi-gcc -mcpu=cortex-m4", 7).exits(3).prints("--cc");
}

#[test]
fn a_function_that_gcc_has_built_in_may_be_defined_only_alike() {
    let with = |negative: &str, command| {
        built(
            &format!("int abs(int a) {{ return a < 0 ? {negative} : a; }} long long f(void) {{ return abs(-3); }}"),
            command,
            0,
            &[],
        )
    };
    with("0", "avr-gcc").exits(3).prints("gcc may use its own `abs`");
    with("0", "avr-gcc -fno-builtin").exits(0);
    with("0", "avr-gcc -ffreestanding").exits(0);
    with("-a", "avr-gcc").exits(1);
}

#[test]
fn the_time_of_the_build_is_not_known_unless_it_is_defined() {
    value("__DATE__[0] == 'J'", "avr-gcc", 0).exits(3).prints("change with each build");
    value("(char[]){ \"at \" __TIME__ }[3] == '1'", "avr-gcc", 0).exits(3).prints("change with each build");
    value("sizeof __DATE__ + sizeof (char[]){ __TIME__ }", "avr-gcc", 21).exits(0);
    value("__DATE__[0] == 'J'", "avr-gcc '-D__DATE__=\"Jan  1 2027\"'", 1).exits(0);
}

#[test]
fn a_command_is_never_run() {
    built("long long f(void) { return 1; }", "./absent-compiler -c a.c", 1, &["--target", "avr"]).exits(0);
}

#[test]
fn the_compiler_is_asked_under_the_options_of_each_command() {
    if has("avr-gcc") {
        let code = "#include <avr/io.h>\nlong long f(void) { return RAMEND + (char)255; }";
        built(code, "avr-gcc -mmcu=atmega328p -funsigned-char", 0x8ff + 255, &["--cc", "avr-gcc"]).exits(0);
        built(code, "avr-gcc -mint8", 0, &["--cc", "avr-gcc"]).exits(2).complains("wider `int`");
    }
    built("", "cc", 0, &["--cc", "absent-compiler"]).exits(2).complains("cannot ask `absent-compiler`");
}
