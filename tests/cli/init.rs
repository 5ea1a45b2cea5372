//! `cagen init`: the model that it writes verifies as it stands, and gets to the module's real errors.

use crate::common::{Finished, Sandbox};

const HEADERS: &str = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <string.h>\n";

fn with_module(code: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("unit.c", format!("{HEADERS}{code}\n"));
    sandbox
}

/// Yields the model, with single blanks. It is formatted, and its contract is valid once the comments are taken off.
#[track_caller]
fn init(sandbox: &Sandbox, options: &str) -> String {
    let words = ["init", "unit.c", "--output", "model.sys"].into_iter().chain(options.split(' '));
    sandbox.run(&words.collect::<Vec<_>>()).exits(0).prints("cagen verify");
    sandbox.run(&["fmt", "--check", "model.sys"]).exits(0);
    let model = sandbox.read("model.sys");
    let (reactor, contract) = model.split_once("//\n// contract").unwrap();
    let wanted = format!("{}contract{}", reactor.replace("// contract ", "contract "), contract.replace("\n//", "\n"));
    sandbox.write("wanted.sys", wanted).run(&["list", "wanted.sys"]).exits(0).prints("_fulfills_");
    reactor.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The model has all these pieces, and `verify` exits with `status`.
#[track_caller]
fn check(sandbox: &Sandbox, options: &str, pieces: &[&str], status: i32) -> Finished {
    let model = init(sandbox, options);
    pieces.iter().for_each(|piece| assert!(model.contains(piece), "no `{piece}` in\n{}", sandbox.read("model.sys")));
    let verified = sandbox.run(&["verify", "model.sys"]);
    assert_eq!(verified.status, Some(status), "{}{verified}", sandbox.read("model.sys"));
    verified
}

#[test]
fn parameters_and_the_result_become_ports() {
    let code = "int read_adc(void); static int32_t gain;
        void setup(uint8_t g) { gain = g; }
        uint32_t scale(int16_t raw, bool on, long big, size_t n, float f) { return on && read_adc() ? raw * gain : 0; }";
    let pieces = [
        "source \"unit.c\"",
        "stub read_adc",
        "uint32_t scale(int16_t raw, bool on, long big, size_t n, float f);",
        "parameter g : uint8 input raw : int16 input on : bool",
        "output result : uint32",
        "setup(g);",
    ];
    check(&with_module(code), "--step scale --init setup", &pieces, 0).prints("proved  PO_Unit_no_errors");
}

#[test]
fn globals_become_ports() {
    let code = "extern uint8_t level; extern volatile uint8_t PORT; int16_t samples[3], mean; int divisor = 3;
        typedef struct { bool run; uint8_t lamp; } Io; Io io; static uint8_t ticks;
        uint8_t get_ticks(void) { return ticks; }
        void tick(void) { mean = (samples[0] + samples[2] + PORT) / divisor; io.lamp = io.run ? 9 / level : 0; ticks++; }";
    let pieces = [
        "input level_in : uint8",
        "input samples_in : int16[3]",
        "input run : bool",
        "output mean_out : int16",
        "output lamp",
    ];
    let verified = check(&with_module(code), "--step tick", &pieces, 1).prints("division by zero").prints("9 / level");
    assert_eq!(verified.stdout.matches("cause:").count(), 1, "{verified}");
    let hidden = "static uint8_t ticks; uint8_t get_ticks(void) { return ticks; } void tick(void) { ticks++; }";
    check(&with_module(hidden), "--step tick", &["source \"unit.c\"", "= get_ticks();"], 0);
}

#[test]
fn a_handle_gets_its_buffer_and_its_callbacks() {
    let header = "#include <stdint.h>
        typedef struct link link_t;
        typedef struct { uint8_t *buf; uint16_t buf_size; int (*done)(link_t *); void (*log)(int); } config_t;
        struct link { const config_t *config; uint16_t used; unsigned mode : 2; link_t *next; };
        void link_init(link_t *link, const config_t *config);
        void link_put(link_t *link, uint8_t byte);";
    let module = |test: &str| {
        let sandbox = with_module(&format!(
            "#include \"unit.h\"
             void link_init(link_t *link, const config_t *config) {{ link->config = config; link->used = 0; }}
             void link_put(link_t *link, uint8_t byte) {{
                 if (link->used {test} link->config->buf_size) link->config->buf[link->used++] = byte;
                 else if (link->config->done(link) && !link->next) {{ link->config->log(link->mode); link->used = 0; }} }}"
        ));
        sandbox.write("unit.h", header);
        sandbox
    };
    let pieces =
        ["#include \"unit.h\"", "config.buf_size = 16;", "stub config_log", "output used", "if (mode > 3) return;"];
    check(&module("<"), "--step link_put --init link_init", &pieces, 0);
    check(&module("<"), "--step link_put", &[".config = &link_config;"], 0);
    check(&module("<="), "--step link_put --init link_init", &[], 1).prints("in step 17");
}

#[test]
fn pointers_to_numbers_get_as_many_as_the_code_needs() {
    let code = "typedef enum { IDLE = 1, BUSY, FAILED = 7 } status_t;
        int step(const int *in, size_t n, uint8_t key[20], const char *name, int32_t *sum, status_t *status, void *spare) {
            int most = strlen(name);
            for (size_t i = 0; i < n; i++) if (in[i] > most) most = in[i];
            for (int i = 0; i < 20; i++) key[i] ^= 1;
            if (*sum < 9) ++*sum;
            *status = BUSY;
            return most; }";
    let pieces = ["if (n > 8) return;", "input key : uint8[20]", "output key_out : uint8[20]", "output sum : int32 "];
    check(&with_module(code), "--step step", &pieces, 0);
}

#[test]
fn enums_keep_to_their_enumerators_and_private_names_are_reached() {
    let code = "enum mode { OFF, LOW, HIGH, MODE_COUNT }; enum gear { BACK = -1, FIRST = 2 };
        static const uint8_t power[MODE_COUNT] = { 0, 1, 2 }; static int out, start;
        struct command { enum mode mode; uint8_t data[2]; };
        static void begin(enum mode mode) { start = power[mode]; }
        static void step(struct command c, enum gear gear) { out = start + power[c.mode] / gear + c.data[1]; }";
    let pieces =
        ["#include \"unit.c\"", "> HIGH) return;", "!= BACK && gear_in != FIRST", "where 0 <= ", "output out_out"];
    check(&with_module(code), "--step step --init begin", &pieces, 0);
}

#[test]
fn what_the_module_must_be_handed_is_registered() {
    let code = "static int (*source)(void); static int last;
        void attach(int (*read)(void)) { source = read; }
        void poll(void) { last = source() + 1; }";
    check(&with_module(code), "--step poll", &["attach(read);", "stub read"], 1).prints("overflow");
}

#[test]
fn an_array_of_structs_keeps_its_count_and_a_callback_leaves_them_alone() {
    let code = "struct key { int (*read)(void *); uint8_t down; }; struct pad { struct key *keys; uint8_t count; };
        void pad_init(struct pad *pad, struct key *keys, uint8_t count) { pad->keys = keys; pad->count = count; }
        void pad_scan(struct pad *pad, uint8_t *report) {
            int used = 9;
            for (struct key *key = pad->keys; key < pad->keys + pad->count; key++) report[used++] = key->down = key->read(key); }";
    check(&with_module(code), "--step pad_scan --init pad_init", &["&keys, 1);", "output report : uint8[32]"], 0);
}

#[test]
fn what_a_hook_reads_is_an_input() {
    let code = "struct frame { uint8_t id : 4, size; }; static int (*hook)(const struct frame *);
        static int share(const struct frame *frame) { return 100 / frame->size; }
        void choose(void) { hook = share; }
        int receive(const struct frame *frame) { return frame->id == 7 ? hook(frame) : 0; }";
    let sandbox = with_module(code);
    check(&sandbox, "--step receive --init choose", &["input id : uint8", "input size : uint8"], 1);
}

#[test]
fn the_build_gives_the_target_and_the_model_may_lie_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.write("my src/a.c", "#include <a.h>\nint step(int x) { return x > 0 && x < 200 ? x * FACTOR : 0; }\n");
    sandbox.write("inc/a.h", "int step(int x);\n");
    let entry =
        r#"[{"directory": ".", "file": "my src/a.c", "command": "avr-gcc -Iinc -DFACTOR=200 -c 'my src/a.c'"}]"#;
    sandbox.write("compile_commands.json", entry);
    sandbox.run(&["init", "my src/a.c", "--step", "step"]).exits(2).complains("`a.h`");
    let written = sandbox.run(&["init", "my src/a.c", "--step", "step", "--compile-commands", ".", "-o", "new/a.sys"]);
    written.exits(0).prints("cagen verify --compile-commands . new/a.sys");
    let model = sandbox.read("new/a.sys");
    assert!(model.contains("target \"avr\"\nsource \"../my src/a.c\"") && model.contains("input x : int16"), "{model}");
    sandbox.run(&["verify", "--compile-commands", ".", "new/a.sys"]).exits(1).prints("overflow");
}

#[test]
fn without_a_step_the_likely_functions_are_listed() {
    let code = "static int n; static void helper(void) { n++; } int pump_level(void) { return n; }
        void pump_init(void) { n = 1; } void PumpUpdate(void) { if (n < 9) helper(); }";
    let sandbox = with_module(code);
    let listed =
        sandbox.run(&["init", "unit.c"]).exits(0).prints("cagen init unit.c --step PumpUpdate --init pump_init");
    assert!(listed.stdout.contains("pump_level  unit.c:5:") && !listed.stdout.contains("helper"), "{listed}");
    sandbox
        .run(&["init", "unit.c", "--step", "PumpUpdate"])
        .exits(0)
        .prints("reactor Unit")
        .complains("--init pump_init");
    sandbox.run(&["init", "unit.c", "--step", "PumpUpdat"]).exits(2).complains("did you mean `PumpUpdate`?");
    assert_eq!(sandbox.list(""), ["unit.c"]);
}

#[test]
fn no_file_is_overwritten() {
    let sandbox = with_module("void step(void) {}");
    sandbox.write("model.sys", "mine");
    for file in ["model.sys", "unit.c"] {
        let before = sandbox.read(file);
        sandbox.run(&["init", "unit.c", "--step", "step", "-o", file]).exits(2).complains("overwrites nothing");
        assert_eq!(sandbox.read(file), before);
    }
    sandbox.run(&["init", "absent.c", "--step", "step"]).exits(2).complains("cannot read `absent.c`");
}
