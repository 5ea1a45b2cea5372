//! The models that these tests share.

/// Proved.
pub const LATCH: &str = "
contract Holds {
    input set, reset : bool
    output q : bool
    off -> On  :: set & !reset ==> q
    off -> off :: !set | reset ==> !q
    On  -> off :: reset        ==> !q
    On  -> On  :: !reset       ==> q
}
reactor Latch { input set, reset : bool  output q : bool  contract Holds  {= q = !reset && (q || set); =} }
";

/// `PO_Count_fulfills_Small` is violated in step `steps`.
pub fn counter(steps: usize) -> String {
    format!(
        "
contract Small {{
    input tick : bool
    output n : int
    s -> s :: TRUE ==> n >= 0 & n < {steps}
}}
reactor Count {{ input tick : bool  output n : int  contract Small  {{= if (tick) n++; =}} }}
"
    )
}

/// `Top` wires `x` through a `Half`, whose contract has the given guarantee and whose body the given statement.
pub fn composition(guarantee: &str, statement: &str) -> String {
    format!(
        "
contract Halves {{ input x : uint8  output y : uint8  s -> s :: TRUE ==> {guarantee} }}
reactor Half {{ input x : uint8  output y : uint8  contract Halves  {{= {statement} =}} }}
contract Low {{ input x : uint8  output y : uint8  s -> s :: TRUE ==> y < 128 }}
reactor Top {{
    input x : uint8
    output y : uint8
    state half : Half
    contract Low
    x -> half.x
    half.y -> y
}}
"
    )
}

/// `PO_R_fulfills_Any`, about a body over `x : uint8` and `y : int` that must leave `y` below 1000.
pub fn body(code: &str) -> String {
    format!(
        "contract Any {{ input x : uint8  output y : int  s -> s :: TRUE ==> y < 1000 }}
reactor R {{ input x : uint8  output y : int  contract Any
{{= {code} =}} }}
"
    )
}

/// `PO_Hash_fulfills_Unfound` is beyond any checker: it asks for a preimage under a hash.
pub const HARD: &str = "
contract Unfound {
    input a, b : uint64
    output found : bool
    s -> s :: TRUE ==> !found
}
reactor Hash {
    input a, b : uint64
    output found : bool
    contract Unfound
    {= uint64_t h = a;
       for (int i = 0; i < 12; i++) { h ^= h >> 29; h = h * (h | 1) + b; h ^= h << 17; }
       found = h == 0x123456789abcdefULL && b == a * a + (h ^ a); =}
}
";

/// Seven obligations, of which the last three are violated.
pub fn many() -> String {
    let reactor = |limit| {
        format!("reactor R{limit} {{ input x : uint8  output y : int  contract Any  {{= y = x * {limit}; =}} }}\n")
    };
    "contract Any { input x : uint8  output y : int  s -> s :: TRUE ==> y <= 4 * 255 }\n".to_owned()
        + &(1..=7).map(reactor).collect::<String>()
}
