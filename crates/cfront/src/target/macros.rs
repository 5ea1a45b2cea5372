//! The macros that a target's gcc predefines.

use super::model::{DataModel, FloatFormat, IntType, Rank};
use super::{Optimisation, Target};
use std::collections::BTreeMap;

/// From a name, with its parameters if it has any, to its replacement.
pub type Macros = BTreeMap<String, String>;

const EVERYWHERE: &str = "__STDC__ __ELF__ __CHAR_BIT__=8 __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 \
    __ORDER_PDP_ENDIAN__=3412 __ATOMIC_RELAXED=0 __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3 \
    __ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5 __GCC_ATOMIC_TEST_AND_SET_TRUEVAL __FLT_RADIX__=2 __GCC_IEC_559=0 \
    __GCC_IEC_559_COMPLEX=0 __PRAGMA_REDEFINE_EXTNAME __REGISTER_PREFIX__= __USER_LABEL_PREFIX__= \
    __GNUC_EXECUTION_CHARSET_NAME=\"UTF-8\"";
const FAST_MATH: &str = "__FAST_MATH__ __FINITE_MATH_ONLY__ __ASSOCIATIVE_MATH__ __RECIPROCAL_MATH__ __NO_MATH_ERRNO__ \
    __NO_SIGNED_ZEROS__ __NO_TRAPPING_MATH__ __GCC_IEC_559=0 __GCC_IEC_559_COMPLEX=0";
/// How the names start of the macros for decimal, `_FloatN`, 24-bit and vector types, and for lists of built-in functions.
const LEFT_OUT: [&str; 14] = [
    "__INT24",
    "__UINT24",
    "__DEC32",
    "__DEC64",
    "__DEC128",
    "__DEC_",
    "__DECIMAL_BID",
    "__FLT16",
    "__FLT32",
    "__FLT64",
    "__FLT128",
    "__BUILTIN_",
    "__builtin_vsx",
    "__vector",
];
/// The same for what any processor's features decide.
const OF_ANY_PROCESSOR: [&str; 4] = ["__GCC_ATOMIC_", "__GCC_HAVE_SYNC_", "__GCC_IEC_", "__FP_FAST_"];

struct Table<'a> {
    model: &'a DataModel,
    macros: Macros,
}

impl Target {
    pub fn macros(&self) -> Macros {
        if let Some(asked) = &self.asked {
            return asked.answer.macros.clone();
        }
        let mut table = Table { model: &self.model, macros: Macros::new() };
        table.list(EVERYWHERE);
        table.integers();
        table.floats();
        table.atomics(self.family.lock_free);
        self.family.macros.iter().for_each(|list| table.list(list));
        self.add_options(&mut table);
        table.macros
    }

    /// Whether the compiler may define this name otherwise than [`Target::macros`] says.
    pub fn is_unsure_of(&self, name: &str) -> bool {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let is_fixed_point =
            ["FRACT_", "ACCUM_", "_FBIT__", "_IBIT__"].iter().any(|part| name.starts_with("__") && name.contains(part));
        let is_of_processor = starts(&OF_ANY_PROCESSOR) || starts(self.family.processor_macros);
        self.asked.is_none() && (starts(&LEFT_OUT) || is_fixed_point || self.chooses_processor && is_of_processor)
    }

    fn add_options(&self, table: &mut Table) {
        let (dialect, model) = (&self.dialect, &self.model);
        if let Some(version) = dialect.version {
            table.set("__STDC_VERSION__", format!("{version}L"));
        }
        table.list(if dialect.version >= Some(199901) { "__GNUC_STDC_INLINE__" } else { "__GNUC_GNU_INLINE__" });
        if dialect.version >= Some(if dialect.gnu { 199901 } else { 201112 }) {
            table.list("__STDC_UTF_16__ __STDC_UTF_32__");
        }
        if !dialect.gnu {
            table.list("__STRICT_ANSI__");
            table.macros.retain(|name, _| name.starts_with('_'));
        }
        table.set("__STDC_HOSTED__", u8::from(dialect.hosted));
        if !dialect.hosted || dialect.fast_math {
            table.macros.retain(|name, _| !name.starts_with("__STDC_IEC_"));
        }
        if !dialect.hosted {
            table.macros.retain(|name, _| !["_STDC_PREDEF_H", "__STDC_ISO_10646__"].contains(&name.as_str()));
        }
        table.list(if dialect.fast_math { FAST_MATH } else { "__FINITE_MATH_ONLY__=0" });
        table.list(match dialect.optimisation {
            Optimisation::Off => "__NO_INLINE__",
            Optimisation::Speed => "__OPTIMIZE__",
            Optimisation::Size => "__OPTIMIZE__ __OPTIMIZE_SIZE__",
        });
        if table.macros.contains_key("__arm__") {
            table.set("__ARM_SIZEOF_MINIMAL_ENUM", if model.short_enums { 1 } else { 4 });
            table.set("__ARM_SIZEOF_WCHAR_T", model.layout(model.typedefs.wchar.rank).size);
        }
    }
}

impl Table<'_> {
    fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.macros.insert(name.into(), value.to_string());
    }

    fn list(&mut self, definitions: &str) {
        for definition in definitions.split_whitespace() {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            self.set(name, value);
        }
    }

    fn integers(&mut self) {
        let (model, typedefs) = (self.model, self.model.typedefs);
        for (name, rank) in ["SCHAR", "SHRT", "INT", "LONG", "LONG_LONG"].into_iter().zip(Rank::ALL) {
            self.maximum(name, rank.signed());
            self.width(name, rank);
        }
        for (index, bits) in [8, 16, 32, 64].into_iter().enumerate() {
            let exact = typedefs.exact[index];
            self.pair(&format!("INT{bits}"), exact);
            self.constants(&format!("INT{bits}"), exact);
            for (name, rank) in [(format!("INT_LEAST{bits}"), exact), (format!("INT_FAST{bits}"), typedefs.fast[index])]
            {
                self.pair(&name, rank);
                self.width(&name, rank);
            }
        }
        for (name, rank) in [("INTMAX", typedefs.exact[3]), ("INTPTR", typedefs.pointer)] {
            self.pair(name, rank);
            self.width(name, rank);
        }
        self.constants("INTMAX", typedefs.exact[3]);
        // Where it is a `char`, it is a plain one.
        let sig_atomic =
            IntType { rank: typedefs.sig_atomic, signed: typedefs.sig_atomic != Rank::Char || model.char_is_signed };
        let with_minimum = [("WCHAR", typedefs.wchar), ("WINT", typedefs.wint), ("SIG_ATOMIC", sig_atomic)];
        for (name, ty) in with_minimum.into_iter().chain([("SIZE", model.size_t()), ("PTRDIFF", model.ptrdiff_t())]) {
            self.typedef(name, ty);
            self.width(name, ty.rank);
            if name != "SIG_ATOMIC" {
                self.set(format!("__SIZEOF_{name}_T__"), model.layout(ty.rank).size);
            }
        }
        for (name, ty) in with_minimum {
            let minimum = if ty.signed { format!("(-__{name}_MAX__ - 1)") } else { format!("0{}", model.suffix(ty)) };
            self.set(format!("__{name}_MIN__"), minimum);
        }
        self.set("__CHAR16_TYPE__", typedefs.exact[1].unsigned().spelling());
        self.set("__CHAR32_TYPE__", typedefs.exact[2].unsigned().spelling());
        let layouts = [model.short, model.int, model.long, model.long_long, model.pointer];
        for (name, layout) in ["SHORT", "INT", "LONG", "LONG_LONG", "POINTER"].into_iter().zip(layouts) {
            self.set(format!("__SIZEOF_{name}__"), layout.size);
        }
        self.set("__BIGGEST_ALIGNMENT__", model.biggest_alignment);
        let (order, ending) = if model.big_endian { ("BIG", "BE") } else { ("LITTLE", "LE") };
        self.list(&format!("__BYTE_ORDER__=__ORDER_{order}_ENDIAN__ __FLOAT_WORD_ORDER__=__ORDER_{order}_ENDIAN__"));
        self.list(&format!("__GNUC_WIDE_EXECUTION_CHARSET_NAME=\"UTF-{}{ending}\"", model.word(typedefs.wchar).bits));
        self.list(if model.char_is_signed { "" } else { "__CHAR_UNSIGNED__" });
        self.list(if model.pointer.size == 8 { "_LP64 __LP64__ __SIZEOF_INT128__=16" } else { "" });
    }

    fn maximum(&mut self, name: &str, ty: IntType) {
        self.set(format!("__{name}_MAX__"), format!("{:#x}{}", self.model.word(ty).range().hi, self.model.suffix(ty)));
    }

    fn width(&mut self, name: &str, rank: Rank) {
        self.set(format!("__{name}_WIDTH__"), self.model.word(rank.signed()).bits);
    }

    fn typedef(&mut self, name: &str, ty: IntType) {
        self.set(format!("__{name}_TYPE__"), ty.spelling());
        self.maximum(name, ty);
    }

    fn pair(&mut self, name: &str, rank: Rank) {
        self.typedef(name, rank.signed());
        self.typedef(&format!("U{name}"), rank.unsigned());
    }

    fn constants(&mut self, name: &str, rank: Rank) {
        for (prefix, ty) in [("", rank.signed()), ("U", rank.unsigned())] {
            let suffix = self.model.suffix(ty);
            self.set(
                format!("__{prefix}{name}_C(c)"),
                if suffix.is_empty() { "c".into() } else { format!("c ## {suffix}") },
            );
        }
    }

    fn floats(&mut self) {
        let model = self.model;
        let types = [
            ("FLT", "FLOAT", "F", model.float),
            ("DBL", "DOUBLE", "", model.double),
            ("LDBL", "LONG_DOUBLE", "L", model.long_double),
        ];
        for (name, long_name, suffix, float) in types {
            self.set(format!("__SIZEOF_{long_name}__"), float.layout.size);
            for (what, value) in characteristics(float.format, suffix) {
                self.set(format!("__{name}_{what}__"), value);
            }
        }
        self.set("__DECIMAL_DIG__", self.macros["__LDBL_DECIMAL_DIG__"].clone());
        let method = if model.excess_precision { 2 } else { 0 };
        self.list(&format!("__FLT_EVAL_METHOD__={method} __FLT_EVAL_METHOD_TS_18661_3__={method}"));
    }

    fn atomics(&mut self, lock_free: &[u8]) {
        let model = self.model;
        let wchar = model.layout(model.typedefs.wchar.rank);
        let fixed = [("BOOL", 1), ("CHAR", 1), ("CHAR16_T", 2), ("CHAR32_T", 4), ("WCHAR_T", wchar.size)];
        let names = ["SHORT", "INT", "LONG", "LLONG", "POINTER"];
        let sizes = [model.short, model.int, model.long, model.long_long, model.pointer].map(|layout| layout.size);
        for (name, size) in names.into_iter().zip(sizes).chain(fixed) {
            self.set(format!("__GCC_ATOMIC_{name}_LOCK_FREE"), if lock_free.contains(&size) { 2 } else { 1 });
        }
        lock_free.iter().for_each(|size| self.set(format!("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{size}"), 1));
    }
}

/// By the formulas of C11 5.2.4.2.2. Floating values are hexadecimal, and so exact.
fn characteristics(format: FloatFormat, suffix: &str) -> [(&'static str, String); 16] {
    let (digits, min_exp, max_exp): (i32, i32, i32) = match format {
        FloatFormat::Binary32 => (24, -125, 128),
        FloatFormat::Binary64 => (53, -1021, 1024),
        FloatFormat::X87Extended => (64, -16381, 16384),
        FloatFormat::Binary128 => (113, -16381, 16384),
        FloatFormat::DoubleDouble => (106, -968, 1024),
    };
    let decimal = |exponent: i32| f64::from(exponent) * std::f64::consts::LOG10_2;
    let literal = |mantissa: u128, exponent: i32| format!("{mantissa:#x}p{exponent}{suffix}");
    let (ones, tiniest) = ((1u128 << digits) - 1, min_exp - digits);
    // The second half of a pair must not round the first one up, and may be as small as any `double`.
    let is_pair = format == FloatFormat::DoubleDouble;
    [
        ("MANT_DIG", digits.to_string()),
        ("DIG", decimal(digits - 1).floor().to_string()),
        ("DECIMAL_DIG", (1.0 + decimal(digits)).ceil().to_string()),
        ("MIN_EXP", format!("({min_exp})")),
        ("MAX_EXP", max_exp.to_string()),
        ("MIN_10_EXP", format!("({})", decimal(min_exp - 1).ceil())),
        ("MAX_10_EXP", decimal(max_exp).floor().to_string()),
        ("MAX", literal(if is_pair { ones ^ (1 << 52) } else { ones }, max_exp - digits)),
        ("NORM_MAX", literal(ones, max_exp - digits - i32::from(is_pair))),
        ("MIN", literal(1, min_exp - 1)),
        ("EPSILON", literal(1, if is_pair { tiniest } else { 1 - digits })),
        ("DENORM_MIN", literal(1, tiniest)),
        ("IS_IEC_60559", if is_pair { "0" } else { "2" }.into()),
        ("HAS_DENORM", "1".into()),
        ("HAS_INFINITY", "1".into()),
        ("HAS_QUIET_NAN", "1".into()),
    ]
}
