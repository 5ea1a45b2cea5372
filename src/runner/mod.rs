//! Schedules obligations and collects their verdicts.

pub mod external;
