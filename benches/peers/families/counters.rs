//! Counters and timers with large limits, and faults that are many steps deep.

use super::{Generated, faulty, implementation, joined, safe};

pub fn all() -> Vec<Generated> {
    let mut models = Vec::new();
    for limit in [100, 100_000, 1_000_000_000] {
        models.push(safe("up-down", limit, up_down(limit, limit)));
        models.push(safe("timer", limit, timer(limit, limit)));
    }
    for depth in [100, 3_000, 100_000] {
        models.push(faulty("up-down-bug", depth, up_down(depth / 3, depth / 3 + 1)));
        models.push(faulty("timer-bug", depth, timer(depth, depth + 1)));
    }
    for depth in [10, 100, 1000] {
        models.push(faulty("rolling-key", depth, rolling_key(depth)));
    }
    for depth in [4, 32] {
        models.push(faulty("lock", depth, lock(depth)));
        models.push(faulty("hashed-key", depth, hashed_key(depth)));
    }
    models
}

fn up_down(limit: i64, lower_turn: i64) -> String {
    let contract = format!(
        "rising -> rising :: tick ==> n = old(n) + 1 & n < {limit}
         rising -> Falling :: tick ==> n = {limit}
         Falling -> Falling :: tick ==> n = old(n) - 1 & n > -{limit}
         Falling -> rising :: tick ==> n = -{limit}
         rising -> rising :: !tick ==> n = old(n)
         Falling -> Falling :: !tick ==> n = old(n)"
    );
    let body = format!("if (tick) {{ n += down ? -1 : 1; if (n == {limit} || n == -{lower_turn}) down = !down; }}");
    implementation("input tick : bool  output n : int", &contract, "state down : bool", &body)
}

fn timer(delay: i64, reload: i64) -> String {
    let contract = format!(
        "s -> s :: !run ==> elapsed = 0 & !done
         s -> s :: run ==> elapsed = min(old(elapsed) + 1, {delay}) & done = (elapsed = {delay})"
    );
    let body = format!(
        "if (!run) {{ left = {reload}; elapsed = 0; }} else if (left > 0) {{ left--; elapsed++; }}
         done = left == 0;"
    );
    let state = format!("state left : int := {reload}");
    implementation("input run : bool  output elapsed : int, done : bool", &contract, &state, &body)
}

fn never_opens(state: &str, body: &str) -> String {
    implementation("input key : uint32  output open : bool", "s -> s :: TRUE ==> !open", state, body)
}

/// Each step needs another 32-bit key.
fn rolling_key(depth: i64) -> String {
    let body = format!(
        "if (key == (code ^ 0x5BD1E995u)) {{ stage++; code = code * 1664525u + 1013904223u; }} else stage = 0;
         open = stage == {depth};"
    );
    never_opens("state stage : int, code : uint32", &body)
}

/// Each stage needs its own key and then a wait.
fn lock(stages: i64) -> String {
    let case = |stage: usize| {
        let key = (stage as u32 + 1).wrapping_mul(0x9E37_79B9);
        format!("case {stage}: if (key == {key}u) {{ stage++; wait = 10; }} else stage = 0; break;")
    };
    let cases = joined(stages as usize, "\n", case);
    never_opens(
        "state stage, wait : uint8",
        &format!("if (wait > 0) {{ wait--; return; }}\nswitch (stage) {{\n{cases}\ndefault: open = true; }}"),
    )
}

/// The key goes through a mixing function before it is compared.
fn hashed_key(depth: i64) -> String {
    let body = format!(
        "uint32_t h = key ^ key << 13; h ^= h >> 17; h ^= h << 5;
         stage = h == 0xC0FFEE00u + stage ? stage + 1 : 0;
         open = stage == {depth};"
    );
    never_opens("state stage : uint32", &body)
}
