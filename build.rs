//! Links the C++ library that CaDiCaL needs statically where it can. Loading it at run time takes about as long as
//! verifying a small model.

use std::env::var;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=CXX");
    println!("cargo:rerun-if-env-changed=CXXSTDLIB");
    let is_native_gnu = var("HOST") == var("TARGET") && var("TARGET").is_ok_and(|it| it.ends_with("linux-gnu"));
    if is_native_gnu
        && var("CXXSTDLIB").is_err()
        && let Some(folder) = folder_of("libstdc++.a")
    {
        println!("cargo:rustc-link-search=native={}", folder.display());
        println!("cargo:rustc-link-lib=static:-bundle=stdc++");
    }
}

fn folder_of(library: &str) -> Option<PathBuf> {
    let compiler = var("CXX").unwrap_or_else(|_| "c++".to_owned());
    let answer = Command::new(compiler).arg(format!("-print-file-name={library}")).output().ok()?;
    let path = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim());
    path.parent().filter(|_| path.is_absolute()).map(PathBuf::from)
}
