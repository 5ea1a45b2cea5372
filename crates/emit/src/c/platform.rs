//! Makes CBMC and SeaHorn, which run on a PC, read C as the target's compiler does.
//!
//! Options set the widths, the sign of `char` and the byte order. A header sets the predefined macros, the size of enums
//! and the alignment, and cagen's own standard headers take the place of the PC's.

use crate::text::render;
use cagen_cfront::target::{DataModel, Packing};
use cagen_cfront::{STANDARD_HEADERS, Target};
use itertools::Itertools;
use minijinja::context;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Where the headers are, from the folder of a harness.
pub const HEADERS: &str = ".cagen/include";

/// The options of each tool. All are empty for the PC.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Platform {
    pub cbmc: String,
    pub goto_cc: String,
    pub seahorn: String,
}

impl Platform {
    pub fn of(target: &Target) -> Platform {
        if is_pc(target) {
            return Platform::default();
        }
        let DataModel { int, long, char_is_signed, big_endian, .. } = target.model;
        let bits = if int.size == 2 { 16 } else { 8 * long.size };
        let flag = |applies: bool, flag| if applies { flag } else { "" };
        let (sign, order) = (flag(!char_is_signed, " --unsigned-char"), flag(big_endian, " --big-endian"));
        Platform {
            cbmc: format!("-I {HEADERS} --{bits}{sign}{order}"),
            goto_cc: format!("-I {HEADERS} -m{bits}{}", flag(!char_is_signed, " -funsigned-char")),
            seahorn: format!("-I{HEADERS} -m{}", bits.max(32)),
        }
    }

    pub fn is_pc(&self) -> bool {
        self.cbmc.is_empty()
    }

    /// Its driver would take the second word of `-m 64` for a file.
    pub fn seahorn(&self) -> &str {
        if self.is_pc() { "-m64" } else { &self.seahorn }
    }
}

pub fn is_pc(target: &Target) -> bool {
    *target == Target::default()
}

/// The name and the text of each file for [`HEADERS`]. The first describes the target.
pub fn headers(target: &Target) -> Vec<(String, Cow<'static, str>)> {
    if is_pc(target) {
        return Vec::new();
    }
    let (model, macros) = (&target.model, target.macros());
    let name = |head: &String| head.split('(').next().unwrap_or_default().to_owned();
    let of_pcs =
        ["x86_64-linux", "i386-linux"].into_iter().filter_map(Target::named).flat_map(|pc| pc.macros().into_keys());
    let names: Vec<_> =
        of_pcs.chain(macros.keys().cloned()).map(|head| name(&head)).sorted_unstable().dedup().collect();
    let natural = (model.long_long.align < 8).then_some(model.long_long.align);
    let values = context! {
        target => crate::text::comment(&target.name),
        names,
        macros => macros.iter().map(|(head, value)| format!("{head} {value}")).collect::<Vec<_>>(),
        short_enums => model.short_enums,
        alignment => match model.packing {
            Packing::Natural => natural,
            Packing::Packed => Some(1),
            Packing::AtMost(bytes) => Some(natural.unwrap_or(bytes).min(bytes)),
        },
        int => model.int.size,
        long => model.long.size,
        char_is_signed => model.char_is_signed,
    };
    let text = render("target.h", values);
    // Models for two variants of one family may share a folder.
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&text) as u32;
    let own = (format!("{}-{digest:08x}.h", target.family()), Cow::Owned(text));
    let standard = STANDARD_HEADERS.into_iter().map(|(name, text)| (name.to_owned(), Cow::Borrowed(text)));
    std::iter::once(own).chain(standard).collect()
}

/// How to build and run a program of these files for the target.
pub fn run_command(target: &Target, files: &str) -> String {
    let link = "-ffunction-sections -Wl,--gc-sections -lm -o trace";
    match target.family() {
        _ if is_pc(target) => format!("gcc -g -fsanitize=undefined {files} {link} && ./trace"),
        "arm-none-eabi" => format!("arm-none-eabi-gcc -g --specs=rdimon.specs {files} {link} && qemu-arm trace"),
        _ => format!("$CC -g {files} {link}    # with the compiler and the options of your build"),
    }
}
