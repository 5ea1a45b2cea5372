//! Existing modules in the C back ends: state in C, source files, stubs and other targets.

use crate::common::{Sandbox, has};
use crate::{assert_agreement, installed, shell};
use cagen_runner::external::Checker;

/// `Good` keeps `y <= limit`, and `Bad` is the same reactor with a limit that is one less.
fn pair(head: &str, members: &str, limit: u32) -> Sandbox {
    let reactor = |name, limit| {
        format!(
            "contract {name}Limit {{ input x : uint8  output y : int32  invariant most : y <= {limit} }}
             reactor {name} {{ input x : uint8  output y : int32  contract {name}Limit  {members} }}\n"
        )
    };
    Sandbox::with_model(&format!("{head}\n{}{}", reactor("Good", limit), reactor("Bad", limit - 1)))
}

#[track_caller]
fn assert_pair(sandbox: &Sandbox, steps: usize) {
    let violated = format!("PO_Bad_fulfills_BadLimit violated {steps}");
    assert_agreement(sandbox, &["--target", "x86_64-linux"], &["PO_Good_fulfills_GoodLimit proved", &violated]);
}

#[test]
fn source_files_keep_their_own_statics_and_macros() {
    let sandbox = pair("source \"a.c\", \"b.c\" {= int a(int), b(void); =}", "{= y = a(x) + b(); =}", 5);
    sandbox.write("a.c", "#define TOP 3\nstatic unsigned char n;\nint a(int up) { if (up && n < TOP) n++; return n; }");
    sandbox
        .write("b.c", "#ifndef TOP\n#define TOP 2\n#endif\nstatic int n;\nint b(void) { if (n < TOP) n++; return n; }");
    assert_pair(&sandbox, 3);
    if installed(Checker::Cbmc) {
        shell(&sandbox, "make -C 'out dir' cbmc-proof PO_Good_fulfills_GoodLimit.cbmc CBMC_STEPS=4").exits(0);
        shell(&sandbox, "make -C 'out dir' PO_Bad_fulfills_BadLimit.cbmc CBMC_STEPS=4").exits(2);
        shell(&sandbox, "cd 'out dir' && sed -i 's/TOP 3/TOP 4/' *.proof.unit1.c && make cbmc-proof").exits(2);
    }
}

#[test]
fn init_may_set_up_pointers_into_typed_state() {
    let head = "{= typedef struct { uint8_t *at, cells[2]; } box_t; =}";
    let members = "state box : box_t[2]  init {= box[1].at = &box[0].cells[1]; y = 1; =}
        {= if (x && *box[1].at < 2) ++*box[1].at; y = 1 + box[0].cells[1]; =}";
    assert_pair(&pair(head, members, 3), 2);
}

#[test]
fn a_first_step_may_do_the_setting_up() {
    let head = "{= static uint8_t n, *at; =}";
    assert_pair(
        &pair(head, "state up : bool {= if (!up) { at = &n; n = 1; up = true; } else if (n < 3) ++*at; y = n; =}", 3),
        3,
    );
}

#[test]
fn stubs_answer_and_write_whether_or_not_they_have_a_body() {
    let head = "stub adc, fill {= static uint8_t adc(int channel) { return 0; } void fill(uint8_t *bytes); =}";
    let body = "{= struct { uint8_t in[2], kept; } s = {{0}, 0}; fill(s.in); y = (adc(1) & 1); y += (adc(2) & 2) + (s.in[1] == 9) + s.kept; =}";
    assert_pair(&pair(head, body, 4), 1);
}

#[test]
fn other_code_and_the_hardware_change_globals() {
    let head = "{= static bool armed; void arm(void) { armed = true; } extern volatile uint32_t PORT; =}";
    assert_pair(&pair(head, "{= y = armed + (PORT == 0x80000001u); =}", 2), 1);
}

#[test]
fn a_trace_program_has_memory_in_place_of_registers() {
    let head = "{= typedef struct { volatile uint32_t in, out; } port_t;\n#define PORT ((port_t *)0x40011000)\n=}";
    assert_pair(&pair(head, "{= PORT->out = x; y = 1 + (PORT->in == 0x80000001u); =}", 2), 1);
}

#[test]
fn an_assumed_contract_stands_in_for_a_driver() {
    let head =
        "{= int adc(void) __CPROVER_assigns() __CPROVER_ensures(__CPROVER_return_value <= 9); static int most; =}";
    assert_pair(&pair(head, "{= int now = adc(); if (now > most) most = now; y = most; =}", 9), 1);
}

#[test]
fn two_runs_have_the_globals_apart_and_the_environment_in_common() {
    let model = "{= static uint8_t last; static bool on; void start(void) { on = true; } =}
        reactor R { input key : uint8  output led, busy : bool  noninterference dark : key -> led  noninterference fair : key -> busy
            {= led = last > 9; last = key; busy = on; =} }";
    let verdicts = ["PO_R_noninterference_dark violated 2", "PO_R_noninterference_fair proved"];
    let sandbox = Sandbox::with_model(model);
    assert_agreement(&sandbox, &[], &verdicts);
}

#[test]
fn what_c_cannot_express_passes_nowhere() {
    let sandbox = pair("stub get {= struct pair { uint8_t a, b; } get(void); =}", "{= y = get().a; =}", 255);
    let finished = sandbox.verify(&["--output", "out"]).exits(1).prints("is not written as a C program");
    assert!(finished.obligation("PO_Good_fulfills_GoodLimit")["notes"].to_string().contains("`get`"));
    if installed(Checker::Cbmc) {
        assert!(sandbox.verify(&["--checker", "cbmc"]).exits(3).verdicts().iter().all(|it| it.ends_with("unknown")));
        for target in ["cbmc", "cbmc-proof"] {
            shell(&sandbox, &format!("make -C out PO_Good_fulfills_GoodLimit.{target}")).exits(2);
        }
    }
}

#[test]
fn cbmc_reads_c_as_the_target_does() {
    let cases = [
        ("arm-none-eabi", "{= y = (char)x + (long)sizeof(long); =}", 259),
        (
            "arm-none-eabi",
            "{= enum { A, B } e = x & 1; uint8_t copy; memcpy(&copy, &e, sizeof e); y = copy + INT32_MAX / LONG_MAX; =}",
            2,
        ),
        ("powerpc-eabi", "{= union { uint16_t both; uint8_t first; } u = { x * 256 + 1 }; y = u.first; =}", 255),
        ("avr", "{= y = x * 300u; =}", 65_400),
    ];
    for (target, body, limit) in cases.into_iter().filter(|_| installed(Checker::Cbmc)) {
        let sandbox = pair("{=\n#include <string.h>\n=}", body, limit);
        let verdicts = sandbox.verify(&["--target", target, "--checker", "cbmc", "--output", "out"]).verdicts();
        assert_eq!(verdicts, ["PO_Good_fulfills_GoodLimit proved", "PO_Bad_fulfills_BadLimit violated 1"], "{body}");
        shell(&sandbox, "make -C out cbmc-proof").exits(0);
    }
}

#[test]
fn a_trace_for_arm_runs_there_and_is_refused_on_a_pc() {
    let sandbox = pair("target \"arm-none-eabi\"", "{= y = (char)x; =}", 255);
    sandbox.verify(&["--output", "out"]).exits(1);
    let file = "PO_Bad_fulfills_BadLimit.trace.c";
    shell(&sandbox, &format!("gcc -c out/{file}")).exits(1).complains("unsigned char");
    if has("arm-none-eabi-gcc") && has("qemu-arm") {
        let text = sandbox.read(&format!("out/{file}"));
        let command = text.lines().find(|line| line.contains("qemu-arm")).unwrap().trim_start_matches([' ', '*']);
        shell(&sandbox, &format!("cd out && {command}")).prints("x = 255").complains("violated in step 1");
    }
}

#[test]
fn cbmc_confirms_a_proof_about_a_static_local_and_notices_other_code() {
    let head = "{= static int next(int up) { static uint8_t n[2]; if (up && n[1] < 3) n[1]++; return n[1]; } =}";
    let sandbox = pair(head, "init {= y = 1; =}  {= y = next(x); =}", 3);
    if installed(Checker::Cbmc) {
        let verdicts = sandbox.verify(&["--checker", "cbmc", "--output", "out"]).verdicts();
        assert_eq!(verdicts, ["PO_Good_fulfills_GoodLimit proved", "PO_Bad_fulfills_BadLimit violated 3"]);
        shell(&sandbox, "cd out && sed -i 's/n.1. < 3/n[1] < 4/' *.proof.c && make cbmc-proof")
            .exits(2)
            .prints("FAILED");
    }
}
