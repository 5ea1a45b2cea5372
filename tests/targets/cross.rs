//! Random programs must compute in cagen what they compute when they are cross-compiled and run in an emulator.
//!
//! `CAGEN_PROGRAMS` sets how many there are, and `CAGEN_SEED` which.

use crate::common::{Finished, Sandbox, has};
use crate::known::installed;
use crate::program::{COMMON, program};
use cagen_cfront::{Body, BodyId, Callee, Cause, Code, Event, FaultKind, LoopBounds, Options, Program, Target};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_ir::{Evaluator, Term, Terms, Word};
use cagen_source::{Sources, Span};
use std::collections::BTreeMap;
use std::process::Command;

/// So many fit into an AVR.
const BATCH: usize = 20;
/// Each program is called with these in turn.
const INPUTS: [u32; 5] = [0, 1, 0x0180, 0xffff_fffe, 0x8765_43a3];
const OPTIONS: [&str; 8] = [
    "-fwrapv",
    "-fwrapv",
    "-funsigned-char",
    "-fsigned-char",
    "-fshort-enums",
    "-funsigned-bitfields",
    "-fpack-struct",
    "-fpack-struct=2",
];
const PLAIN: &str = "#include <string.h>\n#define ADD(a, b) ((a) + (b))\n#define SUB(a, b) ((a) - (b))\n#define MUL(a, b) ((a) * (b))\n";

#[derive(Clone, Debug, PartialEq)]
enum Outcome {
    Value(u32),
    Overflow,
    Error(String),
    Unknown(String),
}

fn emulator(target: &Target) -> &'static [&'static str] {
    match target.family() {
        "x86_64-linux" => &["env"],
        "i386-linux" => &["qemu-i386"],
        "arm-none-eabi" => &["qemu-arm"],
        "riscv32" => &["qemu-riscv32"],
        "riscv64" => &["qemu-riscv64"],
        "powerpc-linux" => &["qemu-ppc"],
        _ => &["simavr", "-m", "atmega1280", "-f", "16000000"],
    }
}

/// For each program and input. Nothing where avr-gcc 5 misjudges the reach of a branch, which it now and then does.
fn compiled(target: &Target, compiler: &str, options: &[String], programs: &[String]) -> Option<Vec<Outcome>> {
    let sandbox = Sandbox::new();
    let calls: String = (0..programs.len()).map(|id| format!("run(p{id});")).collect();
    let inputs = INPUTS.map(|input| format!("{input}u")).join(", ");
    let (wraps, runtime) = (u8::from(target.dialect.wrapping), include_str!("runtime.h"));
    let head = format!("#define WRAPS {wraps}\n#define INPUTS {inputs}\n{runtime}{COMMON}");
    sandbox.write("all.c", format!("{head}{}static void run_all(void) {{ {calls} }}\n", programs.concat()));
    let linking =
        if target.family() == "avr" { "-mmcu=atmega1280" } else { "-static -nostdlib -fno-pie -fno-stack-protector" };
    let mut words = compiler.split(' ').chain(linking.split(' ')).chain(options.iter().map(String::as_str));
    let mut gcc = Command::new(words.next().unwrap());
    gcc.args(words).args(["-w", "-ffreestanding", "all.c", "-o", "all", "-lgcc"]);
    let built = Finished::of(gcc.current_dir(sandbox.path("")));
    if built.stderr.contains("relocation truncated to fit: R_AVR") {
        return None;
    }
    built.exits(0);
    let emulator = emulator(target);
    let run = Finished::of(Command::new(emulator[0]).args(&emulator[1..]).arg(sandbox.path("all"))).exits(0);
    let outcome = |word: &str| match &word[..1] {
        "!" => Outcome::Overflow,
        _ => Outcome::Value(u32::from_str_radix(&word[1..9], 16).unwrap()),
    };
    Some((run.stdout + &run.stderr).split('@').skip(1).map(outcome).collect())
}

fn read(target: &Target, programs: &[String]) -> Program {
    let mut sources = Sources::default();
    let mut add = |text: String| Span::new(sources.add("m.sys".as_ref(), &text), 0, text.len());
    let shared = add(format!("{PLAIN}{COMMON}{}", programs.concat()));
    let ty = Type::Scalar(Scalar::Int(Word::unsigned(32)));
    let variables = [("x", Role::Input), ("y", Role::Output)]
        .map(|(name, role)| Variable::new(name.into(), role, ty.clone(), shared));
    let body = |id| Body { variables: variables.to_vec(), text: add(format!("y = p{id}(x);")), ..Body::default() };
    let bodies: Vec<Body> = (0..programs.len()).map(body).collect();
    let code = Code { shared: &[shared], bodies: &bodies, ..Code::default() };
    Program::parse(&mut sources, &code, &Options::default(), target).unwrap_or_else(|rejection| {
        let (error, span) = (&rejection.errors[0], rejection.errors[0].span.unwrap_or_default());
        panic!("{}: {} at `{}`", target.name, error.message, sources.text(span))
    })
}

/// The step is run once, on symbols, and its terms are evaluated for each input. What C leaves open is 0.
fn predicted(program: &Program, body: BodyId) -> Vec<Outcome> {
    let (mut terms, cells) = (Terms::default(), &program.state(body).cells);
    let words = [Word::unsigned(32); 2].into_iter().chain(cells.iter().map(|cell| cell.word));
    let variables: Vec<_> = words.map(|word| terms.new_var(word)).collect();
    let arguments: Vec<Term> = variables.iter().map(|&var| terms.var(var)).collect();
    let effect = program.call(Callee::Body(body), &arguments, &mut terms, &LoopBounds::default());
    let mut state: Vec<i128> = [0, 0].into_iter().chain(cells.iter().map(|cell| cell.initial)).collect();
    let step = |input: u32| {
        state[0] = input.into();
        let mut values = Evaluator::new(&terms);
        terms.vars().for_each(|var| values.set(var, 0));
        variables.iter().zip(&state).for_each(|(&var, &value)| values.set(var, value));
        values.update();
        for event in &effect.events {
            match event {
                Event::Check { holds, fault } if values.value(*holds) == 0 => {
                    return match (fault.kind, fault.cause) {
                        (FaultKind::Error, Cause::Overflow) => Outcome::Overflow,
                        (FaultKind::Error, _) => Outcome::Error(fault.message.clone()),
                        _ => Outcome::Unknown(fault.message.clone()),
                    };
                }
                _ => {}
            }
        }
        state = effect.results.iter().map(|&result| values.value(result)).collect();
        Outcome::Value(state[1] as u32)
    };
    INPUTS.map(step).into()
}

#[test]
fn programs_compute_what_the_cross_compilers_make_of_them() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (count, first_seed) = (setting("CAGEN_PROGRAMS", 7 * BATCH), setting("CAGEN_SEED", 0));
    let targets: Vec<_> = installed().filter(|(target, _)| has(emulator(target)[0])).collect();
    let (mut tally, mut disagreements) = (BTreeMap::<String, usize>::new(), Vec::new());
    for seed in (first_seed..).take(count.div_ceil(BATCH)) {
        let (mut rng, (target, compiler)) = (fastrand::Rng::with_seed(seed as u64), &targets[seed % targets.len()]);
        let mut options: Vec<String> = (0..rng.usize(..3)).map(|_| rng.choice(OPTIONS).unwrap().to_owned()).collect();
        options.dedup_by(|a, b| a.starts_with("-fpack") && b.starts_with("-fpack"));
        options.push(if rng.usize(..4) == 0 { "-O1" } else { "-O0" }.to_owned());
        let target = target.with_options(&options).unwrap();
        let programs: Vec<String> = (0..BATCH).map(|id| program(id, &mut rng)).collect();
        let Some(real) = compiled(&target, compiler, &options, &programs) else { continue };
        let read = read(&target, &programs);
        assert_eq!(real.len(), BATCH * INPUTS.len());
        for (id, real) in real.chunks(INPUTS.len()).enumerate() {
            let ours = predicted(&read, BodyId(id));
            let last = ours.iter().zip(real).position(|(ours, real)| ours != real || *real == Outcome::Overflow);
            let kind = match last.map(|step| (&ours[step], &real[step])) {
                None => "the same values".to_owned(),
                Some((Outcome::Overflow, Outcome::Overflow)) => "the same overflow".to_owned(),
                Some((Outcome::Unknown(why), _)) => format!("unknown: {why}"),
                Some(_) => {
                    let text = &programs[id];
                    disagreements
                        .push(format!("seed {seed}, {compiler} {options:?}\n{text}cagen {ours:?}\ngcc {real:?}"));
                    "a disagreement".to_owned()
                }
            };
            *tally.entry(kind).or_default() += 1;
        }
    }
    eprintln!("{tally:#?}");
    assert!(disagreements.is_empty(), "{}", disagreements[..disagreements.len().min(5)].join("\n\n"));
    assert!(tally["the same values"] > count / 2, "too few programs run to their end");
}
