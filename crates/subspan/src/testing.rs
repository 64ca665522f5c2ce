//! Helpers for the unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::algebra::{Matrix, normal};

/// Property tests that try the same cases on every run.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn random_matrix(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = fastrand::Rng::with_seed(seed);
    Matrix::from_fn(rows, cols, |_, _| normal(&mut rng))
}

pub fn every_instruction_set() -> Vec<pulp::Arch> {
    let mut sets = vec![pulp::Arch::Scalar, pulp::Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(pulp::Arch::V3));
    sets
}
