//! The chip and the compiler that C is verified for.

mod ask;
mod known;
mod macros;
mod model;
mod options;

pub use macros::Macros;
pub use model::{BitFields, DataModel, Float, FloatFormat, IntType, Layout, Packing, Rank, Typedefs};

pub use options::{bears_on_target, may_change_values};

use known::Family;
use std::path::PathBuf;

/// The targets that a verdict has to hold on if none is named.
pub const DEFAULT_NAMES: [&str; 2] = ["x86_64-linux", "arm-none-eabi"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// As results show it.
    pub name: String,
    pub model: DataModel,
    pub dialect: Dialect,
    family: &'static Family,
    /// What the user's compiler said, if it was asked.
    asked: Option<ask::Asked>,
    /// A flag chooses a processor, so the family's table may be wrong about its features.
    chooses_processor: bool,
}

/// What gcc's options say about the meaning of code, besides its data model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// `__STDC_VERSION__`, which C90 lacks.
    pub version: Option<u32>,
    /// `-std=gnu…` and not `-std=c…`.
    pub gnu: bool,
    pub hosted: bool,
    /// Cleared by `-fno-builtin`.
    pub builtins: bool,
    /// Flash memory and EEPROM have addresses of their own, which a plain access does not reach.
    pub is_harvard: bool,
    /// `-fwrapv`.
    pub wrapping: bool,
    /// Cleared by `-fno-strict-aliasing`.
    pub strict_aliasing: bool,
    /// `a * b + c` may be rounded only once.
    pub may_fuse: bool,
    /// `-ffast-math`, or a part of it that changes values.
    pub fast_math: bool,
    /// `-fsingle-precision-constant`.
    pub single_precision_constants: bool,
    pub optimisation: Optimisation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimisation {
    Off,
    Speed,
    Size,
}

impl Target {
    /// The target as its gcc has it without options.
    pub fn named(name: &str) -> Option<Target> {
        known::FAMILIES.iter().find(|family| family.name == name).map(Target::of)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        known::FAMILIES.iter().map(|family| family.name)
    }

    pub fn defaults() -> [Target; 2] {
        DEFAULT_NAMES.map(|name| Target::named(name).expect("the default targets are known"))
    }

    /// The name of the built-in target that this one is or was derived from; `other` if there is none.
    pub fn family(&self) -> &'static str {
        self.family.name
    }

    /// Where the user's compiler has its own headers, if it was asked.
    pub fn header_folders(&self) -> &[PathBuf] {
        self.asked.as_ref().map_or(&[], |asked| &asked.answer.folders)
    }

    fn of(family: &'static Family) -> Target {
        let dialect = Dialect {
            version: Some(family.version),
            gnu: true,
            hosted: true,
            builtins: true,
            is_harvard: family.name == "avr",
            wrapping: false,
            strict_aliasing: true,
            may_fuse: family.may_fuse,
            fast_math: false,
            single_precision_constants: false,
            optimisation: Optimisation::Off,
        };
        Target { name: family.name.into(), model: family.model, dialect, family, asked: None, chooses_processor: false }
    }
}

/// `x86_64-linux`.
impl Default for Target {
    fn default() -> Target {
        Target::of(&known::FAMILIES[0])
    }
}
