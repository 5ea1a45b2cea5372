//! Long histories and buffers.

use super::{Generated, faulty, implementation, joined, safe};

pub fn all() -> Vec<Generated> {
    let mut models = Vec::new();
    for cells in [4, 32, 256] {
        models.push(safe("delay-line", cells, delay_line(cells, cells)));
        models.push(faulty("delay-line-bug", cells, delay_line(cells, cells - 1)));
        models.push(safe("debounce", cells, debounce(cells)));
        models.push(safe("running-sum", cells, running_sum(cells)));
        models.push(safe("ring-delay", cells, ring_delay(cells)));
        models.push(safe("ring-sum", cells, ring_sum(cells)));
        models.push(safe("queue", cells, queue(cells, "<")));
        models.push(faulty("queue-bug", cells, queue(cells, "<=")));
    }
    models
}

fn shifted(cells: usize) -> String {
    format!("for (int i = {cells} - 1; i > 0; i--) line[i] = line[i - 1];\nline[0] = x;")
}

fn delay_line(cells: usize, tap: usize) -> String {
    let (contract, state) = (format!("s -> s :: TRUE ==> y = old(x, {cells})"), format!("state line : int[{cells}]"));
    let body = format!("y = line[{tap} - 1];\n{}", shifted(cells));
    implementation("input x : int  output y : int", &contract, &state, &body)
}

fn debounce(samples: usize) -> String {
    let all_high = joined(samples, " & ", |age| format!("old(x, {})", age + 1));
    let body = format!("if (!x) count = 0; else if (count <= {samples}) count++;\ny = count > {samples};");
    let contract = format!("s -> s :: TRUE ==> y = (x & {all_high})");
    implementation("input x : bool  output y : bool", &contract, "state count : uint16", &body)
}

fn running_sum(cells: usize) -> String {
    let earlier = joined(cells - 1, " + ", |age| format!("old(x, {})", age + 1));
    let contract = format!("s -> s :: TRUE ==> y = (x + {earlier}) / {cells}");
    let body = format!("sum += x - line[{cells} - 1];\n{}\ny = sum / {cells};", shifted(cells));
    implementation(
        "input x : int16  output y : int16",
        &contract,
        &format!("state line : int16[{cells}], sum : int"),
        &body,
    )
}

fn ring_delay(cells: usize) -> String {
    let contract = format!("s -> s :: TRUE ==> y = old(x, {cells})");
    let body = format!("y = ring[at]; ring[at] = x; at = (at + 1) % {cells};");
    implementation(
        "input x : int16  output y : int16",
        &contract,
        &format!("state ring : int16[{cells}], at : uint16"),
        &body,
    )
}

fn ring_sum(cells: usize) -> String {
    let body = format!("sum += x - ring[at]; ring[at] = x; at = (at + 1) % {cells}; y = sum / {cells};");
    let state = format!("state ring : uint16[{cells}], at : uint16, sum : int");
    implementation("input x : uint16  output y : int", "s -> s :: x <= 4095 ==> 0 <= y & y <= 4095", &state, &body)
}

/// What comes out was in range when it went in.
fn queue(cells: usize, has_room: &str) -> String {
    let contract =
        format!("s -> s :: 1 <= item & item <= 1000 ==> used <= {cells} & (valid => 1 <= front & front <= 1000)");
    let body = format!(
        "valid = false;
         if (push && used {has_room} {cells}) {{ slots[head] = item; head = (head + 1) % {cells}; used++; }}
         else if (!push && used > 0) {{ front = slots[tail]; tail = (tail + 1) % {cells}; used--; valid = true; }}"
    );
    let ports = "input push : bool, item : int  output used : uint16, valid : bool, front : int";
    implementation(ports, &contract, &format!("state slots : int[{cells}] := 1, head, tail : uint16"), &body)
}
