//! Written by `scripts/fit_prior.py`. `docs/accuracy.md` says on which pictures.

use super::terms::TERMS;

/// The numbers of identities that have weights of their own.
pub(super) const SIZES: [f32; 4] = [1.0, 2.0, 8.0, 64.0];

/// For each term, its weight at each of those sizes.
#[rustfmt::skip]
#[allow(clippy::approx_constant)]
pub(super) const WEIGHTS: [[f32; 4]; TERMS] = [
    [-5.857, -0.955, 0.821, 0.160], // one
    [-0.002, 0.516, 0.509, 0.932], // root_gap
    [-0.006, 0.822, 0.693, 3.607], // gap_over_score
    [-0.004, 1.602, 1.543, 2.504], // gap_over_usual_gap
    [0.000, 0.772, 0.841, 1.016], // log_gap_over_usual_gap
    [-0.001, -0.081, -0.110, -0.039], // usual_gap
    [-0.003, -0.819, -0.399, 0.210], // next_gaps
    [0.215, 0.144, 0.094, 0.050], // score
    [4.238, 2.057, 1.556, 0.825], // score_over_usual_score
    [1.598, 0.777, 1.035, 1.078], // score_spread
    [0.264, 0.449, 0.303, 0.150], // mirror_blind_score
    [2.714, 0.437, 0.045, -0.220], // root_folded_edges
    [0.897, 1.564, 1.396, 1.447], // pose
    [-0.018, 0.054, 0.000, 0.036], // usual_score
    [-0.709, -1.526, -1.388, -0.659], // upturned_pixels
    [-0.578, 0.532, 0.858, 0.779], // upturned_folded_edges
    [-0.460, -1.510, -1.865, -1.464], // upturned_tones
    [-0.293, -0.653, -0.262, -0.224], // log_side
    [0.644, 0.512, 0.661, 0.305], // one_over_frames
    [0.890, 0.555, 0.105, -0.260], // one_over_samples
];
