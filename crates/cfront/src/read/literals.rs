//! Gives numbers the types that they have on the target. The lexer knows only a 32-bit `int` and a 64-bit `double`.

use crate::Target;
use crate::target::{DataModel, FloatFormat, Rank};
use rucc_base::Interner;
use rucc_base::float::Format;
use rucc_lex::{PpToken, PpTokenKind};
use rucc_session::Std;
use rucc_target::TargetInfo;

/// The lexer overflows on a huge exponent. One of these many digits is past every format.
const EXPONENT_DIGITS: usize = 6;

pub fn lexer_target(model: &DataModel) -> TargetInfo {
    let mut target = TargetInfo::new("x86_64-unknown-linux-gnu".parse().expect("the target is well known"));
    target.long_width = model.word(Rank::Long.signed()).bits.into();
    target.char_is_signed = model.char_is_signed;
    target.little_endian = !model.big_endian;
    target.wchar_width = model.word(model.typedefs.wchar).bits.into();
    target.wchar_is_signed = model.typedefs.wchar.signed;
    target.long_double_format = match model.long_double.format {
        FloatFormat::Binary32 => Format::Single,
        FloatFormat::Binary64 => Format::Double,
        FloatFormat::X87Extended => Format::X87Extended,
        FloatFormat::Binary128 => Format::Quad,
        FloatFormat::DoubleDouble => Format::DoubleDouble,
    };
    target
}

pub fn respell(tokens: &mut [PpToken], target: &Target, lexer_target: &TargetInfo, interner: &mut Interner) {
    for token in tokens.iter_mut().filter(|token| token.kind == PpTokenKind::Number) {
        let text = token.value.map_or("", |text| interner.resolve(text));
        let respelled = match is_floating(text) {
            true => floating(text, target),
            false => (target.model.int.size == 2).then(|| beyond_16_bits(text, lexer_target)).flatten(),
        };
        token.value = respelled.map(|text| interner.intern(&text)).or(token.value);
    }
}

pub fn is_floating(number: &str) -> bool {
    number.contains('.') || number.contains(exponent_marks(number))
}

fn exponent_marks(number: &str) -> [char; 2] {
    if number.starts_with("0x") || number.starts_with("0X") { ['p', 'P'] } else { ['e', 'E'] }
}

fn floating(text: &str, target: &Target) -> Option<String> {
    let (mantissa, exponent) = text.split_at(text.find(exponent_marks(text)).map_or(text.len(), |mark| mark + 1));
    let digits = exponent.trim_start_matches(['+', '-']).trim_start_matches('0');
    let suffix = digits.trim_start_matches(|it: char| it.is_ascii_digit());
    if digits.len() - suffix.len() > EXPONENT_DIGITS {
        let sign = if exponent.starts_with('-') { "-" } else { "" };
        return Some(format!("{mantissa}{sign}{}{suffix}", "9".repeat(EXPONENT_DIGITS)));
    }
    let is_single = target.model.double.format == FloatFormat::Binary32 || target.dialect.single_precision_constants;
    (is_single && text.ends_with(|it: char| it.is_ascii_digit() || it == '.')).then(|| format!("{text}F"))
}

fn beyond_16_bits(text: &str, lexer_target: &TargetInfo) -> Option<String> {
    let value = rucc_lex::integer(text, Std::C11, lexer_target).ok()?.value;
    let suffix = match value {
        _ if text.contains(['l', 'L']) => return None,
        ..0x8000 => return None,
        ..0x10000 if text.contains(['u', 'U']) => return None,
        ..0x10000 if text.starts_with('0') => 'U',
        _ => 'L',
    };
    Some(format!("{text}{suffix}"))
}
