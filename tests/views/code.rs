use crate::Sample;
use crate::common::{Finished, Sandbox, cagen};
use cagen_declaration::Role;
use cagen_model::{Binding, Model, Reactor, Source};
use std::process::Command;

/// Compiles all C files of `out/` into one program.
fn compile(sandbox: &Sandbox, options: &[&str]) -> Finished {
    let files = sandbox.list("out").into_iter().filter(|file| file.ends_with(".c"));
    let mut gcc = Command::new("gcc");
    gcc.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-o", "../program"]).args(options).args(files);
    Finished::of(gcc.current_dir(sandbox.path("out")))
}

fn run(sandbox: &Sandbox) -> Finished {
    Finished::of(&mut Command::new(sandbox.path("program")))
}

fn field(name: &str) -> String {
    if ["while", "double"].contains(&name) { format!("{name}_") } else { name.to_owned() }
}

/// A cell of `simulate` as C.
fn literal(value: &str) -> String {
    match value {
        "inf" | "-inf" => value.replace("inf", "__builtin_inf()"),
        "NaN" => "__builtin_nan(\"\")".to_owned(),
        _ if value.parse::<i128>().is_ok() => format!("{value}ULL"),
        _ => value.to_owned(),
    }
}

/// Statements that check a monitor's modes against a cell of `simulate`, and that then let it watch the step.
fn watch(model: &Model, reactor: &Reactor, binding: &Binding, monitor: &str, unit: &str, modes: &str) -> [String; 2] {
    let contract = model.contract(binding.contract);
    let is_active = |mode: &str| modes.split(' ').any(|active| active == mode);
    let before =
        contract.modes.iter().map(|it| format!("CHECK({monitor}.mode_{} == {});", it.name, is_active(&it.name)));
    let copy = |(variable, source): (&cagen_declaration::Variable, &Source)| {
        let port = match source {
            Source::Port(port) => *port,
            Source::Constant(values) => return format!("{monitor}.{} = {};", field(&variable.name), values[0]),
        };
        let owner = port.instance.map_or(String::new(), |instance| format!("{}.", reactor.instances()[instance].name));
        let bound = reactor.variable(&model.reactors, port);
        let name = bound.name.clone() + &bound.ty.path(port.cell.unwrap_or(0), Some(&variable.ty));
        format!("__builtin_memcpy(&{monitor}.{}, &s.{owner}{name}, sizeof s.{owner}{name});", field(&variable.name))
    };
    let copies: String = contract.variables.iter().zip(&binding.sources).map(copy).collect();
    [before.collect(), format!("{copies} next_{unit}(&{monitor});")]
}

/// A block that replays a random run of `simulate`, and compares every signal and every mode.
fn replay(sample: &Sample, reactor: &Reactor) -> Option<String> {
    let (model, name) = (&sample.model, &reactor.name);
    let simulated = cagen(&sample.arguments(&["simulate", "--entry", name, "--steps", "25"]));
    let mut rows = simulated.stdout.lines().map(|line| line.split(',').skip(1).collect::<Vec<_>>());
    let header = rows.next()?;
    let signals = header.iter().take_while(|column| !column.contains(' ')).count();
    let is_input = |column: &str| {
        reactor.variables.iter().any(|it| it.role == Role::Input && Some(&*it.name) == column.split(['[', '.']).next())
    };
    let variables = || model.contracts.iter().flat_map(|contract| &contract.variables);
    let is_ghost =
        |column: &str| variables().any(|it| it.role == Role::Ghost && column.rsplit('.').next() == Some(&it.name));
    let unit = |binding: &Binding| {
        let name = &model.contract(binding.contract).name;
        if model.reactors.iter().any(|it| it.name == *name) { format!("{name}_monitor") } else { name.clone() }
    };
    let mut code = format!("{{ {name}_state s; __builtin_memset(&s, 1, sizeof s); init_{name}(&s);\n");
    for (index, binding) in reactor.contracts.iter().enumerate() {
        code += &format!("{0}_state m{index}; init_{0}(&m{index});\n", unit(binding));
    }
    let mut is_complete = true;
    for (index, row) in rows.enumerate() {
        is_complete = !row[..signals].contains(&"");
        if !is_complete {
            break;
        }
        let (mut before, mut after) = (String::new(), String::new());
        for (column, value) in header.iter().zip(&row).take(signals) {
            if is_ghost(column) {
                continue;
            }
            // The start of `:= any` is set once, after `init`.
            let start = column.strip_prefix("initial.");
            let column = start.unwrap_or(column);
            let value = format!("(__typeof__(s.{column})){}", literal(value));
            match is_input(column) || start.is_some() {
                true if start.is_some() && index > 0 => {}
                true => before += &format!("s.{column} = {value};"),
                false => after += &format!("CHECK(SAME(s.{column}, {value}));"),
            }
        }
        for (index, binding) in reactor.contracts.iter().enumerate() {
            let [modes, step] =
                watch(model, reactor, binding, &format!("m{index}"), &unit(binding), row[signals + index]);
            after += &(modes + &step);
        }
        code += &format!("{before} next_{name}(&s); {after}\n");
    }
    if is_complete && reactor.instances().is_empty() {
        let violated: String = (0..reactor.contracts.len()).map(|index| format!(" || m{index}.violated")).collect();
        code += &format!("CHECK((false{violated}) == {});", simulated.status == Some(1));
    }
    Some(code + "}\n")
}

fn agrees_with_simulate(samples: impl Iterator<Item = Sample>) {
    // `tests/targets` links code that has stubs.
    for sample in samples.filter(|sample| sample.model.program.boundary().is_empty() && crate::has("gcc")) {
        let sandbox = Sandbox::new();
        let said = sandbox.run(&sample.arguments(&["extract-code", "-o", "out"])).exits(0).stdout;
        let headers =
            sandbox.list("out").into_iter().filter(|file| file.ends_with(".h") && !file.ends_with(".shared.h"));
        let mut driver: String = headers.map(|header| format!("#include \"{header}\"\n")).collect();
        for external in said.split('`').filter_map(|word| word.strip_prefix("next_")) {
            driver += &format!("void next_{external}({external}_state *state) {{ (void)state; }}\n");
        }
        driver += "#define SAME(a, b) ((a) == (b) || (__builtin_isnan((double)(a)) && __builtin_isnan((double)(b))))\n";
        driver += "#define CHECK(c) { if (!(c)) { __builtin_printf(\"%d: %s\", __LINE__, #c); return 1; } }\nint main(void) {\n";
        driver.extend(sample.model.reactors.iter().filter_map(|reactor| replay(&sample, reactor)));
        sandbox.write("out/test-driver.c", driver + "}\n");
        eprintln!("{}", sample.path);
        compile(&sandbox, &[]).exits(0);
        run(&sandbox).exits(0);
    }
}

#[test]
fn half_of_the_samples_agree_with_simulate() {
    agrees_with_simulate(crate::samples().into_iter().step_by(2));
}

#[test]
fn the_other_half_agrees_with_simulate() {
    agrees_with_simulate(crate::samples().into_iter().skip(1).step_by(2));
}

#[test]
fn wraps_however_it_is_compiled_or_refuses() {
    let sandbox = Sandbox::with_model(
        "{= bool grows(int x) { return x + 1 > x; } =}
        reactor Strict { input x : int output up : bool {= up = grows(x); =} }
        reactor R { input x : int output y : int, up : bool arithmetic wrapping {= y = x * 2 / 2; up = grows(x); =} }",
    );
    sandbox.run(&["extract-code", "-o", "out", "model.sys"]).exits(0);
    let main = "int main(void) { R_state s; init_R(&s); s.x = INT32_MAX; next_R(&s); return s.up || s.y != -1; }";
    sandbox.write("out/main.c", format!("#include \"R.h\"\n{main}"));
    if crate::has("gcc") {
        let sanitised = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"];
        for options in [&["-O0"][..], &["-O3", "-flto"], &["-O2", "-fno-wrapv"], &["-ftrapv"], &sanitised] {
            compile(&sandbox, options).exits(0);
            run(&sandbox).exits(0);
        }
        compile(&sandbox, &["-U__GNUC__"]).exits(1).complains("R needs wrapping signed arithmetic");
    }
}

#[test]
fn a_monitor_never_traps_on_a_division_or_a_shift() {
    if !crate::has("gcc") {
        return;
    }
    let sandbox = Sandbox::with_model(
        "contract C { input a, b : int, c, d : int64  output q : int64
            s -> s :: b = 0 | a / b != 7 ==> (b != 0 => q = a / b) & c / d * d + c % d = c & (a << b) >> b = a }",
    );
    sandbox.run(&["extract-code", "-o", "out", "model.sys"]).exits(0);
    let main = "int main(void) {
        const int32_t divisors[] = {0, -1, 31, 32, 64};
        C_state s;
        init_C(&s);
        for (int i = 0; i < 5; i++) {
            s.a = INT32_MIN; s.c = INT64_MIN; s.d = s.b = divisors[i];
            s.q = s.b ? (int64_t)s.a / s.b : 5;
            next_C(&s);
        }
        return s.released || s.violated;
    }";
    sandbox.write("out/main.c", format!("#include \"C.h\"\n{main}"));
    compile(&sandbox, &["-fsanitize=undefined", "-fno-sanitize-recover"]).exits(0);
    run(&sandbox).exits(0);
}

#[test]
fn monitors_are_no_wider_than_they_need() {
    let contract =
        |name, ty| format!("contract {name} {{ input x : {ty} output y : {ty} invariant i : y = x + old(x) }}");
    let sandbox = Sandbox::with_model(&(contract("Narrow", "int16") + &contract("Wide", "int")));
    sandbox.run(&["extract-code", "-o", "out", "model.sys"]).exits(0);
    assert!(
        sandbox.read("out/Narrow.h").contains("int16_t old1_x;") && !sandbox.read("out/Narrow.c").contains("int64_t")
    );
    assert!(sandbox.read("out/Wide.c").contains("int64_t") && !sandbox.read("out/Wide.c").contains("__int128"));
}

#[test]
fn replaces_only_its_own_files() {
    let sandbox = Sandbox::with_model("reactor Old {} reactor stdint {}");
    sandbox.write("out/Mine.c", "mine").run(&["extract-code", "-o", "out", "model.sys"]).exits(0);
    assert_eq!(sandbox.list("out"), [".cagen", "Mine.c", "Old.c", "Old.h", "stdint_.c", "stdint_.h"]);
    sandbox.write("model.sys", "reactor New {}").run(&["extract-code", "-o", "out", "model.sys"]).exits(0);
    assert_eq!(sandbox.list("out"), [".cagen", "Mine.c", "New.c", "New.h"]);
    sandbox.write("model.sys", "reactor Mine {}").run(&["extract-code", "-o", "out", "model.sys"]).exits(2);
    assert_eq!(sandbox.read("out/Mine.c"), "mine");
}

#[test]
fn the_manual_s_program_runs() {
    let (sandbox, model) = (Sandbox::new(), crate::common::project_path("examples/counter/Counter.sys"));
    sandbox.run(&["extract-code", "-o", "out", model.to_str().unwrap()]).exits(0);
    let manual = include_str!("../../docs/code.md");
    sandbox.write("out/main.c", manual.split("```").find_map(|block| block.strip_prefix("c\n")).unwrap());
    if crate::has("gcc") {
        compile(&sandbox, &["-O2", "-pedantic"]).exits(0);
        run(&sandbox).exits(0);
    }
}
