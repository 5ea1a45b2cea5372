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
    Strchr,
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
    /// Writes to a stream, and returns any value.
    Print,
    /// Writes to a buffer of a given size, and returns any value.
    PrintBounded,
    /// A barrier, or the masking of interrupts.
    Nothing,
}

impl Library {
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
            ("unreachable", true) => (Unreachable, "v"),
            ("printf" | "vprintf" | "fprintf" | "vfprintf" | "puts" | "fputs" | "fflush", _) => (Print, "ip."),
            ("putchar" | "putc" | "fputc", _) => (Print, "ii."),
            ("snprintf" | "vsnprintf", _) => (PrintBounded, "ipzp."),
            ("prefetch" | "avr_sei" | "avr_cli" | "avr_nop" | "avr_wdr" | "avr_delay_cycles", true) => (Nothing, "v."),
            ("__sync_synchronize" | "__atomic_thread_fence" | "__atomic_signal_fence", false) => (Nothing, "v."),
            ("__disable_irq" | "__enable_irq" | "__disable_interrupt" | "__enable_interrupt", false) => (Nothing, "v"),
            ("__DMB" | "__DSB" | "__ISB" | "__NOP" | "__no_operation", false) => (Nothing, "v."),
            (name, _) => return super::math::Math::named(name).map(|(function, letters)| (Math(function), letters)),
        })
    }
}
