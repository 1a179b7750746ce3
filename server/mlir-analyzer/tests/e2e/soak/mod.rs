//! Long, seeded sessions in which much goes wrong, and what must hold after them. `SOAK_EDITS` sets their length.
//!
//! Every wait is for something that the server or a mock does, never for a time.

mod editing;
mod interrupted;
mod machine;
mod project;
mod session;

const SHORT: usize = 1500;

fn edits() -> usize {
    std::env::var("SOAK_EDITS").map_or(SHORT, |count| count.parse().unwrap())
}
