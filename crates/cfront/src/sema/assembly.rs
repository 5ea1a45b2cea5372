//! The assembly code that changes nothing a step can see: barriers, waits and the masking of interrupts.

use super::Checker;
use crate::tree::*;
use cagen_source::Span;
use rucc_ast as ast;

/// With any operands, on Arm, AVR, MSP430, PowerPC, RISC-V or x86.
const IDLE: &str = "cpsid cpsie dmb dsb isb nop sev wfe wfi yield cli sei wdr sleep dint eint wrteei sync isync msync \
    eieio mbar fence fence.i lfence mfence sfence pause sti";

/// The registers that only mask interrupts.
const MASKS: [&str; 6] = ["primask", "basepri", "basepri_max", "faultmask", "mstatus", "mie"];

/// Whether an instruction changes nothing else than a mask and its output operand; and whether it sets that.
fn harmless(instruction: &str) -> Option<bool> {
    let words: Vec<&str> = instruction.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
    match words[..] {
        [] => Some(false),
        ["msr" | "csrs" | "csrc" | "csrsi" | "csrci" | "csrw", mask, _] => MASKS.contains(&mask).then_some(false),
        ["mrs" | "csrr" | "csrrs" | "csrrc" | "csrrsi" | "csrrci", "%0", mask, ..] => {
            MASKS.contains(&mask).then_some(true)
        }
        [first, ..] => IDLE.split(' ').any(|idle| idle == first).then_some(false),
    }
}

impl Checker<'_> {
    pub(super) fn assembly(&mut self, id: ast::AsmId, span: Span) -> StmtId {
        let code = &self.ast[id];
        let text = self.string_text(code.template).to_ascii_lowercase();
        let reads_mask = text.split(['\n', ';']).map(harmless).try_fold(false, |any, sets| Some(any | sets?));
        let mut effects: Vec<ExprId> = self.ast[code.inputs].iter().map(|input| self.value(input.value)).collect();
        let mut is_known = reads_mask.is_some() && code.labels.is_empty();
        for (position, output) in self.ast[code.outputs].iter().enumerate() {
            let place = self.operand(output.value);
            let ty = self.tree[place.id].ty.clone();
            if position == 0 && reads_mask == Some(true) && ty.word().is_some() {
                let any = self.node(ExprKind::Intrinsic(Intrinsic::Arbitrary, Vec::new()), ty, span);
                effects.push(self.write(place, None, any, false, span));
            } else {
                is_known &= self.string_text(output.constraint).starts_with('+');
                self.note_write(place.id);
                effects.push(self.load(place));
            }
        }
        if !is_known {
            return self.give_up(span, "assembly code is not supported, except for barriers and masking interrupts");
        }
        let all = self.node(ExprKind::Intrinsic(Intrinsic::Unordered, effects), crate::types::Type::Void, span);
        self.add(Stmt::Expr(all))
    }
}
