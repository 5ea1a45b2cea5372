use crate::common::{Finished, Sandbox};
use std::process::Command;

/// Opens the report at `address` in Chromium, and returns the value of a script's last expression there.
fn ask(sandbox: &Sandbox, address: &str, script: &str) -> Option<serde_json::Value> {
    let probe = format!(
        "<script>const all = (s) => [...document.querySelectorAll(s)], texts = (s) => all(s).map((e) => e.textContent);
        const answer = (() => {{ {script} }})();
        document.documentElement.replaceChildren('ANSWER' + new TextEncoder().encode(JSON.stringify({{ answer, errors }})) + ' ')</script>"
    );
    let listener =
        "<script>const errors = []; addEventListener('error', (event) => errors.push(event.message))</script>";
    let page = sandbox.read("out/report.html").replacen("<head>", &format!("<head>{listener}"), 1);
    sandbox.write("out/probed.html", page + &probe);
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    chromium.arg(format!("file://{}{address}", sandbox.path("out/probed.html").display()));
    let page = crate::has("chromium").then(|| Finished::of(&mut chromium).exits(0).stdout)?;
    let bytes = page.split("ANSWER").nth(1).and_then(|rest| rest.split(' ').next()).unwrap().split(',');
    let reply: serde_json::Value =
        serde_json::from_slice(&bytes.map(|it| it.parse().unwrap()).collect::<Vec<u8>>()).unwrap();
    assert_eq!(reply["errors"], serde_json::json!([]));
    Some(reply["answer"].clone())
}

const LATCH: &str = r#"// </script><img src=x onerror="errors.push('injected')"><!-- 🚀
contract Latch {
    input set : bool output q : uint64
    off -> off :: !set ==> q = 0
    off -> On  :: set  ==> q > 0
    On  -> On  :: TRUE ==> /* 🚀 */ q = old(q)
}
reactor Leaky { input set : bool output q : uint64 contract Latch {= q = set ? UINT64_MAX : 0; =} }
reactor Top { input set : bool output q : uint64 contract Latch state inner : Leaky set -> inner.set inner.q -> q }"#;

#[test]
fn the_stepper_lights_modes_and_the_source_is_marked() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.verify(&["--output", "out"]).exits(1);
    let script = "const look = () => [texts('output'), texts('.mode.active'), all('.transition.violated').length, texts('.value')];
        const last = look();
        all('button')[0].click();
        return [texts('h1'), texts('mark'), texts('nav ul ul a'), all('img').length, last, look()];";
    if let Some(answer) = ask(&sandbox, "", script) {
        let expected = serde_json::json!([
            ["PO_Leaky_fulfills_Latch"],
            ["q = old(q)"],
            ["✗ PO_Leaky_fulfills_Latch"],
            0,
            [["step 2 of 2"], ["On"], 1, ["false", "0", "On"]],
            [["step 1 of 2"], ["off"], 0, ["true", "18446744073709551615", "off"]],
        ]);
        assert_eq!(answer, expected);
    }
}

#[test]
fn every_page_of_every_sample_opens() {
    let (sandbox, samples) = (Sandbox::new(), crate::samples());
    let paths = samples.iter().map(|sample| sample.path.as_str());
    let verified =
        sandbox.run(&["verify", "--format=json", "--output=out"].into_iter().chain(paths).collect::<Vec<_>>());
    let script = "return data.obligations.filter((obligation) => {
        main.replaceChildren();
        drawObligation(obligation, 1);
        stepBy(1);
        return texts('h1')[0] === obligation.name && all('.source mark').length > 0;
    }).length";
    if let Some(answer) = ask(&sandbox, "#overview", script) {
        assert_eq!(answer, verified.verdicts().len());
    }
}

#[test]
fn the_page_loads_nothing_and_is_the_same_in_every_run() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>&.sys", LATCH).run(&["verify", "--output", "out", "<b>&.sys"]).exits(1);
    let first = sandbox.read("out/report.html");
    assert!(first.contains("<title>cagen: &lt;b&gt;&amp;.sys</title>") && first.contains("default-src 'none'"));
    assert!(!first.contains("<img") && !first.contains("<link") && !first.contains("<script src"));
    sandbox.run(&["verify", "--output", "out", "<b>&.sys"]).exits(1);
    assert!(sandbox.read("out/report.html") == first);
}
