//! C that refuses to compile where the user's code may mean something else than was verified.
//!
//! A build passes if it is like one of the readings in all that the code depends on: its conditionals, the values of the
//! library's macros, and the data model. What all readings share is checked singly, for a precise message.

use super::string;
use cagen_cfront::target::{BitFields, DataModel, Layout, Packing};
use cagen_cfront::{Aspect, Target, Translation};
use cagen_source::Sources;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

/// A translation unit as it was read for one target.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub target: &'a Target,
    pub sources: &'a Sources,
    pub translation: &'a Translation,
}

/// A constant expression of C, and what it says.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    test: String,
    says: String,
}

#[derive(Default)]
pub struct Guards<'a> {
    /// Goes before all else in the unit.
    pub opening: String,
    /// To insert at these offsets of these files.
    pub inline: BTreeMap<(&'a Path, u32), String>,
    pub closing: String,
}

/// For each condition of the preprocessor, the readings that need it.
type Needs = BTreeMap<Fact, BTreeSet<usize>>;

impl<'a> Guards<'a> {
    pub fn new(readings: &[Reading<'a>], prefix: &str) -> Guards<'a> {
        let (mut first, mut last, mut branches) = (Needs::new(), Needs::new(), BTreeMap::<_, Needs>::new());
        for (index, Reading { target, sources, translation }) in readings.iter().enumerate() {
            let need = |needs: &mut Needs, fact| needs.entry(fact).or_default().insert(index);
            for (directive, branch) in &translation.branches {
                let (condition, place) = (&branch.condition, (&*sources.file(directive.file).path, branch.group.start));
                let Some(holds) = branch.holds else {
                    let undefined = |name| fact(format!("!defined {name}"), format!("`{name}` undefined"));
                    branch.undefined.iter().for_each(|name| _ = need(&mut first, undefined(name)));
                    continue;
                };
                let test = if holds { condition.clone() } else { format!("!({condition})") };
                need(
                    branches.entry((place, directive.start)).or_default(),
                    fact(test, format!("`{condition}` {holds}")),
                );
            }
            translation.constants.iter().for_each(|(name, &value)| _ = need(&mut last, macro_value(name, value)));
            compiler_macros(target, &translation.aspects).for_each(|fact| _ = need(&mut first, fact));
        }
        let writer = Writer::new(prefix, readings.len(), [&first, &last].into_iter().chain(branches.values()));
        let mut inline = BTreeMap::<_, String>::new();
        for ((place, _), needs) in &branches {
            inline.entry(*place).or_default().push_str(&writer.tests(needs));
        }
        let (mut opening, mut closing) = (writer.tests(&first), writer.tests(&last));
        writer.data_models(readings, &mut opening, &mut closing);
        Guards { opening, inline, closing }
    }
}

struct Writer<'a> {
    prefix: &'a str,
    /// For each reading, the macro that a test of the preprocessor defines to rule it out. Readings with the same needs
    /// share one, and there is none for a reading that needs only what all do.
    unlike: Vec<Option<String>>,
}

impl<'a> Writer<'a> {
    fn new<'n>(prefix: &'a str, readings: usize, needs: impl Iterator<Item = &'n Needs>) -> Writer<'a> {
        let partial: Vec<_> = needs.flat_map(Needs::values).filter(|some| some.len() < readings).collect();
        let mut numbers = FxHashMap::default();
        let unlike = (0..readings).map(|index| {
            let (own, next): (Vec<bool>, _) = (partial.iter().map(|it| it.contains(&index)).collect(), numbers.len());
            own.contains(&true).then(|| format!("{prefix}unlike_{}", numbers.entry(own).or_insert(next)))
        });
        Writer { prefix, unlike: unlike.collect() }
    }

    fn tests(&self, needs: &Needs) -> String {
        let mut text = String::new();
        for (Fact { test, says }, readings) in needs {
            let _ = writeln!(text, "#if !({test})");
            if readings.len() == self.unlike.len() {
                let _ = writeln!(text, "#error {}", string(&format!("this C was verified with {says}")));
            } else {
                let macros = readings.iter().flat_map(|&index| &self.unlike[index]).sorted_unstable().dedup();
                macros.for_each(|name| _ = writeln!(text, "#define {name}"));
            }
            text.push_str("#endif\n");
        }
        text
    }

    /// The facts are worked out first, before the user's macros and pragmas can change them.
    fn data_models(&self, readings: &[Reading], opening: &mut String, closing: &mut String) {
        let p = self.prefix;
        let facts: Vec<_> = readings.iter().map(|it| facts(&it.target.model, &it.translation.aspects, p)).collect();
        let is_common = |fact: &&Fact| facts.iter().all(|others| others.contains(fact));
        for Fact { test, says } in facts[0].iter().filter(is_common) {
            let _ = writeln!(opening, "_Static_assert({test}, \"this C was verified with {says}\");");
        }
        let particular = |index: usize| facts[index].iter().filter(|fact| !is_common(fact));
        if (0..readings.len()).any(|index| particular(index).next().is_none() && self.unlike[index].is_none()) {
            return;
        }
        let tests: Vec<&Fact> = (0..readings.len()).flat_map(particular).sorted_unstable().dedup().collect();
        for (number, Fact { test, says }) in tests.iter().enumerate() {
            let _ = writeln!(opening, "enum {{ {p}fact_{number} = {test} }}; /* {says} */");
        }
        let says: Vec<_> = particular(0).map(|fact| fact.says.as_str()).collect();
        let how = if says.is_empty() { String::new() } else { format!(" (with {})", says.join(", ")) };
        let name = &readings[0].target.name;
        let message = format!("this C may mean something else here than on {name}{how}; verify it for this target");
        closing.push_str("_Static_assert(0\n");
        let mut written = FxHashSet::default();
        for (index, reading) in readings.iter().enumerate() {
            let own = tests.iter().enumerate().filter(|(_, fact)| facts[index].contains(fact));
            let all: String = own.map(|(number, _)| format!(" && {p}fact_{number}")).collect();
            if !written.insert((all.clone(), &self.unlike[index])) {
                continue;
            }
            let line = format!("    || (1{all}) /* {} */\n", crate::text::comment(&reading.target.name));
            let _ = match &self.unlike[index] {
                Some(unlike) => writeln!(closing, "#ifndef {unlike}\n{line}#endif"),
                None => write!(closing, "{line}"),
            };
        }
        let _ = writeln!(closing, "    , {});", string(&message));
    }
}

fn fact(test: String, says: String) -> Fact {
    Fact { test, says }
}

fn macro_value(name: &str, value: i128) -> Fact {
    let literal = match value {
        ..0 => format!("({} - 1)", value + 1),
        _ => format!("{value}{}", if value > i64::MAX.into() { "U" } else { "" }),
    };
    fact(format!("!defined {name} || {name} == {literal}"), format!("`{name}` as {value}"))
}

/// What only the compiler's macros can tell.
fn compiler_macros(target: &Target, aspects: &BTreeSet<Aspect>) -> impl Iterator<Item = Fact> {
    let (order, name) = if target.model.big_endian { (4321, "big") } else { (1234, "little") };
    let order = Fact { says: format!("{name}-endian bytes"), ..macro_value("__BYTE_ORDER__", order) };
    let has_floats = aspects.contains(&Aspect::Floats);
    let exact = fact("!defined __FAST_MATH__".into(), "no -ffast-math".into());
    let narrow = fact("!defined __FLT_EVAL_METHOD__ || __FLT_EVAL_METHOD__ != 2".into(), "no excess precision".into());
    let facts = [
        (aspects.contains(&Aspect::Bytes), order),
        (has_floats && !target.dialect.fast_math, exact),
        (has_floats && !target.model.excess_precision, narrow),
    ];
    facts.into_iter().filter_map(|(applies, fact)| applies.then_some(fact))
}

/// All that the guards ask of a build that is to pass for this target.
pub fn demands(target: &Target, aspects: &BTreeSet<Aspect>) -> Vec<Fact> {
    facts(&target.model, aspects, "").into_iter().chain(compiler_macros(target, aspects)).collect()
}

fn facts(model: &DataModel, aspects: &BTreeSet<Aspect>, p: &str) -> Vec<Fact> {
    let has = |aspect| aspects.contains(&aspect);
    let width = |ty: &str, name: &str, layout: Layout| {
        fact(format!("sizeof({ty}) == {}", layout.size), format!("{name} of {} bits", 8 * u32::from(layout.size)))
    };
    let sign = |test: &str, what: &str, is_signed: bool| {
        let (not, name) = if is_signed { ("", "signed") } else { ("!", "unsigned") };
        fact(format!("{not}({test})"), format!("{name} {what}"))
    };
    let mut facts = vec![width("int", "int", model.int)];
    if has(Aspect::Long) {
        facts.push(width("long", "long", model.long));
    }
    if has(Aspect::Pointer) {
        facts.push(width("void *", "pointers", model.pointer));
        facts.push(width("sizeof 0", "size_t", model.layout(model.typedefs.pointer)));
    }
    if has(Aspect::FastTypes) {
        for (bits, rank) in [8, 16, 32].into_iter().zip(model.typedefs.fast) {
            facts.push(width(&format!("__INT_FAST{bits}_TYPE__"), &format!("int_fast{bits}_t"), model.layout(rank)));
        }
    }
    if has(Aspect::WideChar) {
        facts.push(width("L'a'", "wchar_t", model.layout(model.typedefs.wchar.rank)));
        facts.push(sign("(__WCHAR_TYPE__)-1 < 1", "wchar_t", model.typedefs.wchar.signed));
    }
    if has(Aspect::CharSign) {
        facts.push(sign("(char)-1 < 1", "char", model.char_is_signed));
    }
    if has(Aspect::Enums) {
        let (size, says) = if model.short_enums { (1, "short enums") } else { (model.int.size, "enums like int") };
        facts.push(fact(format!("sizeof(enum {{ {p}is_{size} }}) == {size}"), says.into()));
    }
    if has(Aspect::Floats) {
        facts.push(width("double", "double", model.double.layout));
        facts.extend(has(Aspect::Long).then(|| width("long double", "long double", model.long_double.layout)));
    }
    let has_bit_fields = has(Aspect::Records) && has(Aspect::BitFields);
    if has_bit_fields {
        let test =
            format!("_Generic(+((struct {{ int {p}bits : 8 * sizeof(int); }} *)0)->{p}bits, int: 1, default: 0)");
        facts.push(sign(&test, "plain bit-fields", model.bit_fields_are_signed));
    }
    if has(Aspect::Bytes) {
        let packed = |align: u8| match model.packing {
            Packing::Natural => align,
            Packing::Packed => 1,
            Packing::AtMost(most) => align.min(most),
        };
        for (ty, Layout { align, .. }) in [("int", model.int), ("long long", model.long_long)] {
            let (align, says) = (packed(align), format!("{ty} aligned to {} bytes", packed(align)));
            facts.push(fact(format!("_Alignof(struct {{ {ty} {p}member; }}) == {align}"), says));
        }
        if has_bit_fields {
            let align = if model.bit_fields == BitFields::Aapcs { packed(model.int.align) } else { 1 };
            let test = format!("_Alignof(struct {{ char {p}member; unsigned : 3; }}) == {align}");
            facts.push(fact(test, format!("unnamed bit-fields aligning to {align} bytes")));
        }
    }
    facts
}
