//! Shows results.
