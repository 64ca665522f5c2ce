//! How two identities are related, going by their pictures.
//!
//! Twins are the same once colours are changed and a small mark is left out. Siblings share a good
//! part exactly, as the icons of one family do. Two photographs of things that merely look alike differ everywhere, and are neither.

use std::sync::Arc;

use super::portrait::{Portrait, SIDE};
use super::traits::DARK;
use crate::algebra::{Matrix, dot, mean, orthonormal_rows, remove_span};
use crate::cache::{Cached, Scope};
use crate::catalog::Catalog;
use crate::error::Result;

/// Samples of an identity that are looked at, and of those, the ones that relatives are sought for.
const SAMPLES: usize = 12;
const SOUGHT: usize = 4;
/// The share of a picture that twins may differ in.
const MARK: f64 = 0.06;
/// Siblings have this share of what is not backdrop in common, to within this share of white.
const IN_COMMON: f32 = 0.35;
const SAME: f32 = 0.02;
/// The share of the rest's variance that they may differ by. Photographs of two apples differ by 2% and more.
const MOST_DIFFERENCE: f64 = 0.01;
/// A difference under this share of white is noise, so nearly plain pictures are all twins.
const NOISE: f64 = 0.01;
/// Every so many pixels are compared. It is odd, so that they are spread over all columns.
const STRIDE: usize = 3;

/// An identity's first samples, upright.
pub(super) struct Album {
    portraits: Vec<Portrait>,
    /// Where each has edges, in a vector of unit length.
    edges: Vec<Vec<f32>>,
    /// How they differ in the logs of their brightness and of their proportions: the variances.
    pub scatter: [f32; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    Unrelated,
    Siblings,
    Twins,
}

pub(super) struct Kinship {
    pub relation: Relation,
    /// The pairs of their samples that are so related.
    pub samples: Vec<[usize; 2]>,
}

impl Album {
    pub fn of(catalog: Catalog<'_>, identity: usize) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_identity(identity), (), || {
            let stored = catalog.identity(identity, SAMPLES)?;
            let portraits: Vec<_> =
                stored.samples().iter().take(SAMPLES).map(Portrait::upright).collect();
            let variance = |of: fn(&Portrait) -> f32| {
                let values: Vec<f64> =
                    portraits.iter().map(|portrait| of(portrait).into()).collect();
                let middle = mean(values.iter().copied());
                mean(values.iter().map(|value| (value - middle).powi(2))) as f32
            };
            Ok(Self {
                edges: portraits.iter().map(edges).collect(),
                scatter: [
                    variance(|portrait| (portrait.brightness() + DARK).ln()),
                    variance(|portrait| portrait.aspect),
                ],
                portraits,
            })
        })
    }

    /// The sample whose edges are most like these.
    fn nearest(&self, edges: &[f32]) -> usize {
        let likeness = |own: &Vec<f32>| own.iter().zip(edges).map(|(a, b)| a * b).sum::<f32>();
        self.edges
            .iter()
            .map(likeness)
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default()
            .0
    }
}

impl Kinship {
    pub fn of(catalog: Catalog<'_>, pair: [usize; 2]) -> Result<Arc<Self>> {
        let [first, second] = pair.map(|identity| catalog.entry(identity).digest);
        let scope = Scope { identity: Some(first), ..catalog.on_gallery() };
        catalog.cache.get_or_build(scope, second, || {
            let (own, other) = (Album::of(catalog, pair[0])?, Album::of(catalog, pair[1])?);
            let related = |(sample, edges): (usize, &Vec<f32>)| {
                let nearest = other.nearest(edges);
                (relation(&own.portraits[sample], &other.portraits[nearest]), [sample, nearest])
            };
            let mut pairs: Vec<_> =
                own.edges.iter().enumerate().take(SOUGHT).map(related).collect();
            pairs.sort();
            // Half must be related. One picture in common is a wrong label, and says nothing of the others.
            let relation = pairs[pairs.len() / 2].0;
            let samples =
                pairs.iter().filter(|pair| pair.0 >= relation).map(|pair| pair.1).collect();
            Ok(Self { relation, samples })
        })
    }
}

/// How much the picture changes at every other pixel, rooted so that colours matter little.
fn edges(portrait: &Portrait) -> Vec<f32> {
    let change = |block: usize| {
        let at = 2 * (block / (SIDE / 2) * SIDE + block % (SIDE / 2));
        let far = |step: usize| &portrait.pixels[(at + 2 * step).min(SIDE * SIDE - 1)];
        let pairs =
            [1, SIDE].into_iter().flat_map(|step| portrait.pixels[at].iter().zip(far(step)));
        (pairs.map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt() + NOISE as f32).sqrt()
    };
    let changes: Vec<f32> = (0..SIDE * SIDE / 4).map(change).collect();
    let length = changes.iter().map(|change| change * change).sum::<f32>().sqrt();
    changes.iter().map(|change| change / length).collect()
}

fn relation(a: &Portrait, b: &Portrait) -> Relation {
    match () {
        () if are_twins(a, b) => Relation::Twins,
        () if are_siblings(a, b) => Relation::Siblings,
        () => Relation::Unrelated,
    }
}

fn are_siblings(a: &Portrait, b: &Portrait) -> bool {
    let is_same = |a: &[f32; 4], b: &[f32; 4]| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= SAME);
    let backdrop = &a.pixels[0];
    let shown = a
        .pixels
        .iter()
        .zip(&b.pixels)
        .filter(|(a, b)| !is_same(a, backdrop) || !is_same(b, backdrop));
    shown.clone().filter(|(a, b)| is_same(a, b)).count() as f32 > IN_COMMON * shown.count() as f32
}

fn are_twins(a: &Portrait, b: &Portrait) -> bool {
    // A grey copy can be made from a picture in colour, but not the other way round.
    let (original, copy) = if a.is_grey { (b, a) } else { (a, b) };
    let everywhere: Vec<usize> = (0..SIDE * SIDE).step_by(STRIDE).collect();
    let errors = unexplained(original, copy, &everywhere).0;
    let mut best_first: Vec<(f64, usize)> = errors.into_iter().zip(everywhere).collect();
    let count = ((1.0 - MARK) * best_first.len() as f64) as usize;
    best_first.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let unmarked: Vec<usize> = best_first[..count].iter().map(|(_, pixel)| *pixel).collect();
    let (errors, variance) = unexplained(original, copy, &unmarked);
    mean(errors) <= NOISE * NOISE + MOST_DIFFERENCE * variance
}

/// The squared error that no change of `original`'s colours explains, at each of some pixels, and
/// the copy's variance over them.
fn unexplained(original: &Portrait, copy: &Portrait, pixels: &[usize]) -> (Vec<f64>, f64) {
    let planes = Matrix::from_fn(5, pixels.len(), |plane, at| match plane {
        0 => 1.0,
        _ => original.pixels[pixels[at]][plane - 1].into(),
    });
    let explained = orthonormal_rows(planes, 1e-3);
    let (mut errors, mut variance) = (vec![0.0; pixels.len()], 0.0);
    let plane_of = |channel: usize| -> Vec<f64> {
        pixels.iter().map(|&at| copy.pixels[at][channel].into()).collect()
    };
    for mut plane in (0..4).map(plane_of) {
        variance += dot(&plane, &plane) / plane.len() as f64 - mean(plane.iter().copied()).powi(2);
        remove_span(&mut plane, &explained);
        errors.iter_mut().zip(plane).for_each(|(sum, error)| *sum += error * error);
    }
    (errors, variance)
}

impl Cached for Album {
    fn bytes(&self) -> usize {
        self.portraits.len()
            * (size_of_val(&self.portraits[0].pixels[..]) + size_of_val(&self.edges[0][..]))
    }
}

impl Cached for Kinship {
    fn bytes(&self) -> usize {
        size_of_val(&self.samples[..])
    }
}
