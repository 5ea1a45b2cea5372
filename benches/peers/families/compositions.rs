//! Pipelines, fan-outs and hierarchies of instances with contracts.

use super::{Generated, faulty, joined, safe};

const PORTS: &str = "input x : int  output y : int";

pub fn all() -> Vec<Generated> {
    let mut models = Vec::new();
    for count in [10, 100, 1000] {
        let increment = part("abs(x) <= 1000000 ==> y = x + 1", "y = x + 1;");
        models.push(safe(
            "pipeline-add",
            count,
            pipeline(&increment, count, &format!("abs(x) <= 1000 ==> y = x + {count}")),
        ));
        let too_wide = format!("x >= 0 & x <= {} ==> y > x", 1_000_002 - count);
        models.push(faulty("pipeline-bug", count, pipeline(&increment, count, &too_wide)));
        let monotone = part("TRUE ==> y >= x", "y = x < 0 ? 0 : x;");
        models.push(safe("pipeline-order", count, pipeline(&monotone, count, "TRUE ==> y >= x")));
        let bounded = part("0 <= x & x <= 100 ==> 0 <= y & y <= 100", "y = 100 - x;");
        models.push(safe("pipeline-bounds", count, pipeline(&bounded, count, "0 <= x & x <= 50 ==> y <= 100")));
        let delay = part("0 <= x & x <= 100 ==> y = old(x)", "y = last; last = x;");
        models.push(safe("pipeline-delay", count, pipeline(&delay, count, "0 <= x & x <= 100 ==> 0 <= y & y <= 100")));
        models.push(safe("fan-out", count, fan_out(&increment, count)));
        models.push(safe("hierarchy", count, hierarchy(&increment, count.ilog10())));
    }
    models
}

/// The reactor `Level0`.
fn part(clause: &str, body: &str) -> String {
    format!(
        "contract Part {{ {PORTS}  s -> s :: {clause} }}
         reactor Level0 {{ {PORTS}  state last : int  contract Part  {{= {body} =}} }}\n"
    )
}

fn chain(reactor: &str, count: usize) -> String {
    let instances = joined(count, "\n", |at| format!("state p{at} : {reactor}"));
    let wires = joined(count - 1, "\n", |at| format!("p{at}.y -> p{}.x", at + 1));
    format!("{PORTS}\n{instances}\nx -> p0.x\n{wires}\np{}.y -> y", count - 1)
}

fn top(parts: &str, ports: &str, clause: &str, inside: &str) -> String {
    format!("{parts}contract Whole {{ {ports}\ns -> s :: {clause} }}\nreactor Top {{\n{inside}\ncontract Whole\n}}\n")
}

fn pipeline(part: &str, count: usize, clause: &str) -> String {
    top(part, PORTS, clause, &chain("Level0", count))
}

fn fan_out(part: &str, count: usize) -> String {
    let ports = format!("input x : int  output {} : int", joined(count, ", ", |at| format!("y{at}")));
    let clause = format!("abs(x) <= 1000 ==> {}", joined(count, " & ", |at| format!("y{at} > x")));
    let branch = |at| format!("state p{at} : Level0  x -> p{at}.x  p{at}.y -> y{at}");
    top(part, &ports, &clause, &format!("{ports}\n{}", joined(count, "\n", branch)))
}

/// Ten instances on each level, and contracts only at the top and the bottom.
fn hierarchy(part: &str, levels: u32) -> String {
    let level = |below: usize| format!("reactor Level{} {{\n{}\n}}\n", below + 1, chain(&format!("Level{below}"), 10));
    let parts = format!("{part}{}", joined(levels as usize - 1, "", level));
    let clause = format!("abs(x) <= 1000 ==> y = x + {}", 10u32.pow(levels));
    top(&parts, PORTS, &clause, &chain(&format!("Level{}", levels - 1), 10))
}
