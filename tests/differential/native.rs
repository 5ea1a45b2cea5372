//! Compiles many bodies at once with gcc and UBSan, and calls them.

use crate::code::for_gcc;
use crate::network::Body;
use std::ffi::{CString, c_int, c_void};
use std::process::Command;

/// UBSan's reports land in these handlers. Where one returns, the operation goes on and wraps.
const RUNTIME: &str = r#"
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
static jmp_buf failure;
static bool wrapping;
static int fail(void) { _longjmp(failure, 1); }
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

type Entry = unsafe extern "C" fn(*mut i64) -> c_int;

pub struct Library(*mut c_void);

fn step_function(Body { name, variables, code, wrapping, .. }: &Body) -> String {
    let each = |line: &dyn Fn(usize, &str, String) -> String| -> String {
        variables.iter().enumerate().map(|(k, it)| line(k, &it.name, it.ty.c_name())).collect()
    };
    let declare = each(&|k, name, ty| format!("{ty} {name} = cells[{k}];\n"));
    let store = each(&|k, name, _| format!("cells[{k}] = {name};\n"));
    let (shared, body) = (for_gcc(&code.shared), for_gcc(&code.body).replace("return;", "goto done;"));
    let wrapping = u8::from(*wrapping);
    format!(
        "{shared}\nstatic void {name}_step(int64_t *cells) {{ wrapping = {wrapping};\n\
         {declare}{{\n{body}\n}}\ndone:\n{store}}}\n\
         int {name}(int64_t *cells) {{ return fails({name}_step, cells); }}\n"
    )
}

impl Library {
    pub fn compile<'a>(bodies: impl Iterator<Item = &'a Body>) -> Library {
        let folder = tempfile::tempdir().unwrap();
        let functions: String = bodies.map(step_function).collect();
        std::fs::write(folder.path().join("steps.c"), format!("{RUNTIME}{HANDLERS}{functions}")).unwrap();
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

    /// Runs one step on the values of the body's variables; false on a run-time error.
    pub fn step(&self, body: &Body, values: &mut [i128]) -> bool {
        assert_eq!(values.len(), body.variables.len());
        let name = CString::new(&*body.name).unwrap();
        let mut cells: Vec<i64> = values.iter().map(|&value| value as i64).collect();
        // SAFETY: `compile` gave the function this type, and it touches one cell for each variable.
        let failed = unsafe {
            let entry: Option<Entry> = std::mem::transmute(libc::dlsym(self.0, name.as_ptr()));
            entry.expect("the body was compiled")(cells.as_mut_ptr())
        };
        for ((value, cell), variable) in values.iter_mut().zip(cells).zip(&body.variables) {
            *value = variable.ty.wrap(cell.into());
        }
        failed == 0
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: no function of the library outlives a call of `step`.
        unsafe { libc::dlclose(self.0) };
    }
}
