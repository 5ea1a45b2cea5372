//! The stages that run a system on numbers.

mod breadth;
mod camps;
mod landmarks;
mod machine;
mod paths;
mod probe;
mod shrink;
mod states;
mod steer;
mod tape;
mod walk;

pub use breadth::search_breadth_first;
pub use landmarks::is_near_overflow;
pub use machine::Machine;
pub use probe::probe;
pub use shrink::shrink;
pub use states::States;
pub use tape::{Register, Tape};
pub use walk::Walker;
