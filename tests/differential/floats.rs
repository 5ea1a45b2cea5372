//! Random float code. Its simulation has to give gcc's bits, the checker has to find its exact maximum, and a proof for
//! ARM must not exclude a result of gcc's build with fused multiply-adds.

use crate::common::{Finished, Sandbox};
use crate::dice::Dice;
use crate::setting;
use std::process::Command;

/// This many of the other models take as long as one of these.
const SHARE: u64 = 20;
const SINGLES: [f32; 12] = [0.1, -1.0, 3.0, 0.7, -2.5, 1e-45, 1.0000001, 16777216.0, -7e-5, 1e20, f32::MAX, 255.3];
const DOUBLES: [f64; 6] = [0.1, -3.0, 1e-310, 0.30000000000000004, 4294967296.5, 1e300];
const INTEGERS: [i32; 5] = [0, 7, -1, 16777217, i32::MIN];
const PORTS: &str = "input a, b : float, d : double, n : int32  output y : float";

struct Program {
    body: String,
    /// The values of each input, as C, a model and a log all spell them.
    inputs: [Vec<String>; 4],
}

fn expression(dice: &mut Dice, depth: usize) -> String {
    if depth == 0 {
        return match dice.below(12) {
            9 | 10 => format!("({:?}f)", dice.pick(&SINGLES)),
            11 => format!("({:?})", dice.pick(&DOUBLES)),
            variable => ["a", "b", "t", "a", "b", "t", "t", "d", "(float)n"][variable].to_owned(),
        };
    }
    let [x, y, z] = [depth - 1, dice.below(depth), 0].map(|depth| expression(dice, depth));
    let suffix = dice.pick(&["f", "f", ""]);
    match dice.below(18) {
        0..=2 => format!("({x} {} {y})", dice.pick(&["+", "-", "*", "/"])),
        3..=7 => format!("({x} * {z} {} {y})", dice.pick(&["+", "-"])),
        8 => format!("({y} - {x} / {})", dice.pick(&["4", "3", "n"])),
        9 => format!("({x} {} {y} ? {z} : {x})", dice.pick(&["<", "<=", ">", ">=", "==", "!="])),
        10 => format!("{}{suffix}({x})", dice.pick(&["fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint"])),
        // The sum hides which of two zeros is chosen.
        11 => format!("({}{suffix}({x}, {y}) + 0.0f)", dice.pick(&["fmin", "fmax"])),
        12 => format!("fma{suffix}({x}, {y}, {z})"),
        13 => format!("copysign{suffix}({x}, n)"),
        14 => format!("({}({x}) ? {y} : {z})", dice.pick(&["isnan", "isinf", "isfinite", "isnormal", "!"])),
        15 => format!("(float)(fabs({z}) < 100 ? ({})fabs({z}) : n)", dice.pick(&["uint8_t", "int32_t", "int64_t"])),
        _ => format!("({}{x})", dice.pick(&["-", "(float)", "(double)"])),
    }
}

impl Program {
    fn generate(dice: &mut Dice) -> Program {
        let [first, condition, change, result] = [1, 0, 1, 2].map(|depth| expression(dice, depth));
        let operator = dice.pick(&["+=", "-=", "*=", "="]);
        let body = format!("float t = b; t = {first}; if ({condition} > 1) t {operator} {change}; y = {result};");
        let mut singles = || Vec::from_iter((0..3).map(|_| format!("{:?}", f64::from(dice.pick(&SINGLES)))));
        // A contract cannot tell the zeros apart.
        let (a, b) = ([singles(), vec!["0.0".into(), "-0.0".into()]].concat(), singles());
        let d = (0..2).map(|_| format!("{:?}", dice.pick(&DOUBLES))).collect();
        Program { body, inputs: [a, b, d, (0..2).map(|_| dice.pick(&INTEGERS).to_string()).collect()] }
    }

    fn rows(&self) -> Vec<String> {
        let extend = |rows: Vec<String>, values: &Vec<String>| {
            rows.iter().flat_map(|row| values.iter().map(move |value| format!("{row},{value}"))).collect()
        };
        self.inputs[1..].iter().fold(self.inputs[0].clone(), extend)
    }

    fn model(&self, guarantee: &str) -> Sandbox {
        let sets = ["a", "b", "d", "n"]
            .iter()
            .zip(&self.inputs)
            .map(|(name, all)| format!("{name} in {{{}}}", all.join(", ")));
        let (assumption, body) = (sets.collect::<Vec<_>>().join(" & "), &self.body);
        Sandbox::with_model(&format!(
            "{{=\n#include <math.h>\n=}}\ncontract C {{ {PORTS}  s -> s :: {assumption} ==> {guarantee} }}\n\
             reactor R {{ {PORTS}  contract C  {{= {body} =}} }}"
        ))
    }

    /// Whether the checker has decided it. It must not give the other verdict.
    fn has_verdict(&self, target: &str, guarantee: &str, expected: &str) -> bool {
        let finished = self.model(guarantee).verify(&["--target", target, "--timeout", "2"]);
        let found = finished.obligation("PO_R_fulfills_C");
        let is_late = found["verdict"] == "unknown" && found["reason"].to_string().contains("time");
        assert!(found["verdict"] == expected || is_late, "{guarantee} on {target} for {}: {finished}", self.body);
        !is_late
    }
}

/// For each program, its result on each row.
fn compiled(programs: &[Program], options: &str) -> Vec<Vec<f32>> {
    let mut text = String::from("#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n");
    let mut main = String::new();
    for (index, program) in programs.iter().enumerate() {
        let head = format!("__attribute__((noipa)) float f{index}(float a, float b, double d, int32_t n)");
        text += &format!("{head} {{ float y; {} return y; }}\n", program.body);
        text += &format!("static const double rows{index}[] = {{ {} }};\n", program.rows().join(", "));
        main += &format!("run(f{index}, rows{index}, sizeof rows{index} / sizeof(double));\n");
    }
    text += r#"__attribute__((noipa)) static void run(float f(float, float, double, int32_t), const double *v, int count)
        { for (int i = 0; i < count; i += 4) printf("%.9g ", f(v[i], v[i + 1], v[i + 2], v[i + 3])); puts(""); }"#;
    let sandbox = Sandbox::new();
    sandbox.write("main.c", format!("{text}\nint main(void) {{ {main} }}\n"));
    let command = format!("gcc -w {options} main.c -lm && ./a.out");
    let finished = Finished::of(Command::new("sh").args(["-c", &command]).current_dir(sandbox.path(""))).exits(0);
    finished.stdout.lines().map(|line| line.split_whitespace().map(|it| it.parse().unwrap()).collect()).collect()
}

fn can_fuse() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[test]
fn float_code_agrees_with_gcc() {
    let first = setting("CAGEN_SEED", 0);
    let seeds = first..first + setting("CAGEN_MODELS", crate::DEFAULT_MODELS).div_ceil(SHARE);
    let programs: Vec<Program> = seeds.map(|seed| Program::generate(&mut Dice::seeded(seed))).collect();
    let plain = compiled(&programs, "-O1 -ffp-contract=off");
    let fused = if can_fuse() { compiled(&programs, "-O2 -mfma -ffp-contract=fast") } else { plain.clone() };
    let (mut decided, mut differing) = (Vec::new(), 0);
    for (program, (plain, fused)) in programs.iter().zip(plain.iter().zip(&fused)) {
        let sandbox = program.model("true");
        sandbox.write("log.csv", format!("a,b,d,n\n{}\n", program.rows().join("\n")));
        let table = sandbox.run(&["simulate", "model.sys", "--entry", "R", "--inputs", "log.csv"]).exits(0).stdout;
        let simulated: Vec<&str> = table.lines().skip(1).map(|row| row.split(',').nth(5).unwrap()).collect();
        assert_eq!(simulated, Vec::from_iter(plain.iter().map(|it| format!("{it:?}"))), "{}", program.body);

        if let Some(most) = plain.iter().copied().filter(|it| it.is_finite()).reduce(f32::max) {
            decided.push(program.has_verdict("x86_64-linux", &format!("finite(y) => y <= {most:?}f"), "proved"));
            decided.push(program.has_verdict("x86_64-linux", &format!("finite(y) => y < {most:?}f"), "violated"));
        }
        if let Some(other) = fused.iter().find(|it| it.is_finite() && !plain.contains(it)) {
            differing += 1;
            decided.push(program.has_verdict("arm-none-eabi", &format!("y != {other:?}f"), "violated"));
        }
    }
    let count = decided.iter().filter(|&&it| it).count();
    eprintln!(
        "{} programs, {differing} changed by fusing; {count} of {} questions decided",
        programs.len(),
        decided.len()
    );
    assert!(2 * count > decided.len());
}
