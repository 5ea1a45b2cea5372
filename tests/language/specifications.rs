//! Functions, invariants, ghosts, enums, arrays and information flow: each holding and failing.

use crate::verdicts;

#[test]
fn functions_are_exact_and_see_c_constants() {
    let model = "{= enum { LOW = -3 }; static const int HIGH = 9;\n#define STEP (1 + 1)\n =}
        function clamp(x : int8, lo : int, hi : int) : int8 := max(lo, min(x, hi))
        function next(x : int8) : int8 := x + STEP
        contract C { input x : int8  output y : int  invariant i : y = clamp(next(x), LOW, HIGH) & next(127) = 129 }
        reactor Good { input x : int8  output y : int  contract C {= y = x + 2; if (y < LOW) y = LOW; if (y > HIGH) y = HIGH; =} }
        reactor Wraps { input x : int8  output y : int  contract C {= y = (int8_t)(x + 2); if (y < LOW) y = LOW; if (y > HIGH) y = HIGH; =} }";
    verdicts(model, &["Good_fulfills_C proved", "Wraps_fulfills_C violated 1"]);
}

#[test]
fn an_invariant_joins_every_guarantee() {
    let model = "contract C { input go : bool  output n : int  invariant small : n < 3
            a -> B :: go ==> true  B -> a :: go ==> true }
        reactor Flips { input go : bool  output n : int  contract C {= n = go ? !n : 7; =} }
        reactor Counts { input go : bool  output n : int  contract C {= n++; =} }";
    verdicts(model, &["Flips_fulfills_C proved", "Counts_fulfills_C violated 3"]);
}

#[test]
fn ghosts_wrap_and_follow_each_other_within_a_step() {
    let model = "contract C { input add : uint8  output sum : uint8
            ghost lag : int next total - sum
            ghost total : uint8 := 250 next old(total) + add
            s -> s :: total != 7 & old(lag) = 0 ==> lag = 0 }
        reactor Good { input add : uint8  output sum : uint8 := 250  contract C {= sum += add; assert(sum != 7); =} }
        reactor Saturates { input add : uint8  output sum : uint8 := 250  contract C {= sum = sum + add > 255 ? 255 : sum + add; =} }";
    verdicts(model, &["Good_fulfills_C proved", "Saturates_fulfills_C violated 1"]);
}

#[test]
fn an_enum_holds_only_its_listed_values() {
    let model = "enum Gear { Park, Drive, Reverse }
        contract C { input asked : Gear  output gear : Gear
            s -> s :: true ==> case asked = Park : gear = Park; asked = Drive : true; asked = Reverse : true; esac }
        reactor Copies { input asked : Gear  output gear : Gear  contract C {= assert(asked >= Park && asked <= Reverse); gear = asked; =} }
        reactor Doubles { input asked : Gear  output gear : Gear  contract C {= gear = 2 * asked; =} }
        reactor Hoards { input asked : Gear  output gear : Gear  state kept : Gear  contract C {= kept++; =} }";
    verdicts(model, &["Copies_fulfills_C proved", "Doubles_fulfills_C violated 1", "Hoards_fulfills_C violated 3"]);
}

#[test]
fn arrays_have_cells_a_past_and_guarded_indices() {
    let model = "contract C { input at : uint8, v : int8  output cell : int8[3] := [1, 2, 3]
            s -> s :: at < 3 ==> cell[at] = v & forall i in 0..2 : i != at => cell[i] = old(cell[i])
            s -> s :: at >= 3 ==> cell = old(cell) }
        reactor Good { input at : uint8, v : int8  output cell : int8[3] := [1, 2, 3]  contract C {= if (at < 3) cell[at] = v; =} }
        reactor Wraps { input at : uint8, v : int8  output cell : int8[3] := [1, 2, 3]  contract C {= cell[at % 3] = v; =} }";
    verdicts(model, &["Good_fulfills_C proved", "Wraps_fulfills_C violated 1"]);
}

#[test]
fn wires_and_bindings_take_single_cells() {
    let model = "contract Swaps { input x : int[2] := [4, 5]  output y : int[2]  invariant i : y[0] = x[1] & y[1] = old(x[0]) }
        contract Four { output v : int  invariant i : v = 4 }
        reactor R { input x : int[2] := [4, 5]  output y : int[2]  contract Swaps, Four[v <- y[1]]  x[1] -> y[0]  x[0] ~> y[1] }";
    verdicts(model, &["R_composition_refine_Swaps proved", "R_composition_refine_Four violated 2"]);
}

#[test]
fn secrets_reach_no_observed_output() {
    let reactor = |name, body| {
        format!(
            "reactor {name} {{ input key, data : uint8  output led, cipher : uint8  state kept : uint8
            noninterference n : key -> led {{= {body} =}} }}"
        )
    };
    let model = [
        reactor("Masks", "cipher = data ^ key; led = cipher ^ key;"),
        reactor("Delays", "led = kept & 1; kept = key;"),
        reactor("Crashes", "cipher = data / key;"),
    ];
    let expected = [
        "Masks_noninterference_n proved",
        "Delays_noninterference_n violated 2",
        "Crashes_noninterference_n violated 1",
    ];
    verdicts(&model.concat(), &expected);
}

#[test]
fn claims_about_real_bodies_do_not_stop_at_function_contracts() {
    let model = "{= static int one(int x) __CPROVER_ensures(__CPROVER_return_value >= 0) { return 1; } =}
        contract C { output y : int  invariant i : y = 1 }
        reactor R { input x : int  output y : int  contract C  ltl p : G y = 1  noninterference n : x -> y {= y = one(x); =} }";
    verdicts(
        model,
        &["one_contract proved", "R_fulfills_C violated 1", "R_ltl_p proved", "R_noninterference_n proved"],
    );
}

#[test]
fn a_function_must_keep_its_own_contract() {
    let model = "{= int wrong(int x) __CPROVER_ensures(__CPROVER_return_value > 0) { return x; }
        int unusable(int x) __CPROVER_requires(x > 0 && x < 0) { return x; } =}";
    verdicts(model, &["wrong_contract violated 1", "unusable_contract vacuous"]);
}

#[test]
fn an_instance_is_known_by_a_contract_on_one_cell() {
    let model = "contract Four { output v : int  invariant i : v = 4 }
        extern reactor Pair { output y : int[2]  contract Four[v <- y[1]] }
        reactor R { output a, b : int  state p : Pair  contract Four[v <- a], Four[v <- b]  p.y[0] -> a  p.y[1] -> b }";
    verdicts(
        model,
        &["Pair_realisable proved", "R_composition_refine_Four violated 1", "R_composition_refine_Four_2 proved"],
    );
}
