//! Bounds for registers that hold floats. A stable filter keeps any bound that is large enough but far from overflow,
//! so these grow by powers of two, and stop at each constant of the system on the way.

use crate::concrete::Tape;

use cagen_ir::{Binary, Float, Format, Op, Range, Term};

/// A bound doubles this often. Then it grows ever faster.
const DOUBLINGS: u8 = 8;
/// Other constants are likely to be ordinals of another format, or the ends of a type.
const ORDINARY: std::ops::Range<f64> = 1e-12..1e12;

#[derive(Default)]
pub struct FloatBounds {
    /// By place in the cone.
    formats: Vec<Option<Format>>,
    /// With both signs.
    constants: Vec<f64>,
}

impl FloatBounds {
    pub fn of(tape: &Tape) -> FloatBounds {
        let terms = &tape.system.terms;
        if terms.floats().next().is_none() {
            return FloatBounds::default();
        }
        let varying = |all: Vec<Term>| all.into_iter().filter(|&it| terms.value(it).is_none()).map(Term::index);
        let mut uses = Float::uses_among(terms.count());
        for term in terms.all() {
            match terms.op(term) {
                Op::Float(float, operands) => uses.operator(float, term.index(), varying(operands.into())),
                Op::Ite(_, a, b) | Op::Binary(Binary::Min | Binary::Max, a, b) => uses.alike(varying(vec![term, a, b])),
                Op::Binary(Binary::Sub, a, b) if terms.value(a) == Some(-1) => uses.alike(varying(vec![term, b])),
                _ => {}
            }
        }
        let registers = || tape.cone.registers.iter().map(|&index| tape.system.registers[index]);
        registers().for_each(|it| uses.alike(varying(vec![terms.var(it.var), it.next])));
        let formats = uses.formats();
        let written = terms.all().filter_map(|term| terms.value(term)).chain(registers().map(|it| it.initial));
        let readings = written.flat_map(|it| {
            let floats =
                [Format::SINGLE, Format::DOUBLE].into_iter().filter(move |format| format.finite().contains(it));
            floats.map(move |format| format.decode(it)).chain((it.unsigned_abs() < 1 << 20).then_some(it as f64))
        });
        let constants = readings.filter(|it| ORDINARY.contains(&it.abs())).flat_map(|it| [it, -it]).collect();
        FloatBounds { formats: registers().map(|it| formats[terms.var(it.var).index()]).collect(), constants }
    }

    /// A range around all that was `seen` of a register, if that is a float. It is compared with its `own` thresholds.
    pub fn widened(&self, slot: usize, seen: Range, own: &[i128], widenings: u8) -> Option<Range> {
        let format = (*self.formats.get(slot)?)?;
        let is_ordinary = |it: &i128| format.finite().contains(*it) && ORDINARY.contains(&format.decode(*it).abs());
        let own = own.iter().copied().filter(is_ordinary);
        let hi = self.above(format, seen.hi, own.clone(), widenings);
        Some(Range { lo: !self.above(format, !seen.lo, own.map(|it| !it), widenings), hi })
    }

    fn above(&self, format: Format, seen: i128, own: impl Iterator<Item = i128>, widenings: u8) -> i128 {
        let exponent = format.decode(seen).max(1.0).log2().ceil();
        let power = format.encode((exponent + f64::from(widenings.saturating_sub(DOUBLINGS)).powi(2)).exp2());
        let constants = self.constants.iter().map(|&it| format.encode(it)).filter(|_| widenings < 4 * DOUBLINGS);
        let ends = [-1, 0, power, format.finite().hi, format.infinity(), format.nan(), format.word().range().hi];
        let nearest = own.filter(|&it| it >= seen && seen > 0).min();
        nearest.or_else(|| constants.chain(ends).filter(|&it| it >= seen).min()).unwrap_or(seen)
    }
}
