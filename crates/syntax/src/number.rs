//! The values of decimal, hexadecimal and word literals, and of floats and times.

use cagen_ir::Format;
use std::num::IntErrorKind;
use std::time::Duration;

const MAX_WORD_BITS: u32 = 127;

/// `negated` says that a minus sign stands directly before the literal, which lets `-0sd8_128` fit.
pub(super) fn value(text: &str, negated: bool) -> Result<i128, String> {
    let lower = text.to_ascii_lowercase();
    match (lower.strip_prefix("0x"), word_literal(&lower)) {
        (Some(hexadecimal), _) => digits(text, hexadecimal, 16),
        (None, Some(word)) => word.value(text, negated),
        (None, None) => match digits(text, &lower, 10)? {
            value @ 8.. if text.starts_with('0') => Err(format!(
                "C would read `{text}` as octal; write `{value}`, or the value that you mean in hexadecimal"
            )),
            value => Ok(value),
        },
    }
}

/// None unless `text` has a point or a decimal exponent. It is a `double`, or a `float` if it ends with `f`.
pub(super) fn float(text: &str) -> Option<Result<(i128, Format), String>> {
    let plain = text.replace('_', "").to_ascii_lowercase();
    let (digits, format) = plain.strip_suffix('f').map_or((&*plain, Format::DOUBLE), |digits| (digits, Format::SINGLE));
    Some(match format.parse(digits).filter(|_| digits.contains(['.', 'e'])) {
        Some(value) if format.finite().contains(value) => Ok((value, format)),
        Some(_) => Err(format!("`{text}` is too large for a `{}`", format.name())),
        None if text.contains('.') => Err(format!("`{text}` is not a number; write one like `0.5`, `1e-3` or `0.1f`")),
        None => return None,
    })
}

/// None unless `text` is a decimal number with a unit of time.
pub(super) fn duration(text: &str) -> Option<Result<Duration, String>> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let unit: u128 = match unit {
        "us" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "min" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let number = number.replace('_', "");
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    let nanoseconds = || {
        let scaled = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(unit)?;
        let scale = 10u128.checked_pow(fraction.len() as u32)?;
        u64::try_from(scaled / scale).ok().filter(|_| scaled % scale == 0)
    };
    let error = || format!("`{text}` is outside the limits of a time: whole nanoseconds, up to 500 years");
    Some(nanoseconds().map(Duration::from_nanos).ok_or_else(error))
}

/// A time as a model may spell it, such as `4.01s`.
pub fn show_time(time: Duration) -> String {
    match time.as_nanos() {
        nanoseconds @ 1..1_000 => format!("0.{nanoseconds:03}us"),
        0 => "0s".to_owned(),
        _ => format!("{time:?}").replace('µ', "u"),
    }
}

fn digits(literal: &str, digits: &str, radix: u32) -> Result<i128, String> {
    i128::from_str_radix(&digits.replace('_', ""), radix).map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => "this number does not fit a signed 128-bit integer".to_owned(),
        _ => format!("`{literal}` is not a number; write one like `42`, `0xFF` or `0sd32_5`"),
    })
}

struct WordLiteral<'a> {
    signed: bool,
    radix: u32,
    width: &'a str,
    digits: &'a str,
}

/// The width stands after the sign and base (`0sd32_5`) or before them (`032sd_5`).
fn word_literal(text: &str) -> Option<WordLiteral<'_>> {
    let (head, digits) = text.strip_prefix('0')?.split_once('_')?;
    let letters = head.trim_matches(|c: char| c.is_ascii_digit());
    let width = head.strip_prefix(letters).or(head.strip_suffix(letters))?;
    let radix = match letters.strip_prefix(['s', 'u']).unwrap_or(letters) {
        "b" => 2,
        "o" => 8,
        "d" => 10,
        "h" => 16,
        _ => return None,
    };
    Some(WordLiteral { signed: letters.starts_with('s'), radix, width, digits })
}

impl WordLiteral<'_> {
    fn value(&self, text: &str, negated: bool) -> Result<i128, String> {
        let bits = self.width.parse().ok().filter(|bits| (1..=MAX_WORD_BITS).contains(bits));
        let bits: u32 =
            bits.ok_or(format!("a word literal needs a width from 1 to {MAX_WORD_BITS}, as in `0sd32_5`"))?;
        let written = digits(text, self.digits, self.radix)?;
        let word = cagen_ir::Word { bits: bits as u8, signed: self.signed };
        let is_pattern = self.radix != 10;
        if is_pattern && written >> bits == 0 {
            Ok(word.wrap(written))
        } else if !is_pattern && (word.range().contains(written) || negated && word.range().contains(-written)) {
            Ok(written)
        } else {
            let sign = if self.signed { "a signed" } else { "an unsigned" };
            Err(format!("`{text}` does not fit {sign} word of {bits} bits"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::value;

    #[test]
    fn literals_have_their_values() {
        let literals = [
            ("42", 42),
            ("07", 7),
            ("0xFF", 255),
            ("0sd32_5", 5),
            ("032sd_5", 5),
            ("0ud8_255", 255),
            ("0ub4_1010", 10),
            ("0sh8_ff", -1),
            ("0so6_40", -32),
            ("1_000", 1000),
        ];
        for (text, expected) in literals {
            assert_eq!(value(text, false), Ok(expected), "{text}");
        }
    }

    #[test]
    fn a_word_literal_fits_its_width() {
        for text in
            ["0ud8_256", "0sd8_128", "0sh8_100", "0ub2_100", "0ud0_0", "0ud999_1", "0ub4_2", "12ab", "010", "08", "1.5"]
        {
            assert!(value(text, false).is_err(), "{text}");
        }
        assert_eq!(value("0sd8_128", true), Ok(128));
        assert!(value("0sd8_129", true).is_err());
    }
}
