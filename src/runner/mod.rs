//! Schedules obligations and collects their verdicts.
