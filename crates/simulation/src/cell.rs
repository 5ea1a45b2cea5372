//! The value in one cell of a log.

use cagen_declaration::Scalar;
use cagen_ir::Format;
use cagen_report::terminal::list;

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Such as `#N/A`, `#DIV/0!` and `#NAME?`.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    let is_code = |code: &str| code.bytes().all(|byte| byte.is_ascii_uppercase() || b"/0".contains(&byte));
    cell == "#N/A" || cell.strip_prefix('#').and_then(|it| it.strip_suffix(['!', '?'])).is_some_and(is_code)
}

/// As `ms`, `[-]` and `1/min` may, and numbers, times and the marks of missing values may not.
pub fn may_be_unit(cell: &str) -> bool {
    let is_number = cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
    let is_rate = cell.strip_prefix("1/").is_some_and(|unit| unit.starts_with(char::is_alphabetic));
    let is_missing = is_one_of(cell, &["nan", "na", "n/a", "null", "inf", "-inf"]) || is_spreadsheet_error(cell);
    is_rate || !(is_number || is_missing)
}

/// The error completes a sentence that starts with the cell's text.
pub fn value(cell: &str, ty: &Scalar) -> Result<i128, String> {
    match ty {
        Scalar::Bool if is_one_of(cell, &["true", "on", "yes"]) => Ok(1),
        Scalar::Bool if is_one_of(cell, &["false", "off", "no"]) => Ok(0),
        Scalar::Bool => {
            integer(cell).ok().filter(|it| (0..=1).contains(it)).ok_or("is not true, false, on, off, 1 or 0".into())
        }
        Scalar::Enum(listed) => {
            let names = || listed.enumerators.iter().map(|(name, _)| name);
            let numbered = || usize::try_from(integer(cell).ok()?).ok().filter(|&index| index < names().len());
            let alike =
                || names().enumerate().filter(|(_, name)| name.eq_ignore_ascii_case(cell)).map(|(index, _)| index);
            let in_any_case = || alike().next().filter(|_| alike().count() == 1);
            let index =
                names().position(|name| name == cell).or_else(in_any_case).or_else(numbered).map(|it| it as i128);
            index.ok_or_else(|| format!("is none of {}", list(names().map(|name| format!("`{name}`")))))
        }
        Scalar::Int(word) => {
            let (value, range) = (integer(cell)?, word.range());
            let misfit = || format!("does not fit `{ty}`, which holds {} to {}", range.lo, range.hi);
            range.contains(value).then_some(value).ok_or_else(misfit)
        }
        Scalar::Float(format) => float(cell, *format),
    }
}

/// A point or a comma is the decimal mark.
fn float(cell: &str, format: Format) -> Result<i128, String> {
    match format.parse(&cell.replace('−', "-").replace(',', ".")) {
        Some(value) if format.finite().contains(value) || !cell.contains(|c: char| c.is_ascii_digit()) => Ok(value),
        Some(_) => Err(format!("is too large for a `{}`", format.name())),
        None if cell.matches(['.', ',']).count() > 1 => Err("has more than one decimal mark or separator".to_owned()),
        None => Err("is not a number".to_owned()),
    }
}

pub fn integer(cell: &str) -> Result<i128, &'static str> {
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) => (-1, digits),
        None => (1, cell.strip_prefix('+').unwrap_or(cell)),
    };
    let plain = |digits: &str, radix| {
        i128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-'])).map(|value| sign * value)
    };
    if let Some(value) = plain(digits, 10).or_else(|| plain(digits.to_ascii_lowercase().strip_prefix("0x")?, 16)) {
        return Ok(value);
    }
    if let Some((mantissa, exponent)) =
        digits.split_once(['e', 'E']).and_then(|(it, power)| Some((it, power.parse().ok()?)))
    {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let lossy = "is in scientific notation that drops digits; format the column as plain numbers";
        let (units, rest) = fraction.split_at_checked(exponent).ok_or(lossy)?;
        let value = plain(&format!("{whole}{units}"), 10).filter(|_| rest.bytes().all(|digit| digit == b'0'));
        return value.ok_or("is not a whole number");
    }
    let (whole, rest) = digits.split_once(['.', ',', ' ', '\'', '\u{a0}', '\u{202f}']).unwrap_or((digits, ""));
    let decimal = digits[whole.len()..].starts_with(['.', ',']);
    match plain(whole, 10) {
        Some(value) if value != 0 && rest.bytes().take_while(u8::is_ascii_digit).count() == 3 => {
            Err("may have a thousands separator or a decimal mark; write it without either")
        }
        Some(value) if decimal && rest.bytes().all(|digit| digit == b'0') => Ok(value),
        _ => Err("is not a whole number"),
    }
}

#[cfg(test)]
mod tests {
    use super::integer;

    #[test]
    fn numbers_are_read_only_where_they_have_one_meaning() {
        for (cell, value) in [
            ("+5", 5),
            ("−5", -5),
            ("007", 7),
            ("0xFF", 255),
            ("5.0", 5),
            ("-5,00", -5),
            ("0.000", 0),
            ("-1.200e+02", -120),
        ] {
            assert_eq!(integer(cell), Ok(value), "{cell}");
        }
        for cell in [
            "", "--5", "-+5", "1.000", "1,000", "1 000", "1 0", "1.5", "1E+05", "1,2E+11", "1.25e1", "5e-1", "5 mA",
            "NaN",
        ] {
            assert!(integer(cell).is_err(), "{cell}");
        }
    }
}
