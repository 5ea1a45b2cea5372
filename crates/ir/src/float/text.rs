//! Floats as people and compilers read them.

use super::Format;

impl Format {
    /// The type that has this format in a model, and in C on most targets.
    pub fn name(self) -> &'static str {
        if self == Format::SINGLE { "float" } else { "double" }
    }

    /// The shortest decimal that reads back to the same value, or `inf`, `-inf` or `NaN`.
    pub fn show(self, ordinal: i128) -> String {
        let value = self.decode(ordinal);
        if self == Format::SINGLE { format!("{:?}", value as f32) } else { format!("{value:?}") }
    }

    /// What ends the literals and the names of functions of this format in C.
    pub fn suffix(self) -> &'static str {
        if self == Format::SINGLE { "f" } else { "" }
    }

    /// A constant expression of C with this value.
    pub fn literal(self, ordinal: i128) -> String {
        let (suffix, sign) = (self.suffix(), if ordinal < 0 { "-" } else { "" });
        match ordinal {
            _ if self.finite().contains(ordinal) => format!("{}{suffix}", self.show(ordinal)),
            _ if self.numbers().contains(ordinal) => format!("{sign}__builtin_inf{suffix}()"),
            _ => format!("__builtin_nan{suffix}(\"\")"),
        }
    }

    /// The reverse of [`Format::show`]. It rounds only once.
    pub fn parse(self, text: &str) -> Option<i128> {
        let value = if self == Format::SINGLE { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
        Some(self.encode(value))
    }
}
