//! The functions of `<math.h>` whose meaning is built in.

use cagen_ir::{Format, Range, Rounding};
use std::f64::consts::{FRAC_PI_2, PI};

/// IEEE 754 fixes the results of all but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    Abs,
    Min,
    Max,
    Sqrt,
    CopySign,
    Fma,
    /// Without a rounding, ties go to even. The result may have an integer type.
    Integral(Option<Rounding>),
    Elementary(Elementary),
}

/// A function whose last digits differ between libraries, so that only its range is taken for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elementary(usize);

/// The first argument lies between the first two numbers only if the result lies between the others.
pub type Bound = [f64; 4];

type Entry = (&'static str, fn(f32, f32) -> f32, fn(f64, f64) -> f64, &'static [Bound]);

const INF: f64 = f64::INFINITY;
/// Stands for the largest finite number of either format.
const MAX: f64 = f64::MAX;
/// Stands for the least positive number of either format.
const TINY: f64 = f64::MIN_POSITIVE;

const WAVE: &[Bound] = &[[-MAX, MAX, -1.0, 1.0]];
const EXPONENTIAL: &[Bound] = &[[-INF, 0.0, 0.0, 1.0], [0.0, 80.0, 1.0, 1e35], [0.0, INF, 1.0, INF]];
const LOGARITHM: &[Bound] =
    &[[TINY, 1.0, -1075.0, 0.0], [1.0, MAX, -0.0, 1024.0], [-0.0, 0.0, -INF, -INF], [INF, INF, INF, INF]];

macro_rules! entry {
    ($name:literal, |$x:ident, $y:pat_param| $value:expr, $bounds:expr) => {
        ($name, |$x, $y| $value, |$x, $y| $value, $bounds)
    };
}

/// The functions from [`FIRST_BINARY`] on take two arguments.
const ELEMENTARY: [Entry; 19] = [
    entry!("sin", |x, _| x.sin(), WAVE),
    entry!("cos", |x, _| x.cos(), WAVE),
    entry!("tan", |x, _| x.tan(), &[[-MAX, MAX, -MAX, MAX]]),
    entry!("asin", |x, _| x.asin(), &[[-1.0, 1.0, -FRAC_PI_2, FRAC_PI_2]]),
    entry!("acos", |x, _| x.acos(), &[[-1.0, 1.0, 0.0, PI]]),
    entry!("atan", |x, _| x.atan(), &[[-INF, INF, -FRAC_PI_2, FRAC_PI_2]]),
    entry!("sinh", |x, _| x.sinh(), &[[-80.0, 80.0, -1e35, 1e35], [-INF, INF, -INF, INF]]),
    entry!("cosh", |x, _| x.cosh(), &[[-80.0, 80.0, 1.0, 1e35], [-INF, INF, 1.0, INF]]),
    entry!("tanh", |x, _| x.tanh(), &[[-INF, INF, -1.0, 1.0]]),
    entry!("exp", |x, _| x.exp(), EXPONENTIAL),
    entry!("exp2", |x, _| x.exp2(), EXPONENTIAL),
    entry!("log", |x, _| x.ln(), LOGARITHM),
    entry!("log2", |x, _| x.log2(), LOGARITHM),
    entry!("log10", |x, _| x.log10(), LOGARITHM),
    entry!("cbrt", |x, _| x.cbrt(), &[[0.0, MAX, 0.0, MAX], [-MAX, -0.0, -MAX, -0.0], [-INF, INF, -INF, INF]]),
    entry!("atan2", |y, x| y.atan2(x), &[[-INF, INF, -PI, PI]]),
    entry!("hypot", |x, y| x.hypot(y), &[[-INF, INF, 0.0, INF]]),
    entry!("pow", |x, y| x.powf(y), &[[0.0, INF, 0.0, INF]]),
    entry!("fmod", |x, y| x % y, &[[0.0, MAX, 0.0, MAX], [-MAX, -0.0, -MAX, -0.0]]),
];
const FIRST_BINARY: usize = 15;

impl Elementary {
    pub fn name(self) -> &'static str {
        ELEMENTARY[self.0].0
    }

    pub fn is_binary(self) -> bool {
        self.0 >= FIRST_BINARY
    }

    /// Ordinals of the first argument, with those of the result. The first pair that covers the argument applies, unless
    /// the second argument is NaN. If none does, any result may come.
    pub fn bounds(self, format: Format) -> impl DoubleEndedIterator<Item = [Range; 2]> {
        let ordinal = move |value: f64| match value.abs() {
            MAX => format.encode(INF.copysign(value)) - value.signum() as i128,
            TINY => 1,
            _ => format.encode(value),
        };
        let ranges = move |bound: &Bound| [0, 2].map(|at| Range { lo: ordinal(bound[at]), hi: ordinal(bound[at + 1]) });
        ELEMENTARY[self.0].3.iter().map(ranges)
    }

    /// As the library of this computer has it.
    pub fn apply(self, format: Format, arguments: [i128; 2]) -> i128 {
        let ((_, single, double, _), [x, y]) = (ELEMENTARY[self.0], arguments.map(|it| format.decode(it)));
        format.encode(if format == Format::SINGLE { single(x as f32, y as f32).into() } else { double(x, y) })
    }
}

impl Math {
    /// Also its type, as [`Library::named`](super::Library::named) spells it.
    pub fn named(name: &str) -> Option<(Math, &'static str)> {
        let single = || Math::of_doubles(name.strip_suffix('f')?).map(|(math, types)| (math, types[1]));
        Math::of_doubles(name).map(|(math, types)| (math, types[0])).or_else(single)
    }

    fn of_doubles(name: &str) -> Option<(Math, [&'static str; 2])> {
        let (unary, binary) = (["dd", "ff"], ["ddd", "fff"]);
        Some(match name {
            "fabs" => (Math::Abs, unary),
            "fmin" => (Math::Min, binary),
            "fmax" => (Math::Max, binary),
            "sqrt" => (Math::Sqrt, unary),
            "copysign" => (Math::CopySign, binary),
            "fma" => (Math::Fma, ["dddd", "ffff"]),
            "floor" => (Math::Integral(Some(Rounding::Down)), unary),
            "ceil" => (Math::Integral(Some(Rounding::Up)), unary),
            "trunc" => (Math::Integral(Some(Rounding::TowardZero)), unary),
            "round" => (Math::Integral(Some(Rounding::Nearest)), unary),
            "lround" => (Math::Integral(Some(Rounding::Nearest)), ["ld", "lf"]),
            "llround" => (Math::Integral(Some(Rounding::Nearest)), ["xd", "xf"]),
            "rint" | "nearbyint" => (Math::Integral(None), unary),
            "lrint" => (Math::Integral(None), ["ld", "lf"]),
            "llrint" => (Math::Integral(None), ["xd", "xf"]),
            _ => {
                let index = ELEMENTARY.iter().position(|entry| entry.0 == name)?;
                (Math::Elementary(Elementary(index)), if index < FIRST_BINARY { unary } else { binary })
            }
        })
    }
}

/// What `isnan` and its like ask of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Nan,
    Infinite,
    Finite,
    Normal,
    Negative,
}
