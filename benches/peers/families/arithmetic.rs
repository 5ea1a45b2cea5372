//! Products and quotients of variables, fixed-point filters, checksums, and contracts that restate a formula.

use super::{Generated, faulty, implementation, joined, safe};

pub fn all() -> Vec<Generated> {
    let mut models = Vec::new();
    for bound in [1000, 1_000_000] {
        models.push(safe("product", bound, product(bound)));
        models.push(safe("percentage", bound, percentage(bound)));
        models.push(safe("interpolation", bound, interpolation(bound)));
        models.push(safe("division", bound, division(bound)));
    }
    for shift in [3, 10] {
        models.push(safe("low-pass", shift, low_pass(shift)));
        models.push(safe("biquad", shift, biquad(shift, "int64_t")));
    }
    models.push(faulty("biquad-bug", 14, biquad(14, "int32_t")));
    for terms in [3, 12] {
        models.push(safe("mean", terms, mean(terms)));
    }
    for (bits, polynomial) in [(16, 0xA001), (32, 0xEDB8_8320)] {
        models.push(safe("crc", bits, crc(bits, polynomial, 0)));
        models.push(faulty("crc-bug", bits, crc(bits, polynomial, 0x100)));
    }
    models
}

fn product(bound: i64) -> String {
    let contract = format!(
        "s -> s :: abs(volts) <= {bound} & abs(amps) <= 2000 ==> watts = amps * volts / 1000 & abs(watts) <= 2 * {bound}"
    );
    implementation("input volts, amps : int  output watts : int", &contract, "", "watts = volts * amps / 1000;")
}

fn percentage(bound: i64) -> String {
    let contract = format!("s -> s :: 0 <= part & part <= whole & whole <= {bound} ==> 0 <= share & share <= 100");
    implementation(
        "input part, whole : int  output share : int",
        &contract,
        "",
        "share = whole ? 100 * part / whole : 0;",
    )
}

fn interpolation(bound: i64) -> String {
    let contract = format!(
        "s -> s :: 0 <= low & low <= high & high <= {bound} & 0 <= at & at <= span & 0 < span & span <= 1000
            ==> low <= y & y <= high"
    );
    let ports = "input low, high, at, span : int  output y : int";
    implementation(ports, &contract, "", "y = low + (high - low) * at / span;")
}

fn division(bound: i64) -> String {
    let contract = format!("s -> s :: 0 <= n & n <= {bound} & 0 < d & d <= {bound} ==> q * d + r = n & 0 <= r & r < d");
    implementation("input n, d : int  output q, r : int", &contract, "", "q = n / d; r = n % d;")
}

/// The state has `shift` fractional bits and no saturation, so its bound has to be found.
fn low_pass(shift: u32) -> String {
    let body = format!("sum += x - (sum >> {shift}); y = sum >> {shift};");
    implementation(
        "input x : int  output y : int",
        "s -> s :: 0 <= x & x <= 4095 ==> 0 <= y & y <= 4095",
        "state sum : int",
        &body,
    )
}

fn biquad(shift: u32, accumulator: &str) -> String {
    let [b0, b1, a1, a2] = [0.3, 0.6, 1.9, 0.9].map(|factor: f64| (factor * f64::from(1 << shift)) as i32);
    let body = format!(
        "{accumulator} sum = ({accumulator}){b0} * (x + x2) + ({accumulator}){b1} * x1 + ({accumulator}){a1} * y - ({accumulator}){a2} * y2;
         sum >>= {shift};
         x2 = x1; x1 = x; y2 = y;
         y = sum > 100000 ? 100000 : sum < -100000 ? -100000 : sum;"
    );
    let ports = "input x : int16  output y : int";
    implementation(ports, "s -> s :: TRUE ==> abs(y) <= 100000", "state x1, x2 : int16, y2 : int", &body)
}

fn mean(terms: usize) -> String {
    let bounded = joined(terms, " & ", |index| format!("abs(x{index}) <= 100000000"));
    let backwards = joined(terms, " + ", |index| format!("x{}", terms - 1 - index));
    let ports = format!("input {} : int  output y : int", joined(terms, ", ", |index| format!("x{index}")));
    let body = format!("y = ({}) / {terms};", joined(terms, " + ", |index| format!("x{index}")));
    implementation(&ports, &format!("s -> s :: {bounded} ==> y = ({backwards}) / {terms}"), "", &body)
}

/// A table of 256 entries against the bitwise loop. `typo` goes into one entry.
fn crc(bits: u32, polynomial: u32, typo: u32) -> String {
    let entry = |byte: usize| {
        let value = (0..8).fold(byte as u32, |crc, _| (crc >> 1) ^ if crc & 1 == 1 { polynomial } else { 0 });
        format!("{}u", value ^ if byte == 201 { typo } else { 0 })
    };
    let body = format!(
        "fast = (fast >> 8) ^ TABLE[(fast ^ data) & 255];
         slow ^= data;
         for (int bit = 0; bit < 8; bit++) slow = slow & 1 ? (slow >> 1) ^ {polynomial}u : slow >> 1;"
    );
    let ports = format!("input data : uint8  output slow, fast : uint{bits}");
    let model = implementation(&ports, "s -> s :: TRUE ==> slow = fast", "", &body);
    format!("{{= static const uint{bits}_t TABLE[256] = {{ {} }}; =}}\n{model}", joined(256, ", ", entry))
}
