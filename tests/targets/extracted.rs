//! Extracted code means what was verified, or does not compile.

use crate::common::{Finished, Sandbox, has};
use std::process::Command;

const PC: [&str; 2] = ["--target", "x86_64-linux"];
const ARM: [&str; 2] = ["--target", "arm-none-eabi"];

fn extract(sandbox: Sandbox, options: &[&str]) -> Sandbox {
    sandbox.run(&[&["extract-code", "-o", "out", "model.sys"], options].concat()).exits(0);
    sandbox
}

fn reactor(shared: &str, body: &str) -> Sandbox {
    Sandbox::with_model(&format!("{{=\n{shared}\n=}}\nreactor R {{ input x : int  output y : int64 {{= {body} =}} }}"))
}

fn compile(sandbox: &Sandbox, command: &str) -> Finished {
    let mut words = command.split(' ');
    let files = sandbox.list("out").into_iter().filter(|file| file.ends_with(".c"));
    let mut compiler = Command::new(words.next().unwrap());
    Finished::of(compiler.args(words).args(["-Wall", "-Werror"]).args(files).current_dir(sandbox.path("out")))
}

/// Each command must compile the code, or with a `!` before it, be refused by a guard.
#[track_caller]
fn guards(sandbox: Sandbox, options: &[&str], commands: &[&str]) {
    let sandbox = extract(sandbox, options);
    for command in commands {
        let compiler = command.trim_start_matches('!');
        if has(compiler.split(' ').next().unwrap()) {
            let finished = compile(&sandbox, &format!("{compiler} -fsyntax-only"));
            let is_refused =
                finished.status != Some(0) && finished.stderr.contains("verified") | finished.stderr.contains("verify");
            assert!(
                if compiler == *command { finished.status == Some(0) } else { is_refused },
                "{command}: {}",
                finished.stderr
            );
        }
    }
}

/// `main` has `R_state s` and returns whether `holds`.
#[track_caller]
fn runs(sandbox: Sandbox, extra: &str, holds: &str) {
    let sandbox = extract(sandbox, &PC);
    let step = "static long long step(R_state *s, int x) { s->x = x; next_R(s); return s->y; }";
    let main = format!("int main(void) {{ R_state s, t; init_R(&s); init_R(&t); return !({holds}); }}");
    sandbox.write("out/main.c", format!("#include \"R.h\"\n{extra}\n{step}\n{main}\n"));
    if has("gcc") {
        compile(&sandbox, "gcc -O1 -o ../program").exits(0);
        Finished::of(&mut Command::new(sandbox.path("program"))).exits(0);
    }
}

#[test]
fn the_data_model_is_guarded_exactly_where_it_matters() {
    let everywhere = ["gcc -funsigned-char -fshort-enums", "avr-gcc", "arm-none-eabi-gcc"];
    let portable = "enum e { A, B }; static const char T[] = { 1, 2 }; long n = T[x & 1] * sizeof T; y = n + B;";
    guards(reactor("", portable), &PC, &everywhere);
    guards(reactor("", "y = x == '\\xFF';"), &PC, &["gcc", "!gcc -funsigned-char", "!arm-none-eabi-gcc"]);
    guards(reactor("", "y = x == '\\xFF';"), &[], &["gcc", "gcc -funsigned-char"]);
    guards(reactor("#include <stdlib.h>", "y = labs(x * 4LL);"), &PC, &["gcc", "!arm-none-eabi-gcc"]);
    guards(reactor("enum e { A };", "y = (enum e)x;"), &ARM, &["arm-none-eabi-gcc", "gcc -fshort-enums", "!gcc"]);
    guards(reactor("", "struct { int b : 3; } v = { x }; y = v.b;"), &[], &["gcc", "!gcc -funsigned-bitfields"]);
    guards(reactor("#include <stddef.h>", "y = (size_t)x;"), &ARM, &["arm-none-eabi-gcc", "!gcc"]);
    guards(reactor("", "y = sizeof(struct { char c; int32_t i; });"), &[], &["gcc", "!gcc -fpack-struct", "!avr-gcc"]);
    guards(reactor("", "y = *(unsigned char *)&x;"), &[], &["arm-none-eabi-gcc", "!arm-none-eabi-gcc -mbig-endian"]);
    guards(reactor("", "y = (uint16_t)x * 3u;"), &[], &["gcc", "!avr-gcc"]);
    guards(reactor("", "y = (uint16_t)x * 3u;"), &["--target", "avr"], &["avr-gcc", "!gcc"]);
    guards(reactor("", "y = LONG_MAX > 1LL << 40;"), &PC, &["gcc", "!arm-none-eabi-gcc"]);
}

#[test]
fn each_conditional_must_go_the_way_that_it_went() {
    let level = "#if LEVEL > 2\n#define K 1\n#elif __GNUC__ >= 4\n#define K 2\n#endif";
    guards(reactor(level, "y = K;"), &[], &["gcc", "gcc -DLEVEL=1", "!gcc -DLEVEL=3"]);
    let by_chip = "#ifdef __arm__\n#define K 1\n#else\n#define K 2\n#endif";
    guards(reactor(by_chip, "y = K;"), &[], &["gcc", "arm-none-eabi-gcc"]);
    guards(reactor(by_chip, "y = K;"), &ARM, &["!gcc", "arm-none-eabi-gcc"]);
    let order =
        "#if __BYTE_ORDER__ == 1234\n#define LITTLE\n#elif __BYTE_ORDER__ == 4321\n#endif\n#ifdef LITTLE\n#endif";
    guards(reactor(order, "y = x;"), &[], &["gcc", "avr-gcc", "arm-none-eabi-gcc -mbig-endian"]);
    guards(reactor("#include <stdlib.h>\n#ifdef WNOHANG\n#endif", ""), &[], &["!gcc"]);
}

#[test]
fn nothing_of_ours_changes_the_code() {
    runs(reactor("", "y = 1;\n#define y 0\n"), "", "step(&s, 0) == 1");
    runs(reactor("#ifndef MAX_INPUT\n#define MAX_INPUT 100\n#endif", "y = MAX_INPUT;"), "", "step(&s, 0) == 100");
    runs(reactor("const int GAIN = 2;\n#ifndef GAIN\n#define K 1\n#endif", "y = K;"), "", "step(&s, 0) == 1");
    runs(reactor("static void set(int64_t *p) { *p = 1; }", "if (x) return set(&y); y = 2;"), "", "step(&s, 1) == 1");
    let sandbox = reactor("#include \"own.h\"", "y = (bool)x + TRUE + (uint8_t)x + true;");
    sandbox
        .write("own.h", "#ifndef bool\ntypedef unsigned char bool;\n#endif\nenum { TRUE = 9 }; typedef short uint8_t;");
    runs(sandbox, "", "step(&s, 258) == 2 + 9 + 258 + 1");
}

#[test]
fn each_instance_has_its_own_state_and_init() {
    let model = "{= typedef struct { int data[2], *at; } ring; =}
        reactor R { input x : int  output y : int64  state r : ring  init {= r.at = r.data; y = 100; =}
            {= y += *r.at; *r.at = x; r.at = r.data + (r.at == r.data); =} }";
    let holds =
        "step(&s, 1) == 100 && step(&t, 7) == 100 && step(&s, 2) == 100 && step(&s, 3) == 101 && step(&t, 0) == 100";
    runs(Sandbox::with_model(model), "", holds);
}

#[test]
fn sources_stubs_and_globals_link_with_the_rest_of_the_firmware() {
    let sandbox = Sandbox::with_model(
        "source \"a/count.c\", \"b/count.c\"  stub adc
        {= int up(void), down(void), adc(void); int gain = 1; void tune(int g) { gain = g; } int stride(void) { return 2; } =}
        reactor R { input x : int  output y : int64 {= y = (int64_t)adc() * gain + up(); =} }
        reactor Other { output y : int {= y = down(); =} }",
    );
    sandbox.write("a/count.c", "static unsigned char n; int stride(void); int up(void) { return n += stride(); }");
    sandbox.write("b/count.c", "typedef int bool; static bool n; int down(void) { return n = !n; }");
    runs(sandbox, "void tune(int); int adc(void) { return 10; }", "step(&s, 0) == 12 && (tune(3), step(&s, 0) == 34)");
}
