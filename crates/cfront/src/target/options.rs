//! What gcc's options do to a target. An option that may change the meaning of code is followed or refused.

use super::model::{Packing, Rank};
use super::{Optimisation, Target};
use anyhow::{Context, Result, bail};

/// How they start. All other `-f` options only change how code is translated.
const MEANINGFUL: &str = "signed-char unsigned-char signed-bitfields unsigned-bitfields short-enums short-wchar \
    pack-struct wrapv trapv strict-aliasing strict-overflow fast-math unsafe-math-optimizations finite-math-only \
    associative-math reciprocal-math signed-zeros fp-contract single-precision-constant freestanding hosted short-double \
    builtin exec-charset wide-exec-charset input-charset sso-struct ms-extensions plan9-extensions";
/// `-m` options that choose a processor, and so macros, but leave the data model alone.
const PROCESSOR: &str = "cpu= arch= tune= mcu= fpu= float-abi= thumb arm soft-float hard-float sse ssse avx fma bmi \
    popcnt cmse cmodel= unaligned-access altivec vsx spe div fdiv strict-align";
/// `-m` options that change neither.
const HARMLESS: &str = "long-calls relax call-prologues apcs sched-prolog save-restore small-data-limit hwmult \
    slow-flash-data pure-code red-zone omit-leaf-frame-pointer tp= fp16-format eabi sdata fix- strict-X";

/// The option without `-f`, `-m` and `no-`, and whether it lacks the `no-`.
fn stem(option: &str) -> (&str, bool) {
    let name = option.get(2..).unwrap_or_default();
    name.strip_prefix("no-").map_or((name, true), |name| (name, false))
}

fn is_among(option: &str, list: &str) -> bool {
    list.split_whitespace().any(|start| stem(option).0.starts_with(start))
}

/// Only these are taken from a compile command, and none of them makes a compiler run or write anything.
pub fn bears_on_target(option: &str) -> bool {
    ["-m", "-O", "-std=", "--std=", "-ansi", "--target="].iter().any(|start| option.starts_with(start))
        || option.starts_with("-f") && is_among(option, MEANINGFUL)
}

/// Of the text that the pragma or the attribute `optimize` has. Its options are not followed.
pub fn may_change_values(options: &str) -> bool {
    ["fast", "math", "short-", "pack-", "signed-", "precision"].iter().any(|part| options.contains(part))
}

impl Target {
    /// The target under these options, in place of any earlier ones.
    pub fn with_options(&self, options: &[String]) -> Result<Target> {
        if let Some(asked) = &self.asked {
            return asked.compiler.target(options);
        }
        let mut family = self.family();
        for option in options {
            family = match (family, option.as_str()) {
                ("x86_64-linux", "-m32") => "i386-linux",
                ("i386-linux", "-m64") => "x86_64-linux",
                ("riscv64", _) if option.starts_with("-march=rv32") => "riscv32",
                ("riscv32", _) if option.starts_with("-march=rv64") => "riscv64",
                _ => family,
            };
        }
        let mut target = Target::named(family).context("the target is not built in")?;
        for option in options {
            let before = target.model;
            if option.starts_with("-m") {
                target.follow_machine(option)?
            } else {
                target.follow(option)?
            };
            if target.model != before {
                target.name += &format!(" {option}");
            }
        }
        target.settle_fusing(options);
        Ok(target)
    }

    fn follow_machine(&mut self, option: &str) -> Result<()> {
        let is_riscv = self.family().starts_with("riscv");
        match option {
            "-m32" | "-m64" if option[2..] == (8 * self.model.pointer.size).to_string() => {}
            "-mlittle-endian" | "-mbig-endian" if self.model.big_endian == (option == "-mbig-endian") => {}
            "-mabi=aapcs" | "-msmall" => {}
            "-mabi=aapcs-linux" => self.model.short_enums = false,
            _ if is_among(option, HARMLESS) => {}
            _ if is_among(option, PROCESSOR) || is_riscv && option.starts_with("-mabi=") => {
                self.chooses_processor = true;
                self.dialect.may_fuse |= self.family().ends_with("linux") && is_among(option, "arch= fma avx");
            }
            _ => bail!("only the compiler knows what `{option}` does; name it with `--cc`"),
        }
        Ok(())
    }

    /// Any option but those with `-m`.
    pub(super) fn follow(&mut self, option: &str) -> Result<()> {
        let (model, dialect) = (&mut self.model, &mut self.dialect);
        if let Some(level) = option.strip_prefix("-O") {
            dialect.fast_math |= level == "fast";
            dialect.optimisation = match level {
                "0" => Optimisation::Off,
                "s" | "z" => Optimisation::Size,
                _ => Optimisation::Speed,
            };
            return Ok(());
        }
        if let Some(standard) =
            option.trim_start_matches('-').strip_prefix("std=").or((option == "-ansi").then_some("c90"))
        {
            dialect.gnu = standard.starts_with("gnu");
            dialect.version =
                match standard.trim_start_matches("gnu").trim_start_matches('c').trim_start_matches("iso9899:") {
                    "89" | "90" | "1990" => None,
                    "99" | "9x" | "1999" => Some(199901),
                    "11" | "1x" | "2011" => Some(201112),
                    "17" | "18" | "2017" | "2018" => Some(201710),
                    "2x" => Some(202000),
                    "23" | "2024" => Some(202311),
                    _ => bail!("`{option}` is not a standard of C that is supported"),
                };
            return Ok(());
        }
        let (name, is_on) = stem(option);
        match name.split_once('=').unwrap_or((name, "")) {
            _ if !option.starts_with("-f") => {}
            ("signed-char" | "unsigned-char", _) => model.char_is_signed = is_on == name.starts_with('s'),
            ("signed-bitfields" | "unsigned-bitfields", _) => {
                model.bit_fields_are_signed = is_on == name.starts_with('s')
            }
            ("short-enums", _) => model.short_enums = is_on,
            ("short-wchar", _) if is_on => model.typedefs.wchar = Rank::Short.unsigned(),
            ("short-wchar", _) => model.typedefs.wchar = self.family.model.typedefs.wchar,
            ("pack-struct", "") => model.packing = if is_on { Packing::Packed } else { Packing::Natural },
            ("pack-struct", bytes @ ("1" | "2" | "4" | "8" | "16")) => model.packing = Packing::AtMost(bytes.parse()?),
            ("wrapv", _) => dialect.wrapping = is_on,
            ("trapv", _) => dialect.wrapping &= !is_on,
            ("strict-aliasing", _) => dialect.strict_aliasing = is_on,
            // Older versions of gcc do not wrap under `-fno-strict-overflow`.
            ("strict-overflow" | "wrapv-pointer" | "fp-contract", _) => {}
            ("fast-math", _) => dialect.fast_math = is_on,
            ("unsafe-math-optimizations" | "finite-math-only" | "associative-math" | "reciprocal-math", _) => {
                dialect.fast_math |= is_on;
            }
            ("signed-zeros", _) => dialect.fast_math |= !is_on,
            ("single-precision-constant", _) => dialect.single_precision_constants = is_on,
            ("freestanding" | "hosted", _) => {
                dialect.hosted = is_on == (name == "hosted");
                dialect.builtins = dialect.hosted;
            }
            ("builtin", _) => dialect.builtins = is_on,
            ("exec-charset" | "input-charset", set) if set.eq_ignore_ascii_case("utf-8") => {}
            _ if !is_on || !is_among(option, MEANINGFUL) => {}
            _ => bail!("`{option}` is not supported"),
        }
        Ok(())
    }

    pub(super) fn settle_fusing(&mut self, options: &[String]) {
        self.dialect.may_fuse &= options.iter().rev().find_map(|it| it.strip_prefix("-ffp-contract=")) != Some("off");
    }
}
