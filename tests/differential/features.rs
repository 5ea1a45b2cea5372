//! What the random models must contain between them, so that a generator cannot lose a feature unnoticed.

use crate::dice::{self, Dice};
use crate::network::{Kind, Network};
use std::collections::BTreeSet;

/// Pieces of text, separated by `;`.
const IN_MODEL: &str = " * ; / ; % ; mod ; + ; - ; << ; >> ; < ; <= ; > ; >= ; = ; == ; != ; & ; && ; | ; || ; xor ; xnor ; => ;\
    ? ;case ;abs(;min(;max(;!;old(;h_a;h_y;0sh;0ud;0x;bool(; int8(;uint8(; int16(;uint16(; int32(;uint32(; int64(;uint64(;\
    : bool;: int8;: uint8;: int16;: uint16;: int32;: uint32;: int64;: uint64;: E;[2]\n;[3]\n;:= [;% 2];forall ;exists ;sum ;\
    = old(a;ghost ;old(g;invariant ;initial ;refines ;-> i;] -> i;~> i;arithmetic wrapping;state n;\
    held(;dwell(;(dwell ;ms);<->; in {;parameter ;:= any;cover ";
const IN_C: &str = " * ; / ; % ; + ; - ; << ; >> ; < ; <= ; > ; >= ; == ; != ; & ; && ; | ; || ; ^ ; ? ;(!;(~;(-;(+;++;--;\
    *=;/=;%=;+=;-=;<<=;>>=;&=;|=;^=;(bool);(int8_t);(uint8_t);(int16_t);(uint16_t);(int32_t);(uint32_t);(int64_t);\
    (uint64_t);else;switch;default:; ... ;for (;while (;do ;break;continue;return;assert(;#define;typedef enum;.high;\
    struct { unsigned;[2][3];_at = ;static const;a0[;y0[;E3_;memset;memcpy;memmove;__CPROVER_loop_invariant;\
    __CPROVER_requires;__CPROVER_is_fresh;__CPROVER_old;__CPROVER_object_upto;__CPROVER_return_value ==;*p ==";
const MODE_SET: &str = "several modes at once";

/// The features that no model has had so far.
pub struct Missing(BTreeSet<(Place, &'static str)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Model,
    C,
    Run,
}

impl Missing {
    pub fn all() -> Missing {
        let each = |place, list: &'static str| list.split(';').map(move |piece| (place, piece));
        Missing(each(Place::Model, IN_MODEL).chain(each(Place::C, IN_C)).chain([(Place::Run, MODE_SET)]).collect())
    }

    pub fn strike(&mut self, model: &str, has_mode_set: bool) {
        let parts = model.split("{=").map(|part| part.split_once("=}").unwrap_or(("", part)));
        let (c, rest): (String, String) = parts.unzip();
        self.0.retain(|&(place, piece)| match place {
            Place::Model => !rest.contains(piece),
            Place::C => !c.contains(piece),
            Place::Run => !has_mode_set,
        });
    }

    pub fn assert_none(&self) {
        assert!(self.0.is_empty(), "no model that both sides decide has {:?}", self.0);
    }
}

#[test]
fn a_model_shrinks_to_little_more_than_one_feature() {
    let text = |dice: &mut Dice| {
        let network = Network::generate(Kind::Composition, "", dice);
        network.text(&crate::contract::Contract::free(&network.inputs, &network.outputs, dice))
    };
    let simplest = text(&mut Dice::replaying(Vec::new())).len();
    for feature in ["ghost ", ": E", "[3]\n", "forall ", "~> ", "__CPROVER_ensures", "memcpy"] {
        let has_it = |dice: &mut Dice| text(dice).contains(feature);
        let found = (0..).map(Dice::seeded).find_map(|mut dice| has_it(&mut dice).then_some(dice.tape)).unwrap();
        let tape = dice::shrink(found, crate::SHRINKING_ATTEMPTS, |tape| has_it(&mut Dice::replaying(tape.to_vec())));
        let shrunk = text(&mut Dice::replaying(tape));
        assert!(shrunk.contains(feature) && shrunk.len() < 3 * simplest, "{feature}: {shrunk}");
    }
}
