//! Compiles many bodies at once with gcc and UBSan, and calls them.

use crate::code::{Code, for_gcc};
use crate::variable::{Variable, declarations, enums};
use std::ffi::{CString, c_int, c_void};
use std::process::Command;

/// UBSan's reports land in these handlers. Where one returns, the operation goes on and wraps.
const RUNTIME: &str = r#"
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
static jmp_buf failure;
static bool wrapping;
static int fail(void) { _longjmp(failure, 1); }
/* The bits to choose by, and how many were used. */
static uint64_t *choices;
static bool choose(void) { return choices[0] >> choices[1]++ % 64 & 1; }
static int fails(void step(int64_t *), int64_t *cells) { if (_setjmp(failure)) return 1; step(cells); return 0; }
#define OPAQUE(...) ({ __auto_type opaque = +(__VA_ARGS__); opaque; })
#define __CPROVER_loop_invariant(condition)
#define __CPROVER_decreases(measure)
/* In `a[i] += x`, UBSan checks the index only after the load. */
#define INDEX(value, length) ({ unsigned long index = (value); if (index >= (length)) fail(); index; })
#define assert(condition) ((condition) || fail())
#define HANDLER(name, is_error) \
    __attribute__((visibility("hidden"))) void __ubsan_handle_##name(void *a, void *b, void *c) { if (is_error) fail(); }
"#;

const HANDLERS: &str = "HANDLER(add_overflow, !wrapping) HANDLER(sub_overflow, !wrapping) HANDLER(mul_overflow, !wrapping) \
                        HANDLER(negate_overflow, !wrapping) HANDLER(divrem_overflow, 1) HANDLER(shift_out_of_bounds, 1) \
                        HANDLER(out_of_bounds, 1)\n";

const CHECKS: &str = "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,bounds-strict";

type Entry = unsafe extern "C" fn(*mut i64, *mut [u64; 2]) -> c_int;

/// Of one step on one set of values.
const MOST_RUNS: usize = 32;

pub struct Body {
    pub name: String,
    /// The inputs, the outputs and the state.
    pub variables: Vec<Variable>,
    pub code: Code,
    pub wrapping: bool,
}

/// What one step can do, over all that the contracts of the functions in it allow.
#[derive(Default)]
pub struct Runs {
    /// The values of the variables after each run without a run-time error.
    pub results: Vec<Vec<i128>>,
    pub fails: bool,
    /// There are more runs than were tried.
    pub is_partial: bool,
}

pub struct Library(*mut c_void);

fn step_function(Body { name, variables, code, wrapping }: &Body) -> String {
    let each =
        |line: fn(usize, String) -> String| String::from_iter((0..).zip(variables).map(|(k, it)| line(k, it.text())));
    let declared =
        |cells: &[Variable]| format!("{} {}{};\n", cells[0].ty.c_name(), cells[0].name, cells[0].dimension());
    let declare =
        String::from_iter(declarations(variables).map(declared)) + &each(|k, cell| format!("{cell} = cells[{k}];\n"));
    let store = each(|k, cell| format!("cells[{k}] = {cell};\n"));
    let (shared, body) = (for_gcc(&code.shared), for_gcc(&code.body).replace("return;", "goto done;"));
    let wrapping = u8::from(*wrapping);
    format!(
        "{shared}\nstatic void {name}_step(int64_t *cells) {{ wrapping = {wrapping};\n\
         {declare}{{\n{body}\n}}\ndone:\n{store}}}\n\
         int {name}(int64_t *cells, uint64_t *bits) {{ choices = bits; return fails({name}_step, cells); }}\n"
    )
}

impl Library {
    pub fn compile<'a>(bodies: impl Iterator<Item = &'a Body>) -> Library {
        let folder = tempfile::tempdir().unwrap();
        let functions: String = bodies.map(step_function).collect();
        let enums: String = enums().map(|(name, list)| format!("enum {list}; typedef int {name};\n")).collect();
        std::fs::write(folder.path().join("steps.c"), format!("{RUNTIME}{HANDLERS}{enums}{functions}")).unwrap();
        let compile = [
            "-std=gnu11",
            "-w",
            "-pipe",
            "-fno-asynchronous-unwind-tables",
            "-ftrack-macro-expansion=0",
            "-fPIC",
            "-fsigned-char",
            CHECKS,
            "-c",
            "steps.c",
        ];
        for arguments in [&compile[..], &["-shared", "-o", "steps.so", "steps.o"]] {
            let output = Command::new("gcc").args(arguments).current_dir(&folder).output().expect("gcc runs");
            assert!(output.status.success(), "{:.3000}", String::from_utf8_lossy(&output.stderr));
        }
        let path = CString::new(folder.path().join("steps.so").to_str().unwrap()).unwrap();
        // SAFETY: the library has no constructors.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
        assert!(!handle.is_null(), "the compiled steps load");
        Library(handle)
    }

    /// Runs one step on the values of the body's variables.
    pub fn step(&self, body: &Body, values: &[i128]) -> Runs {
        assert_eq!(values.len(), body.variables.len());
        let name = CString::new(&*body.name).unwrap();
        // SAFETY: `compile` gave the function this type.
        let entry: Option<Entry> = unsafe { std::mem::transmute(libc::dlsym(self.0, name.as_ptr())) };
        let (mut runs, mut untried) = (Runs::default(), vec![(0, 0)]);
        for _ in 0..MOST_RUNS {
            let Some((bits, fixed)) = untried.pop() else { break };
            let (mut cells, mut choices) = (Vec::from_iter(values.iter().map(|&value| value as i64)), [bits, 0]);
            // SAFETY: it touches one cell for each variable, and the choices.
            let failed = unsafe { entry.expect("the body was compiled")(cells.as_mut_ptr(), &mut choices) } != 0;
            untried.extend((fixed..choices[1].min(64)).map(|bit| (bits | 1 << bit, bit + 1)));
            let result =
                Vec::from_iter(cells.into_iter().zip(&body.variables).map(|(cell, it)| it.ty.wrap(cell.into())));
            if failed || result.iter().zip(&body.variables).any(|(&value, it)| !it.ty.allows(value)) {
                runs.fails = true;
            } else if !runs.results.contains(&result) {
                runs.results.push(result);
            }
        }
        Runs { is_partial: !untried.is_empty(), ..runs }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: no function of the library outlives a call of `step`.
        unsafe { libc::dlclose(self.0) };
    }
}
