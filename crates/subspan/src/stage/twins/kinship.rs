//! Which identities are twins: those whose pictures are the same, once colours are changed and a small
//! part is left out. Two photographs of things that merely look alike differ by far more.

use std::sync::Arc;

use super::portrait::{Portrait, SIDE};
use crate::algebra::{Matrix, dot, mean, orthonormal_rows, remove_span};
use crate::cache::{Cached, Scope};
use crate::catalog::Catalog;
use crate::error::Result;

/// Samples of an identity that are looked at, and of those, the ones that twins are sought for.
const SAMPLES: usize = 16;
const SOUGHT: usize = 4;
/// Pictures whose edges correlate less than this are not worth a closer look.
const LEAST_LIKENESS: f32 = 0.75;
/// The share of a picture that a mark may cover.
const MARK: f64 = 0.06;
/// The share of the rest's variance that twins may differ by. Photographs of two apples differ by 2% and more.
const MOST_DIFFERENCE: f64 = 0.01;
/// Contrast under this share of white is noise, so nearly plain pictures are all twins.
const NOISE: f64 = 0.01;

/// An identity's first samples, upright.
pub(super) struct Album {
    /// The places where each has edges, in a vector of unit length.
    edges: Vec<Vec<f32>>,
    /// How its samples differ in the logs of their brightness and of their proportions: the variances.
    pub scatter: [f32; 2],
}

/// Pairs of samples of two identities that are twins. Empty unless the identities are.
pub(super) struct Kinship(pub Vec<[usize; 2]>);

impl Album {
    pub fn of(catalog: Catalog<'_>, identity: usize) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_identity(identity), (), || {
            let stored = catalog.identity(identity, SAMPLES)?;
            let portraits: Vec<_> =
                stored.samples().iter().take(SAMPLES).map(Portrait::upright).collect();
            let variance = |of: fn(&Portrait) -> f32| {
                let values = || portraits.iter().map(|portrait| f64::from(of(portrait)));
                let middle = mean(values());
                mean(values().map(|value| (value - middle).powi(2))) as f32
            };
            Ok(Self {
                edges: portraits.iter().map(edges).collect(),
                scatter: [
                    variance(|portrait| (portrait.brightness() + super::traits::DARK).ln()),
                    variance(|portrait| portrait.aspect),
                ],
            })
        })
    }
}

impl Kinship {
    pub fn of(catalog: Catalog<'_>, pair: [usize; 2]) -> Result<Arc<Self>> {
        let [first, second] = pair.map(|identity| catalog.entry(identity).digest);
        let scope = Scope { identity: Some(first), ..catalog.on_gallery() };
        catalog.cache.get_or_build(scope, second, || {
            let (own, other) = (Album::of(catalog, pair[0])?, Album::of(catalog, pair[1])?);
            let portrait = |side: usize, sample: usize| -> Result<Portrait> {
                Ok(Portrait::upright(&catalog.identity(pair[side], SAMPLES)?.samples()[sample]))
            };
            let mut twins = Vec::new();
            for (sample, edges) in own.edges.iter().enumerate().take(SOUGHT) {
                let likeness = other
                    .edges
                    .iter()
                    .map(|other| other.iter().zip(edges).map(|(a, b)| a * b).sum::<f32>());
                let nearest = likeness.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
                if let Some((nearest, _)) =
                    nearest.filter(|(_, likeness)| *likeness >= LEAST_LIKENESS)
                    && are_twins(&portrait(0, sample)?, &portrait(1, nearest)?)
                {
                    twins.push([sample, nearest]);
                }
            }
            // One picture in common is a wrong label, and says nothing of the others.
            if 2 * twins.len() < own.edges.len().min(SOUGHT) {
                twins.clear();
            }
            Ok(Self(twins))
        })
    }
}

/// How much the picture changes within each block of 2×2 pixels, rooted so that colours matter little.
fn edges(portrait: &Portrait) -> Vec<f32> {
    let change = |block: usize| {
        let at = 2 * (block / (SIDE / 2) * SIDE + block % (SIDE / 2));
        let far = |step: usize| &portrait.pixels[(at + 2 * step).min(SIDE * SIDE - 1)];
        let squares =
            [1, SIDE].into_iter().flat_map(|step| portrait.pixels[at].iter().zip(far(step)));
        (squares.map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt() + NOISE as f32).sqrt()
    };
    let changes: Vec<f32> = (0..SIDE * SIDE / 4).map(change).collect();
    let length = changes.iter().map(|change| change * change).sum::<f32>().sqrt();
    changes.iter().map(|change| change / length).collect()
}

/// A grey copy can be made from a picture in colour, but not the other way round.
fn are_twins(a: &Portrait, b: &Portrait) -> bool {
    difference(a, b).min(difference(b, a)) <= MOST_DIFFERENCE
}

/// The share of `copy` that no change of `original`'s colours explains, apart from a mark.
fn difference(original: &Portrait, copy: &Portrait) -> f64 {
    let everywhere: Vec<usize> = (0..SIDE * SIDE).collect();
    let errors = unexplained(original, copy, &everywhere).0;
    let mut unmarked = everywhere;
    unmarked.sort_by(|&a, &b| errors[a].total_cmp(&errors[b]));
    unmarked.truncate(((1.0 - MARK) * errors.len() as f64) as usize);
    let (errors, variance) = unexplained(original, copy, &unmarked);
    (mean(errors) - NOISE * NOISE) / variance.max(1e-12)
}

/// The squared error at each of some pixels, and the copy's variance over them.
fn unexplained(original: &Portrait, copy: &Portrait, pixels: &[usize]) -> (Vec<f64>, f64) {
    let planes = Matrix::from_fn(5, pixels.len(), |plane, at| match plane {
        0 => 1.0,
        _ => original.pixels[pixels[at]][plane - 1].into(),
    });
    let explained = orthonormal_rows(planes, 1e-3);
    let (mut errors, mut variance) = (vec![0.0; pixels.len()], 0.0);
    for channel in 0..4 {
        let mut plane: Vec<f64> =
            pixels.iter().map(|&at| copy.pixels[at][channel].into()).collect();
        variance += dot(&plane, &plane) / plane.len() as f64 - mean(plane.iter().copied()).powi(2);
        remove_span(&mut plane, &explained);
        errors.iter_mut().zip(plane).for_each(|(sum, error)| *sum += error * error);
    }
    (errors, variance)
}

impl Cached for Album {
    fn bytes(&self) -> usize {
        self.edges.iter().map(|edges| size_of_val(&edges[..])).sum()
    }
}

impl Cached for Kinship {
    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
