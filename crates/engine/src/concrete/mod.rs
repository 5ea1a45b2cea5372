//! The stages that run a system on concrete values: simulation and explicit-state search.

mod accelerate;
mod archive;
mod breadth;
mod machine;
mod paths;
mod probe;
mod roles;
mod shrink;
mod states;
mod steer;
mod swarm;
mod tape;
mod thresholds;
mod walk;

pub use accelerate::accelerate;
pub use breadth::search_breadth_first;
pub use machine::Machine;
pub use probe::probe;
pub use roles::{Role, Roles};
pub use shrink::shrink;
pub use states::States;
pub use swarm::swarm;
pub use tape::{Register, TICKS_PER_TERM, Tape};
pub use thresholds::is_near_overflow;
pub use walk::Walker;
