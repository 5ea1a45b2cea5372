//! Random C functions whose results depend on the data model, and whose only undefined behaviour is signed overflow.

use fastrand::Rng;
use std::fmt::Write;

/// Comes before the programs. `ADD`, `SUB` and `MUL` are defined apart, since gcc's build has to notice overflow.
pub const COMMON: &str = "#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>
#define MIX(e) do { unsigned long long v_ = (e); h = h * 33 + (uint32_t)v_ + (uint32_t)(v_ >> 32); } while (0)
#define KIND(e) _Generic((e), char: 1, signed char: 2, unsigned char: 3, short: 4, unsigned short: 5, int: 6, \\
    unsigned: 7, long: 8, unsigned long: 9, long long: 10, unsigned long long: 11, default: 12)
static uint32_t bytes(const void *from, size_t n) { const unsigned char *p = from; uint32_t s = 0; while (n--) s = s * 5 + *p++; return s; }
static unsigned long sum(int n, ...) { va_list l; unsigned long s = 0; va_start(l, n); while (n--) s += va_arg(l, unsigned long); va_end(l); return s; }
";
const TYPES: [&str; 22] = [
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint16_t",
    "int32_t",
    "uint32_t",
    "size_t",
    "ptrdiff_t",
    "int_fast8_t",
    "uint_fast16_t",
    "wchar_t",
];
/// With the bits that they have on every target.
const BIT_FIELDS: [(&str, u32); 9] = [
    ("int", 16),
    ("unsigned", 16),
    ("signed", 16),
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned long", 32),
    ("long", 32),
    ("_Bool", 1),
];
const NUMBERS: [u64; 16] =
    [0, 1, 2, 3, 7, 100, 127, 128, 255, 256, 32767, 32768, 65535, 65536, 0x7fff_ffff, 0xffff_ffff];

struct Writer<'a> {
    rng: &'a mut Rng,
    /// Ends each name at file scope.
    id: usize,
    variables: Vec<String>,
    /// Of the struct `r`, with whether each is a bit-field.
    members: Vec<(String, bool)>,
    labels: usize,
}

/// Defines `uint32_t p{id}(uint32_t x)`, which may keep state between calls.
pub fn program(id: usize, rng: &mut Rng) -> String {
    let mut writer = Writer { rng, id, variables: vec!["x".into()], members: Vec::new(), labels: 0 };
    let mut text = writer.declarations();
    writeln!(text, "static uint32_t p{id}(uint32_t x) {{\nuint32_t h = 0; struct s{id} r; memset(&r, 0, sizeof r);")
        .unwrap();
    writer.variables.push(format!("g{id}"));
    for name in ["a", "b", "c"] {
        writeln!(text, "{} {name} = {};", writer.ty(), writer.expression(1)).unwrap();
        writer.variables.push(name.into());
    }
    (0..5).for_each(|_| writeln!(text, "{}", writer.statement(1)).unwrap());
    text + "MIX(a); MIX(b); return h;\n}\n"
}

impl Writer<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn ty(&mut self) -> &'static str {
        self.pick(&TYPES)
    }

    fn declarations(&mut self) -> String {
        let (id, mut members) = (self.id, String::new());
        for index in 0..self.rng.usize(2..7) {
            let ((narrow, most), name) = (self.pick(&BIT_FIELDS), format!("m{index}"));
            let (kind, width) = (self.rng.usize(usize::from(index == 0) * 2..12), self.rng.u32(1..=most));
            members += &match kind {
                0 => format!("{narrow} : 0; "),
                1 => format!("{narrow} : {width}; "),
                2..6 => format!("{narrow} {name} : {width}; "),
                6 => format!("{} {name}[2]; ", self.ty()),
                7 => format!(
                    "{} {name} __attribute__(({})); ",
                    self.ty(),
                    self.pick(&["packed", "aligned(2)", "aligned(8)"])
                ),
                8 => format!("struct {{ char pad{index}; {} {name}; }}; ", self.ty()),
                _ => format!("{} {name}; ", self.ty()),
            };
            self.members.extend((kind > 1).then(|| (if kind == 6 { format!("{name}[1]") } else { name }, kind < 6)));
        }
        let record = match self.rng.usize(..8) {
            0 => format!("struct __attribute__((packed)) s{id} {{ {members}}};"),
            1 => format!(
                "#pragma pack(push, {})\nstruct s{id} {{ {members}}};\n#pragma pack(pop)",
                self.pick(&[1, 2, 4])
            ),
            _ => format!("struct s{id} {{ {members}}};"),
        };
        let (least, most) = (self.pick(&[0, 0, -1, -200]), self.pick(&[3, 127, 255, 256, 32767]));
        let function = |this: &mut Self, name| {
            format!("static long {name}{id}({} x) {{ return {}; }}", this.ty(), this.expression(1))
        };
        let (first, second) = (function(self, "f"), function(self, "k"));
        format!(
            "{record}\nenum e{id} {{ LOW{id} = {least}, HIGH{id} = {most} }};\nstatic {} g{id} = {};\n{first}\n{second}\n\
             static long u{id}(long v) {{ return f{id}(v); }}\nstatic long v{id}(long v) {{ return k{id}(v); }}\n\
             static long (*const t{id}[])(long) = {{ u{id}, v{id} }};\n",
            self.ty(),
            self.pick(&NUMBERS)
        )
    }

    fn literal(&mut self) -> String {
        let (number, suffix) = (self.pick(&NUMBERS), self.pick(&["", "", "", "u", "L", "UL", "LL"]));
        match self.rng.usize(..8) {
            0 => self
                .pick(&[
                    "'\\xff'",
                    "'a'",
                    "\"\\x80z\"[0]",
                    "SIZE_MAX",
                    "INT_FAST16_MAX",
                    "UINT32_C(1)",
                    "(int)2.75",
                    "L'a'",
                ])
                .into(),
            1..4 => format!("{number:#x}{suffix}"),
            _ => format!("{number}{suffix}"),
        }
    }

    fn member(&mut self) -> (String, bool) {
        let index = self.rng.usize(..self.members.len());
        self.members[index].clone()
    }

    fn variable(&mut self) -> String {
        let index = self.rng.usize(..self.variables.len());
        self.variables[index].clone()
    }

    /// It has no side effect.
    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            return if self.rng.usize(..3) == 0 { self.literal() } else { self.variable() };
        }
        let (a, ty) = (self.expression(depth - 1), self.ty());
        let depth = self.rng.usize(..depth);
        let b = self.expression(depth);
        match self.rng.usize(..14) {
            0..3 => format!("{}({a}, {b})", self.pick(&["ADD", "SUB", "MUL"])),
            3 | 4 => format!("({a} {} {b})", self.pick(&["&", "|", "^", "<", "<=", ">", "==", "&&", "||"])),
            5 => format!("({a} {} (({b} & 15) + 1))", self.pick(&["/", "%"])),
            6 => format!("({a} >> ({b} & 15))"),
            7 => format!("(({}){a} << ({b} & 15))", self.pick(&["unsigned", "unsigned long", "uint32_t", "size_t"])),
            8 => format!("({}{a})", self.pick(&["~", "!", "+"])),
            9 => format!("({} ? {a} : {b})", self.expression(0)),
            10 => format!("({{ {ty} @ = {a}; @ ^ 1; }})").replace('@', &format!("t{}_", self.rng.u32(..))),
            11 => format!("(enum e{}){a}", self.id),
            _ => format!("({ty}){a}"),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        let (id, ty, other, e, small) = (self.id, self.ty(), self.ty(), self.expression(2), self.expression(1));
        let ((member, is_bit_field), target) = (self.member(), self.variable());
        self.labels += 1;
        let label = self.labels;
        match self.rng.usize(if depth == 0 { 4 } else { 0 }..24) {
            0 => format!("if ({small}) goto l{label}; {} l{label}:;", self.statement(0)),
            1 => format!("{{ int i = {small} & 3; l{label}: {} if (i--) goto l{label}; }}", self.statement(0)),
            2 => format!(
                "switch ({small} & 3) {{ case 0: ; {} case 2: ; {} break; default: h++; }}",
                self.statement(0),
                self.statement(0)
            ),
            3 => format!("for (unsigned char i = 0; i < ({small} & 3); i++) {{ {} }}", self.statement(0)),
            4 | 5 => format!("{target} {} {e};", self.pick(&["=", "=", "^=", "|=", "&="])),
            6..9 => format!("r.{member} = {e}; MIX(r.{member}); MIX(r.{member} > -1); MIX(~r.{member});"),
            9 => format!("r.{member} = {small}; MIX(bytes(&r, sizeof r));"),
            10 if is_bit_field => format!("MIX(sizeof r); MIX(_Alignof(struct s{id}));"),
            10 | 11 if !is_bit_field => format!("MIX(offsetof(struct s{id}, {member})); MIX(sizeof r);"),
            12 => format!(
                "{{ union {{ unsigned long long all; {ty} part; uint8_t b[8]; }} u = {{ {e} }}; u.b[{small} & 7] ^= 0x81; MIX(u.part); }}"
            ),
            13 => {
                format!("{{ {ty} from[8] = {{ {e}, {small} }}; {other} to; memcpy(&to, from, sizeof to); MIX(to); }}")
            }
            14 => format!("{{ {ty} v = {e}; ((unsigned char *)&v)[sizeof v - 1] = {small}; MIX(v); }}"),
            15 => format!(
                "{{ {ty} v = {e}, w = {small}; MIX(memcmp(&v, &w, sizeof v) < 0); MIX(strlen(\"four\" + (v & 3))); }}"
            ),
            16 => format!("MIX(KIND({e})); MIX(sizeof({small})); MIX(KIND(+(enum e{id})0)); MIX(sizeof(enum e{id}));"),
            17 => format!("MIX(t{id}[{small} & 1]({e}));"),
            18 => format!(
                "{{ {ty} v; MIX(__builtin_{}_overflow(+{e}, +{small}, &v)); MIX(v); }}",
                self.pick(&["add", "sub", "mul"])
            )
            .replace("{ char v", "{ short v"),
            19 => format!(
                "MIX(__builtin_{}({e} | 4));",
                self.pick(&["clz", "clzl", "ctz", "ctzll", "popcount", "popcountl", "bswap16", "bswap32", "parity"])
            ),
            20 => format!("MIX(sum(2, (unsigned long){e}, (unsigned long){small}));"),
            21 => format!(
                "{{ static {ty} seen[3]; static {ty} *at = seen; *at ^= {e}; at = at == seen + 2 ? seen : at + 1; MIX(*at); }}"
            ),
            22 => format!(
                "{{ struct s{id} q[2] = {{ r, r }}; q[{small} & 1].{member} = {e}; MIX(q[1].{member}); MIX((char *)&q[1] - (char *)q); }}"
            ),
            _ => format!("MIX({e});"),
        }
    }
}
