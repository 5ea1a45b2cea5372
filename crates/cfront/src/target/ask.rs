//! Asks the user's compiler, a gcc or a clang, for its macros, data model and header folders.

use super::known::{FAMILIES, OTHER};
use super::model::{BitFields, DataModel, Float, FloatFormat, IntType, Layout, Rank, Typedefs};
use super::{Macros, Target};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

const MARK: &str = "<cagen probe>";
/// The compiler puts the value of each into an object file, which is all that a cross compiler can be relied on for.
const QUESTIONS: [&str; 12] = [
    "_Alignof(short)",
    "_Alignof(int)",
    "_Alignof(long)",
    "_Alignof(long long)",
    "_Alignof(void *)",
    "_Alignof(float)",
    "_Alignof(double)",
    "_Alignof(long double)",
    "sizeof(enum { only })",
    "_Alignof(struct { char c; int : 3; })",
    "sizeof(struct { char a : 7, b : 7, c : 2; })",
    "sizeof(struct { char a : 1; int b : 1; })",
];

type Reply = (Target, Arc<Answer>);

/// The command after `--cc`.
#[derive(Debug)]
pub struct Compiler {
    words: Vec<String>,
    /// For each list of further options. They lack `asked`, which would be a cycle.
    answers: Mutex<HashMap<Vec<String>, Reply>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub macros: Macros,
    pub folders: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Asked {
    pub compiler: Arc<Compiler>,
    pub answer: Arc<Answer>,
}

impl PartialEq for Asked {
    fn eq(&self, other: &Asked) -> bool {
        self.answer == other.answer
    }
}

impl Eq for Asked {}

impl Target {
    /// Runs `command`, whose words are split as a shell would.
    pub fn of_compiler(command: &str) -> Result<Target> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.with_context(|| format!("`{command}` is not a command"))?;
        Arc::new(Compiler { words, answers: Mutex::default() }).target(&[])
    }

    /// The built-in target for a triple such as `riscv32-unknown-elf`.
    pub fn family_of(triple: &str) -> Option<&'static str> {
        let (architecture, is_linux) = (triple.split('-').next()?, triple.contains("linux"));
        Some(match architecture {
            "x86_64" if is_linux => "x86_64-linux",
            "i386" | "i686" if is_linux => "i386-linux",
            "arm" if triple.ends_with("-eabi") => "arm-none-eabi",
            "riscv32" | "riscv" if !is_linux => "riscv32",
            "riscv64" if !is_linux => "riscv64",
            "powerpc" if is_linux => "powerpc-linux",
            "powerpc" if triple.ends_with("-eabi") => "powerpc-eabi",
            "avr" => "avr",
            "msp430" => "msp430",
            _ => return None,
        })
    }
}

impl Compiler {
    pub fn target(self: &Arc<Compiler>, options: &[String]) -> Result<Target> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if !answers.contains_key(options) {
            let answer =
                self.ask(options).with_context(|| format!("cannot ask `{}` about its target", self.words[0]))?;
            answers.insert(options.to_vec(), answer);
        }
        let (target, answer) = answers[options].clone();
        Ok(Target { asked: Some(Asked { compiler: self.clone(), answer }), ..target })
    }

    fn ask(&self, options: &[String]) -> Result<Reply> {
        let words = [&self.words, options].concat();
        let folder = tempfile::tempdir()?;
        let (probe, object) = (folder.path().join("probe.c"), folder.path().join("probe.o"));
        let run = |arguments: &[&std::ffi::OsStr]| {
            // Packing is followed as an option, and would hide the types' own alignments.
            let words = words[1..].iter().filter(|word| !word.starts_with("-fpack-struct"));
            let mut command = Command::new(&self.words[0]);
            let output =
                command.args(words).args(arguments).arg(&probe).env("LC_ALL", "C").stdin(Stdio::null()).output()?;
            let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
            let complaint = stderr.lines().find(|line| line.contains("error")).unwrap_or("it failed");
            ensure!(output.status.success(), "{complaint}");
            Ok((stdout, stderr))
        };
        let mark: String = MARK.bytes().map(|byte| format!("{byte}, ")).collect();
        std::fs::write(&probe, format!("unsigned char cagen_probe[] = {{ {mark}{} }};\n", QUESTIONS.join(", ")))?;
        let (definitions, report) = run(&["-dM", "-E", "-v"].map(AsRef::as_ref))?;
        run(&["-w".as_ref(), "-fno-lto".as_ref(), "-c".as_ref(), "-o".as_ref(), object.as_ref()])?;
        let object = std::fs::read(&object)?;
        let mut windows = object.windows(MARK.len() + QUESTIONS.len());
        let values = windows.find_map(|window| window.strip_prefix(MARK.as_bytes())?.try_into().ok());
        let answer = Answer { macros: macros(&definitions), folders: folders(&report) };
        let model = data_model(&answer.macros, values.context("its object file has an unknown form")?)?;

        let triple = report.lines().find_map(|line| line.strip_prefix("Target: ")).unwrap_or(&self.words[0]);
        let name = match (Target::family_of(triple), model.pointer.size) {
            (Some("x86_64-linux"), 4) => "i386-linux",
            (Some("riscv64"), 4) => "riscv32",
            (family, _) => family.unwrap_or(triple),
        };
        let mut target = Target::of(FAMILIES.iter().find(|family| family.name == name).unwrap_or(&OTHER));
        words[1..].iter().filter(|word| !word.starts_with("-m")).try_for_each(|word| target.follow(word))?;
        let DataModel { bit_fields_are_signed, packing, .. } = target.model;
        target.model = DataModel { bit_fields_are_signed, packing, ..model };
        let has = |name: &str| answer.macros.contains_key(name);
        target.name = name.to_owned();
        target.dialect.version =
            answer.macros.get("__STDC_VERSION__").and_then(|it| it.trim_end_matches('L').parse().ok());
        target.dialect.fast_math |= has("__FAST_MATH__");
        target.dialect.may_fuse = has("__FP_FAST_FMAF") || has("__FP_FAST_FMA") || has("__clang__");
        target.settle_fusing(&words);
        Ok((target, Arc::new(answer)))
    }
}

fn macros(listing: &str) -> Macros {
    let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define "));
    let pairs = definitions.map(|it| it.split_once(' ').unwrap_or((it, "")));
    // Old versions of gcc list their operators, and those for PowerPC list keywords, which stand for themselves.
    let pairs = pairs.filter(|(name, value)| !name.starts_with("__has_include") && name != value);
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

fn folders(report: &str) -> Vec<PathBuf> {
    let list = report.lines().skip_while(|line| !line.starts_with("#include \"...\" search starts here"));
    let list = list.take_while(|line| !line.starts_with("End of search list"));
    list.filter_map(|line| line.strip_prefix(' ')).map(PathBuf::from).collect()
}

fn data_model(macros: &Macros, values: [u8; QUESTIONS.len()]) -> Result<DataModel> {
    let text =
        |name: &str| macros.get(&format!("__{name}__")).with_context(|| format!("it does not define `__{name}__`"));
    let number = |name: &str| -> Result<u8> { text(name)?.parse().with_context(|| format!("`__{name}__` is unusual")) };
    let layout = |name: &str, align| Ok::<_, anyhow::Error>(Layout { size: number(&format!("SIZEOF_{name}"))?, align });
    let float = |name, short_name: &str, align| {
        let format = match number(&format!("{short_name}_MANT_DIG"))? {
            24 => FloatFormat::Binary32,
            53 => FloatFormat::Binary64,
            64 => FloatFormat::X87Extended,
            106 => FloatFormat::DoubleDouble,
            113 => FloatFormat::Binary128,
            digits => bail!("floating-point numbers of {digits} bits' precision are not supported"),
        };
        Ok(Float { format, layout: layout(name, align)? })
    };
    let integer = |name: &str| {
        let words: Vec<&str> = text(&format!("{name}_TYPE"))?.split(' ').collect();
        let rank = match words
            .iter()
            .filter(|word| !matches!(**word, "signed" | "unsigned" | "int"))
            .collect::<Vec<_>>()[..]
        {
            [&"char"] => Rank::Char,
            [&"short"] => Rank::Short,
            [] => Rank::Int,
            [&"long"] => Rank::Long,
            [&"long", &"long"] => Rank::LongLong,
            _ => bail!("the type `{}` is not supported", words.join(" ")),
        };
        Ok(IntType { rank, signed: !words.contains(&"unsigned") })
    };
    let ranks = |kind: &str| {
        let [a, b, c, d] = [8, 16, 32, 64].map(|bits| integer(&format!("{kind}{bits}")).map(|it| it.rank));
        Ok::<_, anyhow::Error>([a?, b?, c?, d?])
    };
    let [short, int, long, long_long, pointer, single, double, long_double, enumeration, unnamed, straddling, mixed] =
        values;
    ensure!(
        number("CHAR_BIT")? == 8 && number("SIZEOF_INT")? >= 2,
        "only an 8-bit `char` and a wider `int` are supported"
    );
    ensure!(mixed <= int, "Microsoft's layout of bit-fields is not supported");
    Ok(DataModel {
        short: layout("SHORT", short)?,
        int: layout("INT", int)?,
        long: layout("LONG", long)?,
        long_long: layout("LONG_LONG", long_long)?,
        pointer: layout("POINTER", pointer)?,
        float: float("FLOAT", "FLT", single)?,
        double: float("DOUBLE", "DBL", double)?,
        long_double: float("LONG_DOUBLE", "LDBL", long_double)?,
        excess_precision: text("FLT_EVAL_METHOD").is_ok_and(|method| !matches!(method.as_str(), "0" | "16")),
        char_is_signed: text("CHAR_UNSIGNED").is_err(),
        short_enums: enumeration == 1,
        big_endian: text("BYTE_ORDER")? == "__ORDER_BIG_ENDIAN__",
        bit_fields: match (straddling, unnamed) {
            (2, _) => BitFields::Contiguous,
            (_, 1) => BitFields::SystemV,
            _ => BitFields::Aapcs,
        },
        biggest_alignment: number("BIGGEST_ALIGNMENT")?,
        typedefs: Typedefs {
            exact: ranks("INT")?,
            fast: ranks("INT_FAST")?,
            pointer: integer("SIZE")?.rank,
            wchar: integer("WCHAR")?,
            wint: integer("WINT")?,
            sig_atomic: integer("SIG_ATOMIC").map_or(Rank::Int, |it| it.rank),
        },
        ..OTHER.model
    })
}
