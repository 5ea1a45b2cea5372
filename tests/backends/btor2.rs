//! An interpreter for BTOR2, after the format's definition, since no distribution packages a checker for it.

use std::collections::HashMap;

#[derive(Clone, Copy)]
struct Bits {
    value: u128,
    width: u32,
}

impl Bits {
    fn signed(self) -> i128 {
        (self.value << (128 - self.width)) as i128 >> (128 - self.width)
    }
}

/// The first step, from 1, in which the `bad` node is true. Each step has a value for each input, in order.
pub fn first_bad_step(text: &str, steps: &[Vec<i128>]) -> Option<usize> {
    let lines: Vec<Vec<&str>> =
        text.lines().filter(|line| !line.starts_with(';')).map(|line| line.split(' ').collect()).collect();
    let mut states: HashMap<&str, Bits> = HashMap::new();
    let is_bad = |inputs: &Vec<i128>| {
        let (mut widths, mut nodes, mut nexts) = (HashMap::new(), HashMap::<&str, Bits>::new(), HashMap::new());
        let (mut inputs, mut bad) = (inputs.iter(), false);
        for line in &lines {
            let (node, number) = (|at: usize| nodes[line[at]], |at: usize| line[at].parse::<u32>().unwrap());
            let value = match line[1] {
                "sort" => {
                    widths.insert(line[0], number(3));
                    continue;
                }
                "bad" => {
                    bad |= node(2).value == 1;
                    continue;
                }
                "init" | "next" => {
                    assert_eq!([node(3).width, node(4).width], [widths[line[2]]; 2], "{line:?}");
                    if line[1] == "next" {
                        nexts.insert(line[3], node(4));
                    } else if !states.contains_key(line[3]) {
                        nodes.insert(line[3], node(4));
                    }
                    continue;
                }
                "input" => *inputs.next().unwrap() as u128,
                "state" => states.get(line[0]).map_or(0, |state| state.value),
                "const" => u128::from_str_radix(line[3], 2).unwrap(),
                "not" => !node(3).value,
                "slice" => node(3).value >> number(5),
                "uext" | "sext" => {
                    assert_eq!(node(3).width + number(4), widths[line[2]], "{line:?}");
                    if line[1] == "uext" { node(3).value } else { node(3).signed() as u128 }
                }
                "ite" => {
                    assert_eq!([3, 4, 5].map(|at| node(at).width), [1, widths[line[2]], widths[line[2]]], "{line:?}");
                    node(if node(3).value == 1 { 4 } else { 5 }).value
                }
                operator => binary(operator, node(3), node(4)),
            };
            let width = widths[line[2]];
            nodes.insert(line[0], Bits { value: value & (u128::MAX >> (128 - width)), width });
        }
        states = nexts;
        bad
    };
    steps.iter().position(is_bad).map(|index| index + 1)
}

fn binary(operator: &str, a: Bits, b: Bits) -> u128 {
    assert_eq!(a.width, b.width, "{operator}");
    match operator {
        "add" => a.value.wrapping_add(b.value),
        "sub" => a.value.wrapping_sub(b.value),
        "mul" => a.value.wrapping_mul(b.value),
        // The result for a zero divisor must not matter.
        "udiv" | "urem" | "sdiv" | "srem" if b.value == 0 => 0x5555,
        "udiv" => a.value / b.value,
        "urem" => a.value % b.value,
        "sdiv" => a.signed().wrapping_div(b.signed()) as u128,
        "srem" => a.signed().wrapping_rem(b.signed()) as u128,
        "sll" => a.value << b.value,
        "srl" => a.value >> b.value,
        "sra" => (a.signed() >> b.value) as u128,
        "and" => a.value & b.value,
        "or" => a.value | b.value,
        "xor" => a.value ^ b.value,
        "eq" => (a.value == b.value).into(),
        "ulte" => (a.value <= b.value).into(),
        "slte" => (a.signed() <= b.signed()).into(),
        _ => panic!("BTOR2 has no operator {operator}"),
    }
}
