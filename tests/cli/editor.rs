//! `cagen lsp` through a real client. The scenario and its assertions are in `editor/neovim.lua`.

use crate::common::{Finished, Sandbox, has, path_with_cagen, project_path};
use std::process::{Command, Stdio};

#[test]
fn neovim_gets_errors_navigation_edits_and_verdicts() {
    if !has("nvim") {
        return;
    }
    let sandbox = Sandbox::new();
    let model = std::fs::read_to_string(project_path("tests/cli/editor/Fan.sys")).unwrap();
    sandbox.write("größe 1/Fan.sys", model.replace('\n', "\r\n"));
    sandbox.write("include/limit.h", "/* The limit. */\nstatic int hot(int celsius) { return celsius > 60; }\n");
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--headless", "--clean", "-n", "größe 1/Fan.sys", "-S"])
        .arg(project_path("tests/cli/editor/neovim.lua"));
    neovim
        .current_dir(sandbox.path(""))
        .env("PATH", path_with_cagen())
        .env("HOME", sandbox.path(""))
        .stdin(Stdio::null());
    Finished::of(neovim.env("EXAMPLES", project_path("examples"))).exits(0).prints("done");
    let saved = sandbox.read("größe 1/Fan.sys");
    assert!(saved.contains("{= fan = hot(celsius); =}\r\n") && !saved.contains("\r\r"), "{saved}");
}
