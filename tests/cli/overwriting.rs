//! What the commands do to files that are there already.

use crate::common::{Finished, Sandbox};
use crate::models::LATCH;
use std::fs;

const LOG: &str = "set,reset,q\n1,0,1\n";
const MESSY: &str = "reactor R {\ninput x:int}";
const TIDY: &str = "reactor R {\n    input x : int\n}\n";

#[test]
fn no_command_overwrites_one_of_its_inputs() {
    let sandbox = Sandbox::with_model("include \"latch.sys\"\n{=\n#include \"limits_.h\"\n=}");
    sandbox.write("latch.sys", LATCH).write("limits_.h", "#define N 1\n").write("log.csv", LOG);
    sandbox.write("db.json", r#"[{"directory": ".", "file": "a.c", "command": "gcc -c a.c"}]"#);
    sandbox.write("r.json", sandbox.verify(&[]).exits(0).stdout);
    fs::hard_link(sandbox.path("log.csv"), sandbox.path("link.csv")).unwrap();
    let contents = || sandbox.list("").iter().map(|file| (file.clone(), sandbox.read(file))).collect::<Vec<_>>();
    let before = contents();
    let (model, log) = (["./model.sys", "latch.sys", "limits_.h"], ["log.csv", "link.csv"]);
    let commands: [(&str, &[&str]); 10] = [
        ("simulate model.sys --entry Latch --compile-commands db.json -o", &["db.json"]),
        ("simulate model.sys --entry Latch -o", &model),
        ("simulate model.sys --entry Latch --inputs log.csv -o", &log),
        ("monitor model.sys --contract Holds log.csv -o", &["latch.sys", "log.csv"]),
        ("fmt model.sys -o", &model),
        ("dot model.sys -o", &model),
        ("report r.json -o", &["r.json"]),
        ("report r.json --html", &["r.json", "model.sys", "limits_.h"]),
        ("report r.json --html - -o", &["latch.sys"]),
        ("monitor model.sys --contract Holds - -o", &log),
    ];
    for (command, targets) in commands {
        for target in targets {
            let mut command = sandbox.command(&command.split(' ').chain([*target]).collect::<Vec<_>>());
            command.stdin(fs::File::open(sandbox.path("log.csv")).unwrap());
            Finished::of(&mut command).exits(2).complains("choose another output");
        }
    }
    assert_eq!(contents(), before);
}

#[test]
fn extracted_code_that_the_model_includes_stays() {
    let sandbox = Sandbox::with_model("enum Gear { Low, High }");
    sandbox.run(&["extract-code", "model.sys", "-o", "out"]).exits(0);
    let header = sandbox.read("out/model.types.h");
    sandbox.write("model.sys", "enum Other { One }\n{=\n#include \"out/model.types.h\"\n=}");
    sandbox.run(&["extract-code", "model.sys", "-o", "out"]).exits(2).complains("is a part of the model");
    assert_eq!(sandbox.read("out/model.types.h"), header);
}

#[test]
fn models_keep_their_extracted_code_in_one_folder() {
    let (sandbox, contract) = (Sandbox::new(), "contract C { input x : int  s -> s :: TRUE ==> TRUE }");
    let extract = |file, text: &str| sandbox.write(file, text).run(&["extract-code", file, "-o", "out"]);
    let sources = || sandbox.list("out").into_iter().filter(|file| file.ends_with(".c")).collect::<Vec<_>>();
    sandbox.write("c.sys", contract);
    extract("a.sys", "include \"c.sys\" reactor A { input x : int {= =} }").exits(0);
    extract("b.sys", "include \"c.sys\" reactor B { input x : int {= =} }").exits(0);
    extract("b.sys", "reactor New { input x : int {= =} }").exits(0);
    assert_eq!(sources(), ["A.c", "C.c", "New.c"]);
    let code = sandbox.read("out/A.c");
    extract("b.sys", "reactor First {} reactor A { output y : int {= y = 1; =} }").exits(2).complains("a.sys");
    sandbox.write("a.sys", "broken").run(&["verify", "a.sys", "-o", "out"]).exits(2);
    assert_eq!((sources(), sandbox.read("out/A.c")), (["A.c", "C.c", "New.c"].map(String::from).into(), code));
    extract("a.sys", "reactor A { input x : int {= =} }").exits(0);
    assert_eq!(sources(), ["A.c", "New.c"]);
}

#[test]
fn a_refused_run_leaves_no_verdict_of_an_earlier_one() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.write("r.json", sandbox.verify(&["-o", "out"]).exits(0).stdout);
    sandbox.run(&["report", "r.json", "--html", "page.html"]).exits(0);
    sandbox.write("model.sys", format!("{LATCH} contract")).verify(&["-o", "out"]).exits(2);
    sandbox.run(&["report", "r.json", "--html", "page.html"]).exits(2);
    assert_eq!(sandbox.list("out"), [".cagen", "report.html"]);
    for page in ["out/report.html", "page.html"].map(|file| sandbox.read(file)) {
        assert!(!page.contains("PO_Latch") && page.contains("expected"));
    }
}

#[test]
fn a_read_only_file_is_refused() {
    let sandbox = Sandbox::with_model(MESSY);
    let mut permissions = fs::metadata(sandbox.path("model.sys")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("model.sys"), permissions).unwrap();
    sandbox.run(&["fmt", "--write", "model.sys"]).exits(2).complains("model.sys: it is read-only");
    assert_eq!(sandbox.read("model.sys"), MESSY);
}

#[cfg(unix)]
#[test]
fn a_rewritten_file_keeps_its_links_owner_and_permissions() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let sandbox = Sandbox::new();
    sandbox.write("owned.sys", MESSY).write("grows.sys", MESSY).write("shrinks.sys", TIDY.to_owned() + "\n\n\n");
    for file in ["grows", "shrinks"] {
        fs::hard_link(sandbox.path(&format!("{file}.sys")), sandbox.path(file)).unwrap();
    }
    // Only root can give a file away.
    let _ = chown(sandbox.path("owned.sys"), Some(1234), Some(1234));
    fs::set_permissions(sandbox.path("owned.sys"), PermissionsExt::from_mode(0o664)).unwrap();
    let traits = || fs::metadata(sandbox.path("owned.sys")).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let before = traits();
    sandbox.run(&["fmt", "--write", "owned.sys", "grows.sys", "shrinks.sys"]).exits(0);
    assert_eq!(sandbox.list("").iter().map(|file| sandbox.read(file)).collect::<Vec<_>>(), [TIDY; 5]);
    assert_eq!(traits(), before);
}

#[test]
fn a_killed_simulation_leaves_no_file() {
    let sandbox = Sandbox::with_model(LATCH);
    let steps = u32::MAX.to_string();
    let mut command = sandbox.command(&["simulate", "model.sys", "--entry", "Latch", "--steps", &steps, "-o", "new/x"]);
    let mut child = command.spawn().unwrap();
    while !sandbox.path("new").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::thread::sleep(std::time::Duration::from_millis(50));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(sandbox.list("new").is_empty());
}
