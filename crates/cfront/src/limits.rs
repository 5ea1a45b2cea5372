//! The limits on C code. `docs/c.md` lists them.

/// Levels of brackets, of macros that call macros, and of pointer and array types.
pub const MAX_NESTING: usize = rucc_parse::MAX_NESTING;
/// Operators in one expression plus arms of one `else if` chain.
pub const MAX_CHAIN: usize = 100_000;
/// Tokens that macros add to all the C of a model.
pub const MAX_MACRO_TOKENS: usize = 2_000_000;
pub const MAX_INCLUDE_DEPTH: u32 = 64;
/// Text that `#include` reads, counting repeats.
pub const MAX_INCLUDED_BYTES: usize = 32 << 20;
/// Scalars in one array or struct that a run touches.
pub const MAX_OBJECT_CELLS: usize = 65_536;
/// Scalars in the globals and strings that one step touches.
pub const MAX_DATA_CELLS: usize = 2_000_000;
/// Scalars in the locals that are in scope at once, across inlined calls.
pub const MAX_LOCAL_CELLS: usize = 2_000_000;
/// Iterations of a loop whose end depends on the inputs or the state.
pub const MAX_UNROLLING: u32 = 1024;
/// Iterations of a loop that a constant counter drives and that some runs leave early.
pub const MAX_SEARCH: u32 = 8192;
/// Iterations of any loop.
pub const MAX_ITERATIONS: u32 = 100_000;
/// Terms that one call of a body or function adds.
pub const MAX_TERMS: usize = 1_000_000;
/// Operations that one call of a body or function performs, with its loops unrolled and its calls inlined.
pub const MAX_OPERATIONS: usize = 10_000_000;
/// Expressions and statements that are open at once, across inlined calls.
pub const MAX_DEPTH: usize = 50_000;
/// Errors that are reported.
pub const MAX_ERRORS: usize = 50;
