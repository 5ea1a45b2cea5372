//! The built-in targets, as gcc 12 has them (`avr`: gcc 5).
//!
//! Tests compare each with its compiler. `powerpc-eabi` and `msp430` have none in Debian, and follow gcc's sources.

use super::model::FloatFormat::{Binary32, Binary64, Binary128, DoubleDouble, X87Extended};
use super::model::Rank::{Char, Int, Long, LongLong, Short};
use super::model::{BitFields, DataModel, Float, FloatFormat, Layout, Packing, Typedefs};

#[derive(Debug, PartialEq, Eq)]
pub struct Family {
    pub name: &'static str,
    pub model: DataModel,
    /// Of C, without `-std`.
    pub version: u32,
    /// Some usual processor of the family has a fused multiply-add.
    pub may_fuse: bool,
    /// The sizes of the objects that are always atomic without a lock.
    pub lock_free: &'static [u8],
    /// Those that do not follow from the rest, as `NAME` or `NAME=VALUE` with spaces between them.
    pub macros: &'static [&'static str],
    /// How the names of the macros start that depend on the processor.
    pub processor_macros: &'static [&'static str],
}

const fn layout(size: u8, align: u8) -> Layout {
    Layout { size, align }
}

const fn float(format: FloatFormat, size: u8, align: u8) -> Float {
    Float { format, layout: layout(size, align) }
}

const NEWLIB_32: Typedefs = Typedefs {
    exact: [Char, Short, Long, LongLong],
    fast: [Int, Int, Int, LongLong],
    pointer: Int,
    wchar: Int.signed(),
    wint: Int.unsigned(),
    sig_atomic: Int,
};
const GLIBC_32: Typedefs = Typedefs {
    exact: [Char, Short, Int, LongLong],
    fast: [Char, Int, Int, LongLong],
    wchar: Long.signed(),
    ..NEWLIB_32
};
const NEWLIB_64: Typedefs =
    Typedefs { exact: [Char, Short, Int, Long], fast: [Int, Int, Int, Long], pointer: Long, ..NEWLIB_32 };

const ILP32: DataModel = DataModel {
    short: layout(2, 2),
    int: layout(4, 4),
    long: layout(4, 4),
    long_long: layout(8, 8),
    pointer: layout(4, 4),
    float: float(Binary32, 4, 4),
    double: float(Binary64, 8, 8),
    long_double: float(Binary64, 8, 8),
    excess_precision: false,
    char_is_signed: false,
    bit_fields_are_signed: true,
    short_enums: false,
    big_endian: false,
    bit_fields: BitFields::SystemV,
    packing: Packing::Natural,
    biggest_alignment: 16,
    typedefs: NEWLIB_32,
};
const RISCV_32: DataModel = DataModel { long_double: float(Binary128, 16, 16), ..ILP32 };
const LP64: DataModel = DataModel { long: layout(8, 8), pointer: layout(8, 8), typedefs: NEWLIB_64, ..RISCV_32 };

const GCC_12: &str = "__GNUC__=12 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0 __VERSION__=\"12.2.0\" __GXX_ABI_VERSION=1017";
const LINUX: &str = "__linux __linux__ __gnu_linux__ __unix __unix__ linux unix __PIC__=2 __pic__=2 __PIE__=2 __pie__=2 \
    __GCC_HAVE_DWARF2_CFI_ASM _STDC_PREDEF_H __STDC_IEC_559__ __STDC_IEC_559_COMPLEX__ __STDC_IEC_60559_BFP__=201404L \
    __STDC_IEC_60559_COMPLEX__=201404L __STDC_ISO_10646__=201706L";
const HARD_FLOAT: &str = "__GCC_IEC_559=2 __GCC_IEC_559_COMPLEX=2";
const FMA: &str = "__FP_FAST_FMA __FP_FAST_FMAF __FP_FAST_FMAF32 __FP_FAST_FMAF32x __FP_FAST_FMAF64";
const X86: &str = "__ATOMIC_HLE_ACQUIRE=65536 __ATOMIC_HLE_RELEASE=131072 __GCC_ASM_FLAG_OUTPUTS__ __SEG_FS __SEG_GS \
    __GCC_CONSTRUCTIVE_SIZE=64 __GCC_DESTRUCTIVE_SIZE=64 __HAVE_SPECULATION_SAFE_VALUE __SIZEOF_FLOAT128__=16";
const X86_PROCESSOR: &[&str] = &["__SSE", "__SSSE", "__AVX", "__FMA", "__BMI", "__POPCNT", "__LZCNT", "__AES", "__SHA"];
const RISCV: &str = "__riscv __riscv_arch_test __riscv_i=2001000 __riscv_m=2000000 __riscv_a=2001000 __riscv_c=2000000 \
    __riscv_atomic __riscv_compressed __riscv_div __riscv_mul __riscv_muldiv __riscv_cmodel_medlow";
const POWERPC: &str = "PPC __PPC__ _ARCH_PPC _BIG_ENDIAN __BIG_ENDIAN__ _CALL_SYSV __HAVE_BSWAP__ \
    __HAVE_SPECULATION_SAFE_VALUE __VEC_ELEMENT_REG_ORDER__=__ORDER_BIG_ENDIAN__";
const POWERPC_PROCESSOR: &[&str] = &["_ARCH_", "_SOFT_", "__ALTIVEC", "__VEC_", "__VSX", "__SPE", "__NO_", "__PPC4"];

pub static FAMILIES: [Family; 9] = [
    Family {
        name: "x86_64-linux",
        model: DataModel {
            long_double: float(X87Extended, 16, 16),
            char_is_signed: true,
            typedefs: Typedefs { fast: [Char, Long, Long, Long], ..NEWLIB_64 },
            ..LP64
        },
        version: 201710,
        may_fuse: false,
        lock_free: &[1, 2, 4, 8],
        macros: &[
            GCC_12,
            LINUX,
            HARD_FLOAT,
            X86,
            "__x86_64 __x86_64__ __amd64 __amd64__ __k8 __k8__ __code_model_small__ __SIZEOF_FLOAT80__=16 __FXSR__ \
             __MMX__ __MMX_WITH_SSE__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__",
        ],
        processor_macros: X86_PROCESSOR,
    },
    Family {
        name: "i386-linux",
        model: DataModel {
            long_long: layout(8, 4),
            double: float(Binary64, 8, 4),
            long_double: float(X87Extended, 12, 4),
            excess_precision: true,
            char_is_signed: true,
            typedefs: GLIBC_32,
            ..ILP32
        },
        version: 201710,
        may_fuse: false,
        lock_free: &[1, 2, 4, 8],
        macros: &[
            GCC_12,
            LINUX,
            HARD_FLOAT,
            X86,
            "i386 __i386 __i386__ __i686 __i686__ __pentiumpro __pentiumpro__ _ILP32 __ILP32__ __code_model_32__ \
             __SIZEOF_FLOAT80__=12 __LAHF_SAHF__",
        ],
        processor_macros: X86_PROCESSOR,
    },
    Family {
        name: "arm-none-eabi",
        model: DataModel {
            short_enums: true,
            bit_fields: BitFields::Aapcs,
            biggest_alignment: 8,
            typedefs: Typedefs { wchar: Int.unsigned(), ..NEWLIB_32 },
            ..ILP32
        },
        version: 201710,
        may_fuse: true,
        lock_free: &[],
        macros: &[
            GCC_12,
            "__arm__ __ARMEL__ __APCS_32__ __ARM_EABI__ __ARM_PCS __ARM_32BIT_STATE __ARM_ARCH=4 __ARM_ARCH_4T__ \
             __ARM_ARCH_ISA_ARM __ARM_ARCH_ISA_THUMB __ARM_FEATURE_COPROC __SOFTFP__ __VFP_FP__ __THUMB_INTERWORK__ \
             __USES_INITFINI__ __GCC_ASM_FLAG_OUTPUTS__ __GCC_CONSTRUCTIVE_SIZE=64 __GCC_DESTRUCTIVE_SIZE=64 \
             __GXX_TYPEINFO_EQUALITY_INLINE=0 __HAVE_SPECULATION_SAFE_VALUE __GNUC_PATCHLEVEL__=1 \
             __VERSION__=\"12.2.1\"",
        ],
        processor_macros: &[
            "__ARM_ARCH",
            "__ARM_F",
            "__ARM_PCS",
            "__ARM_32",
            "__ARM_ASM",
            "__ARM_NEON",
            "__ARM_MVE",
            "__thumb",
            "__THUMB",
            "__SOFTFP",
            "__GCC_ASM",
        ],
    },
    Family {
        name: "riscv32",
        model: RISCV_32,
        version: 201710,
        may_fuse: true,
        lock_free: &[4],
        macros: &[GCC_12, RISCV, "__riscv_xlen=32 __riscv_float_abi_soft"],
        processor_macros: &["__riscv_"],
    },
    Family {
        name: "riscv64",
        model: LP64,
        version: 201710,
        may_fuse: true,
        lock_free: &[4, 8],
        macros: &[
            GCC_12,
            RISCV,
            HARD_FLOAT,
            FMA,
            "__riscv_xlen=64 __riscv_flen=64 __riscv_f=2002000 __riscv_d=2002000 __riscv_zicsr=2000000 __riscv_fdiv \
             __riscv_fsqrt __riscv_float_abi_double",
        ],
        processor_macros: &["__riscv_"],
    },
    Family {
        name: "powerpc-eabi",
        model: DataModel { big_endian: true, typedefs: Typedefs { wchar: Long.signed(), ..NEWLIB_32 }, ..ILP32 },
        version: 201710,
        may_fuse: true,
        lock_free: &[1, 2, 4],
        macros: &[GCC_12, POWERPC, HARD_FLOAT, FMA, "__PPC __embedded__"],
        processor_macros: POWERPC_PROCESSOR,
    },
    Family {
        name: "powerpc-linux",
        model: DataModel { big_endian: true, long_double: float(DoubleDouble, 16, 16), typedefs: GLIBC_32, ..ILP32 },
        version: 201710,
        may_fuse: true,
        lock_free: &[1, 2, 4],
        macros: &[
            GCC_12,
            POWERPC,
            LINUX,
            HARD_FLOAT,
            FMA,
            "__PPC powerpc __powerpc __powerpc__ __LONGDOUBLE128 __LONG_DOUBLE_128__ __LONG_DOUBLE_IBM128__ \
             __SIZEOF_IBM128__=16",
        ],
        processor_macros: POWERPC_PROCESSOR,
    },
    Family {
        name: "avr",
        model: DataModel {
            short: layout(2, 1),
            int: layout(2, 1),
            long: layout(4, 1),
            long_long: layout(8, 1),
            pointer: layout(2, 1),
            float: float(Binary32, 4, 1),
            double: float(Binary32, 4, 1),
            long_double: float(Binary32, 4, 1),
            char_is_signed: true,
            bit_fields: BitFields::Contiguous,
            biggest_alignment: 1,
            typedefs: Typedefs {
                exact: [Char, Int, Long, LongLong],
                fast: [Char, Int, Long, LongLong],
                wint: Int.signed(),
                sig_atomic: Char,
                ..NEWLIB_32
            },
            ..ILP32
        },
        version: 201112,
        may_fuse: false,
        lock_free: &[],
        macros: &[
            "__GNUC__=5 __GNUC_MINOR__=4 __GNUC_PATCHLEVEL__=0 __VERSION__=\"5.4.0\" __GXX_ABI_VERSION=1009 AVR \
             __AVR __AVR__ __AVR_ARCH__=2 __AVR_2_BYTE_PC__ __AVR_ERRATA_SKIP__ __AVR_HAVE_16BIT_SP__ __AVR_HAVE_SPH__ \
             __AVR_SFR_OFFSET__=0x20 __FLASH __MEMX __WITH_AVRLIBC__ __USING_SJLJ_EXCEPTIONS__ \
             __SIG_ATOMIC_TYPE__=char",
        ],
        processor_macros: &["__AVR_", "__FLASH", "__MEMX"],
    },
    Family {
        name: "msp430",
        model: DataModel {
            int: layout(2, 2),
            long: layout(4, 2),
            long_long: layout(8, 2),
            pointer: layout(2, 2),
            float: float(Binary32, 4, 2),
            double: float(Binary64, 8, 2),
            long_double: float(Binary64, 8, 2),
            biggest_alignment: 2,
            typedefs: Typedefs { fast: [Int, Int, Long, LongLong], wchar: Long.signed(), ..NEWLIB_32 },
            ..ILP32
        },
        version: 201710,
        may_fuse: false,
        lock_free: &[],
        macros: &[GCC_12, "__MSP430__ __MSP430X__ __MSP430XGENERIC__ NO_TRAMPOLINES"],
        processor_macros: &["__MSP430", "__CC430", "__RF430"],
    },
];

/// For a compiler that was asked, and is none of these.
pub static OTHER: Family = Family {
    name: "other",
    model: ILP32,
    version: 201710,
    may_fuse: true,
    lock_free: &[],
    macros: &[],
    processor_macros: &[],
};
