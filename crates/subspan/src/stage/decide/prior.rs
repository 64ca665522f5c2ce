//! Written by `scripts/fit_prior.py`. `docs/accuracy.md` says on which pictures.

use super::terms::TERMS;

/// The numbers of identities that have weights of their own.
pub(super) const SIZES: [f32; 4] = [1.0, 2.0, 8.0, 64.0];

/// For each term, its weight at each of those sizes.
#[rustfmt::skip]
#[allow(clippy::approx_constant)]
pub(super) const WEIGHTS: [[f32; 4]; TERMS] = [
    [-5.802, -0.955, 0.884, 0.239], // one
    [-0.001, 0.509, 0.500, 0.918], // root_gap
    [-0.003, 0.804, 0.648, 3.514], // gap_over_score
    [-0.002, 1.589, 1.529, 2.476], // gap_over_usual_gap
    [0.000, 0.770, 0.840, 1.011], // log_gap_over_usual_gap
    [0.000, -0.083, -0.115, -0.044], // usual_gap
    [-0.001, -0.795, -0.381, 0.212], // next_gaps
    [0.213, 0.143, 0.093, 0.050], // score
    [4.200, 2.047, 1.544, 0.815], // score_over_usual_score
    [1.583, 0.779, 1.028, 1.065], // score_spread
    [0.260, 0.441, 0.294, 0.144], // mirror_blind_score
    [2.688, 0.417, 0.032, -0.244], // root_folded_edges
    [0.888, 1.553, 1.386, 1.465], // pose
    [-0.018, 0.060, 0.003, 0.040], // usual_score
    [-0.702, -1.514, -1.387, -0.673], // upturned_pixels
    [-0.572, 0.523, 0.839, 0.781], // upturned_folded_edges
    [-0.454, -1.487, -1.834, -1.448], // upturned_tones
    [-0.290, -0.648, -0.266, -0.230], // log_side
    [0.639, 0.515, 0.666, 0.300], // one_over_frames
    [0.881, 0.537, 0.138, -0.262], // one_over_samples
];
