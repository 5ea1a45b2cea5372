//! `list`, `--only`, `--shard` and `report`.

use crate::common::Sandbox;
use crate::models::{composition, many};

/// Runs the shards of `model.sys` into `1.json`, `2.json` and so on.
fn shards(sandbox: &Sandbox, count: usize, options: &[&str]) {
    for index in 1..=count {
        let shard = format!("--shard={index}/{count}");
        sandbox.write(&format!("{index}.json"), sandbox.verify(&[&[shard.as_str()], options].concat()).stdout);
    }
}

#[test]
fn list_prints_what_verify_would_check() {
    let sandbox = Sandbox::with_model(&many());
    let list = |options: &[&str]| sandbox.run(&[&["list", "model.sys"], options].concat());
    assert_eq!(list(&["--shard", "2/3"]).exits(0).stdout, "PO_R2_fulfills_Any\nPO_R5_fulfills_Any\n");
    assert_eq!(list(&["--only", "R7", "--only", "*1*"]).stdout, "PO_R1_fulfills_Any\nPO_R7_fulfills_Any\n");
    sandbox
        .verify(&["--only", "R1", "--only", "PO_R1_fulfils_Any"])
        .exits(2)
        .complains("did you mean `PO_R1_fulfills_Any`");
    for shard in ["0/2", "3/2", "1", "1/0"] {
        list(&["--shard", shard]).exits(2).complains("from 1 to N");
    }
}

#[test]
fn shards_add_up_to_the_whole() {
    let sandbox = Sandbox::with_model(&many());
    shards(&sandbox, 3, &[]);
    let merged = sandbox.run(&["report", "--format", "json", "3.json", "1.json", "2.json", "1.json"]).exits(1);
    assert_eq!(merged.verdicts(), sandbox.verify(&[]).verdicts());
    sandbox
        .run(&["report", "1.json", "2.json", "3.json"])
        .exits(1)
        .prints("4 proved, 3 violated")
        .prints("y <= 4 * 255");
    sandbox.run(&["report", "-o", "all.txt", "1.json", "2.json", "3.json"]).exits(1);
    assert!(sandbox.read("all.txt").contains("4 proved, 3 violated"));
    sandbox
        .run(&["report", "1.json", "2.json"])
        .exits(2)
        .complains("a part is missing")
        .complains("PO_R3_fulfills_Any");
}

#[test]
fn the_merged_page_has_all_parts_and_needs_their_model() {
    let sandbox = Sandbox::with_model(&many());
    shards(&sandbox, 2, &[]);
    let merge = || sandbox.run(&["report", "--html", "-", "1.json", "2.json"]);
    let page = merge().exits(1).stdout;
    assert!(page.contains("PO_R7_fulfills_Any: violated"));
    assert!(page.contains("PO_R2_fulfills_Any: proved") && page.contains("<svg"));
    sandbox.write("model.sys", many() + "// edited");
    merge().exits(2).complains("no page is written");
}

#[test]
fn shards_of_a_selection_add_up_to_the_selection() {
    let sandbox = Sandbox::with_model(&many());
    shards(&sandbox, 3, &["--only", "R1", "--only", "R2"]);
    sandbox.run(&["report", "1.json", "2.json", "3.json"]).exits(0).prints("2 proved, 5 not selected");
}

#[test]
fn what_a_composition_relies_on_is_judged_over_all_parts() {
    for (statement, status) in [("y = x / 2;", 0), ("y = x;", 1)] {
        let sandbox = Sandbox::with_model(&composition("y = x / 2", statement));
        shards(&sandbox, 2, &[]);
        let merged = sandbox.run(&["report", "1.json", "2.json"]).exits(status);
        assert_eq!(merged.stdout.contains("but relies on"), status == 1, "{merged}");
    }
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let sandbox = Sandbox::with_model(&many());
    shards(&sandbox, 2, &[]);
    let second = sandbox.read("2.json");
    let refused = |text: String| sandbox.write("bad.json", text).run(&["report", "1.json", "2.json", "bad.json"]);
    refused(String::new()).exits(2).complains("it is empty");
    refused(second[..second.len() / 2].into()).exits(2).complains("cut short");
    refused("{\"name\": 1}".into()).exits(2).complains("it is not what");
    refused("{\"format_version\": 99}".into()).exits(2).complains("format version 99");
    refused(second.replace("verdict\":\"violated", "verdict\":\"proved"))
        .exits(4)
        .complains("one part says violated and another proved");
    let changed = sandbox.write("model.sys", many().replace("255", "999")).verify(&["--shard", "2/2"]).stdout;
    refused(changed).exits(2).complains("different models");
}
