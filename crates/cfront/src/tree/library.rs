//! The functions of the C library and of the compiler whose meaning is built in.

use super::math::Math;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Memset,
    Memcpy,
    Memmove,
    Memcmp,
    Memchr,
    Strlen,
    Strnlen,
    Strcmp,
    Strncmp,
    Strcpy,
    Strncpy,
    Strcat,
    Strncat,
    Strchr,
    Strrchr,
    Strstr,
    Strspn,
    Strcspn,
    Strpbrk,
    Strcasecmp,
    Strncasecmp,
    /// `atoi` and its wider kin.
    Atoi,
    /// `strtol`, `strtoul` and their wider kin.
    Strtol,
    Is(Class),
    Tolower,
    Toupper,
    Abs,
    Clz,
    Ctz,
    Ffs,
    Popcount,
    Parity,
    Bswap,
    Math(Math),
    /// Ends the program, which a step must not do.
    Abort,
    Unreachable,
    /// Writes to a stream, and returns any value. The format is the argument at this position, if there is one.
    Print(Option<usize>),
    Sprintf,
    Snprintf,
    /// Reads an interrupt mask.
    Arbitrary,
    /// A barrier, or the masking of interrupts.
    Nothing,
}

/// The characters of one class of `<ctype.h>` in the "C" locale: the first and the last of each range.
pub type Class = &'static [&'static [u8; 2]];

impl Library {
    pub const SPACE: Class = &[b"\t\r", b"  "];

    /// Whether it only computes a number, and some processor has an instruction for that.
    pub fn is_instruction(self) -> bool {
        !matches!(self, Library::Math(Math::Elementary(_)))
            && matches!(self, Library::Abs | Library::Ffs | Library::Math(_))
    }

    /// Also the type that gcc gives it, for a call without a declaration: the result, and then the parameters.
    ///
    /// `v` is `void`, `p` a pointer, `z` `size_t`; `i`, `l` and `x` are `int`, `long` and `long long`, unsigned as
    /// capitals; `2`, `4` and `8` are unsigned of so many bytes; `f` and `d` are `float` and `double`; `.`
    /// stands for any further arguments.
    pub fn named(name: &str) -> Option<(Library, &'static str)> {
        use Library::*;
        let builtin = name.strip_prefix("__builtin_");
        Some(match (builtin.unwrap_or(name), builtin.is_some()) {
            ("memset", _) => (Memset, "ppiz"),
            ("memcpy", _) => (Memcpy, "pppz"),
            ("memmove", _) => (Memmove, "pppz"),
            ("memcmp", _) => (Memcmp, "ippz"),
            ("memchr", _) => (Memchr, "ppiz"),
            ("strlen", _) => (Strlen, "zp"),
            ("strnlen", _) => (Strnlen, "zpz"),
            ("strcmp", _) => (Strcmp, "ipp"),
            ("strncmp", _) => (Strncmp, "ippz"),
            ("strcpy", _) => (Strcpy, "ppp"),
            ("strncpy", _) => (Strncpy, "pppz"),
            ("strcat", _) => (Strcat, "ppp"),
            ("strchr", _) => (Strchr, "ppi"),
            ("strncat", _) => (Strncat, "pppz"),
            ("strrchr", _) => (Strrchr, "ppi"),
            ("strstr", _) => (Strstr, "ppp"),
            ("strspn", _) => (Strspn, "zpp"),
            ("strcspn", _) => (Strcspn, "zpp"),
            ("strpbrk", _) => (Strpbrk, "ppp"),
            ("strcasecmp", _) => (Strcasecmp, "ipp"),
            ("strncasecmp", _) => (Strncasecmp, "ippz"),
            ("atoi" | "atol" | "atoll", false) => (Atoi, "ip"),
            ("strtol" | "strtoul" | "strtoll" | "strtoull", false) => (Strtol, "lppi"),
            ("isalnum", _) => (Is(&[b"09", b"AZ", b"az"]), "ii"),
            ("isalpha", _) => (Is(&[b"AZ", b"az"]), "ii"),
            ("isblank", _) => (Is(&[b"\t\t", b"  "]), "ii"),
            ("iscntrl", _) => (Is(&[&[0, 31], &[127, 127]]), "ii"),
            ("isdigit", _) => (Is(&[b"09"]), "ii"),
            ("isgraph", _) => (Is(&[b"!~"]), "ii"),
            ("islower", _) => (Is(&[b"az"]), "ii"),
            ("isprint", _) => (Is(&[b" ~"]), "ii"),
            ("ispunct", _) => (Is(&[b"!/", b":@", b"[`", b"{~"]), "ii"),
            ("isspace", _) => (Is(Library::SPACE), "ii"),
            ("isupper", _) => (Is(&[b"AZ"]), "ii"),
            ("isxdigit", _) => (Is(&[b"09", b"AF", b"af"]), "ii"),
            ("tolower", _) => (Tolower, "ii"),
            ("toupper", _) => (Toupper, "ii"),
            ("abs", _) => (Abs, "ii"),
            ("labs", _) => (Abs, "ll"),
            ("llabs" | "imaxabs", _) => (Abs, "xx"),
            ("clz", true) => (Clz, "iI"),
            ("clzl", true) => (Clz, "iL"),
            ("clzll", true) => (Clz, "iX"),
            ("ctz", true) => (Ctz, "iI"),
            ("ctzl", true) => (Ctz, "iL"),
            ("ctzll", true) => (Ctz, "iX"),
            ("ffs", _) => (Ffs, "ii"),
            ("ffsl", _) => (Ffs, "il"),
            ("ffsll", _) => (Ffs, "ix"),
            ("popcount", true) => (Popcount, "iI"),
            ("popcountl", true) => (Popcount, "iL"),
            ("popcountll", true) => (Popcount, "iX"),
            ("parity", true) => (Parity, "iI"),
            ("parityl", true) => (Parity, "iL"),
            ("parityll", true) => (Parity, "iX"),
            ("bswap16", true) => (Bswap, "22"),
            ("bswap32", true) => (Bswap, "44"),
            ("bswap64", true) => (Bswap, "88"),
            ("abort", _) | ("trap", true) => (Abort, "v"),
            ("__assert_fail" | "__assert_func" | "__assert", false) => (Abort, "v."),
            ("exit" | "_Exit" | "_exit", _) => (Abort, "vi"),
            ("unreachable", true) => (Unreachable, "v"),
            ("printf" | "vprintf", _) => (Print(Some(0)), "ip."),
            ("fprintf" | "vfprintf", _) => (Print(Some(1)), "ipp."),
            ("puts" | "fputs" | "fflush" | "fwrite" | "perror", _) => (Print(None), "ip."),
            ("putchar" | "putc" | "fputc", _) => (Print(None), "ii."),
            ("sprintf" | "vsprintf", _) => (Sprintf, "ipp."),
            ("snprintf" | "vsnprintf", _) => (Snprintf, "ipzp."),
            ("__get_PRIMASK" | "__get_BASEPRI" | "__get_interrupt_state", false) => (Arbitrary, "I"),
            ("__set_PRIMASK" | "__set_BASEPRI" | "__set_interrupt_state", false) => (Nothing, "vI"),
            ("prefetch" | "avr_sei" | "avr_cli" | "avr_nop" | "avr_wdr" | "avr_delay_cycles", true) => (Nothing, "v."),
            ("__sync_synchronize" | "__atomic_thread_fence" | "__atomic_signal_fence", false) => (Nothing, "v."),
            ("__disable_irq" | "__enable_irq" | "__disable_interrupt" | "__enable_interrupt", false) => (Nothing, "v"),
            ("__DMB" | "__DSB" | "__ISB" | "__NOP" | "__WFI" | "__WFE" | "__SEV" | "__no_operation", false) => {
                (Nothing, "v.")
            }
            (name, _) => return super::math::Math::named(name).map(|(function, letters)| (Math(function), letters)),
        })
    }
}
