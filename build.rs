//! Links the program statically and at a fixed address where the system has the archives. Loading shared libraries and
//! relocating takes longer than verifying a small model.
//!
//! Rust's own `crt-static` is a flag of the whole build, which a crate cannot ask for. So the linker is given a folder
//! to search first, in which the name of each library leads to its archive.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

/// For each library that Rust and CaDiCaL ask for, the archives that stand in for it.
const LIBRARIES: [(&str, &[&str]); 8] = [
    ("stdc++", &["stdc++"]),
    ("gcc_s", &["gcc_eh", "gcc"]),
    ("util", &["util"]),
    ("rt", &["rt"]),
    ("pthread", &["pthread"]),
    ("m", &["m"]),
    ("dl", &["dl"]),
    ("c", &["c", "gcc_eh", "gcc"]),
];
/// Any of these in the environment leaves the linking as it is.
const OPT_OUTS: [&str; 3] = ["CAGEN_DYNAMIC", "CXXSTDLIB", "CARGO_CFG_SANITIZE"];

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    OPT_OUTS.iter().chain(&["CXX"]).for_each(|name| println!("cargo:rerun-if-env-changed={name}"));
    let is_native_gnu = var("HOST") == var("TARGET") && var("TARGET").is_ok_and(|it| it.ends_with("linux-gnu"));
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_native_gnu
        && !is_static
        && OPT_OUTS.iter().all(|name| var_os(name).is_none())
        && let Some(folder) = write_linker_scripts()
    {
        for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
            println!("cargo:rustc-link-arg-bins={argument}");
        }
    }
}

fn write_linker_scripts() -> Option<PathBuf> {
    let folder = PathBuf::from(var_os("OUT_DIR")?);
    for (library, archives) in LIBRARIES {
        let quoted = |name: &&str| Some(format!("\"{}\"", archive(name)?.display()));
        let paths: Vec<String> = archives.iter().map(quoted).collect::<Option<_>>()?;
        std::fs::write(folder.join(format!("lib{library}.a")), format!("GROUP({})\n", paths.join(" "))).ok()?;
    }
    Some(folder)
}

fn archive(library: &str) -> Option<PathBuf> {
    let compiler = var("CXX").unwrap_or_else(|_| "c++".to_owned());
    let answer = Command::new(compiler).arg(format!("-print-file-name=lib{library}.a")).output().ok()?;
    Some(PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim())).filter(|path| path.is_absolute())
}
