//! The built-in targets against their compilers.

use crate::common::{Sandbox, has};
use crate::reading::check;
use cagen_cfront::STANDARD_HEADERS;
use cagen_cfront::target::{BitFields, Macros, Target};
use std::fmt::Write;
use std::process::Command;

const COMPILERS: [(&str, &str); 7] = [
    ("x86_64-linux", "gcc"),
    ("i386-linux", "gcc -m32"),
    ("arm-none-eabi", "arm-none-eabi-gcc"),
    ("riscv32", "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32"),
    ("riscv64", "riscv64-unknown-elf-gcc"),
    ("powerpc-linux", "powerpc-linux-gnu-gcc"),
    ("avr", "avr-gcc"),
];

pub fn installed() -> impl Iterator<Item = (Target, &'static str)> {
    let found = COMPILERS.into_iter().filter(|(_, compiler)| has(compiler.split(' ').next().unwrap()));
    found.map(|(name, compiler)| (Target::named(name).unwrap(), compiler))
}

#[track_caller]
fn compile(compiler: &str, option: &str, text: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("probe.c", text);
    let words: Vec<_> = compiler.split(' ').chain(option.split(' ')).collect();
    let output = Command::new(words[0]).args(&words[1..]).arg(sandbox.path("probe.c")).output().unwrap();
    assert!(output.status.success(), "{compiler}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn check_macros(target: &Target, compiler: &str) {
    let listing = compile(compiler, "-dM -E", "");
    let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    // These stand for themselves, for attributes of vectors, or for operators of the preprocessor.
    let is_inert = |name: &str, value: &str| name == value || value.contains("altivec") || name.starts_with("__has_");
    let theirs: Macros = definitions
        .filter(|&(name, value)| !target.is_unsure_of(name) && !is_inert(name, value))
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let (ours, mut assertions) = (target.macros(), String::new());
    for (name, value) in theirs.iter().filter(|(name, _)| *name != "__VERSION__") {
        let our_value = ours.get(name).unwrap_or_else(|| panic!("{compiler} defines {name}"));
        if our_value != value {
            let same = format!("{name} == {our_value} && sizeof({name}) == sizeof({our_value})");
            writeln!(assertions, "_Static_assert({same}, \"\");").unwrap();
            assert!(our_value.contains('p'), "{compiler}: {name} is {value}, not {our_value}");
        }
    }
    compile(compiler, "-fsyntax-only", &assertions);
    // Later versions of avr-gcc have these.
    let is_newer = |name: &str| {
        ["_WIDTH_", "CHARSET", "NORM_MAX", "60559", "18661", "LDBL_DEC"].iter().any(|it| name.contains(it))
    };
    for name in ours.keys().filter(|name| !theirs.contains_key(*name) && !target.is_unsure_of(name)) {
        assert!(target.family() == "avr" && is_newer(name), "{compiler} does not define {name}");
    }
}

#[test]
fn each_target_predefines_what_its_compiler_does() {
    installed().for_each(|(target, compiler)| check_macros(&target, compiler));
}

#[test]
fn each_data_model_is_that_of_its_compiler() {
    for (Target { model, .. }, compiler) in installed() {
        let mut facts = vec![
            ("sizeof(enum { A })".to_owned(), if model.short_enums { 1 } else { model.int.size }),
            (
                "_Alignof(struct { char c; int : 3; })".into(),
                if model.bit_fields == BitFields::Aapcs { model.int.align } else { 1 },
            ),
            (
                "sizeof(struct { char a : 7, b : 7, c : 2; })".into(),
                if model.bit_fields == BitFields::Contiguous { 2 } else { 3 },
            ),
        ];
        let integers = [model.short, model.int, model.long, model.long_long, model.pointer];
        let floats = [model.float, model.double, model.long_double].map(|float| float.layout);
        let names = ["short", "int", "long", "long long", "void *", "float", "double", "long double"];
        for (name, layout) in names.into_iter().zip(integers.into_iter().chain(floats)) {
            facts.push((format!("__builtin_offsetof(struct {{ char c; {name} it; }}, it)"), layout.align));
        }
        let assertion = |(fact, value): &(String, u8)| format!("_Static_assert({fact} == {value}, \"\");\n");
        compile(compiler, "-fsyntax-only", &facts.iter().map(assertion).collect::<String>());
    }
}

#[test]
fn options_do_to_a_target_what_they_do_to_its_compiler() {
    let lists = [
        "-O2 -std=c99 -funsigned-char -fshort-enums",
        "-Os -std=gnu11 -fsigned-char -fno-short-enums -fshort-wchar -ffreestanding",
    ];
    for ((target, compiler), list) in installed().flat_map(|it| lists.map(|list| (it.clone(), list))) {
        let options: Vec<String> = list.split(' ').map(str::to_owned).collect();
        let (target, compiler) = (target.with_options(&options).unwrap(), format!("{compiler} {list}"));
        check_macros(&target, &compiler);
        let asked = Target::of_compiler(&compiler).unwrap();
        assert_eq!((asked.family(), asked.model), (target.family(), target.model), "{compiler}");
    }
}

/// With the compiler's headers and with ours.
#[test]
fn each_standard_header_can_be_included() {
    for (target, compiler) in installed() {
        let include = |(name, _): &(&str, &str)| format!("#include <{name}>\n");
        let sandbox = Sandbox::new();
        let shared = format!("{{=\n{}=}}", STANDARD_HEADERS.iter().map(include).collect::<String>());
        check(&sandbox, &shared, "EDOM + CHAR_BIT", 41, &["--target", &target.name]).exits(0);
        if has_library(&target) {
            let common = ["stdint.h", "stdio.h", "stdlib.h", "string.h", "math.h", "errno.h", "limits.h", "inttypes.h"];
            let shared = format!("{{=\n{}=}}", common.map(|name| include(&(name, ""))).concat());
            check(&sandbox, &shared, "EDOM + CHAR_BIT", 41, &["--cc", compiler]).exits(0);
        }
    }
}

fn has_library(target: &Target) -> bool {
    ["x86_64-linux", "arm-none-eabi", "avr"].contains(&target.family())
}

#[test]
fn the_integer_macros_of_our_headers_are_those_of_the_library() {
    let headers = ["errno.h", "float.h", "limits.h", "signal.h", "stdint.h", "stdio.h", "stdlib.h"];
    for (_, compiler) in installed().filter(|(target, _)| has_library(target)) {
        let (ours, includes) = (Sandbox::new(), headers.map(|name| format!("#include <{name}>\n")).concat());
        STANDARD_HEADERS.iter().for_each(|(name, text)| _ = ours.write(name, text));
        let options = format!("-nostdinc -I {} -E -P", ours.path("").display());
        let listing = compile(compiler, &format!("{options} -dM"), &includes);
        let names = listing.lines().filter_map(|line| line.split(' ').nth(1));
        let names: Vec<_> = names.filter(|it| !it.starts_with(['_', 'l', 'u']) && !it.contains('(')).collect();
        let uses: String = names.iter().map(|name| format!("@{name}\n")).collect();
        let expanded = compile(compiler, &options, &format!("{includes}{uses}"));
        let mut assertions = includes.replace("#include <signal.h>", "#ifndef __AVR__\n#include <signal.h>\n#endif");
        for (name, value) in names.iter().zip(expanded.split('@').skip(1).map(str::trim)) {
            if !["__cagen", "void", "std", "errno"].iter().any(|word| value.contains(word)) {
                let same = format!("{name} == {value} && sizeof({name}) == sizeof({value})");
                writeln!(assertions, "#ifdef {name}\n_Static_assert({same}, \"{name}\");\n#endif").unwrap();
            }
        }
        compile(compiler, "-fsyntax-only", &assertions);
    }
}
