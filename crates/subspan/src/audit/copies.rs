//! Finds pictures that are one picture, saved again at another size, quality or brightness.
//!
//! Similar hashes propose pairs, small prints confirm them, and the pictures themselves decide.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::survey::{Note, Survey};
use super::{Doubt, DoubtKind, Place};
use crate::algebra::Matrix;
use crate::algebra::panels::Packed;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::parallel;
use crate::projection::Kernel;
use crate::shape::Size;

const PRINT_SIDE: usize = 8;
const PRINT_VALUES: usize = PRINT_SIDE * PRINT_SIDE;
/// Hashes are sorted from each of these bits on, and each is compared with so many after it.
const ROTATIONS: [u32; 4] = [0, 16, 32, 48];
const WINDOW: usize = 12;
/// Copies differ in about two bits of 64.
const MOST_BITS: u32 = 7;
/// In deviations of a picture's values: the usual difference of two copies, and the largest. JPEG at
/// quality 60 stays under both, and a mark that tells two glyphs apart exceeds the second.
const USUAL_DIFFERENCE: f32 = 0.07;
const LARGEST_DIFFERENCE: f32 = 0.4;
/// The sides at which pictures are compared. Half their own size leaves out most of what saving changes.
const SIDES: [usize; 2] = [8, 24];
/// The logs of two copies' proportions differ by less.
const SAME_PROPORTIONS: f32 = 0.06;
/// The frames of a video are all alike. A copy is under this share as far from its original as the
/// third nearest of its identity's pictures is.
const STANDS_OUT: f32 = 0.35;
const COMPARED: usize = 512;

/// A picture in grey, with no mean and a deviation of 1, and the signs of 64 random mixtures of that.
pub(super) struct Print {
    values: [f32; PRINT_VALUES],
    hash: u64,
}

impl Print {
    pub fn of(frame: &Frame) -> Self {
        static MIXTURES: LazyLock<Packed> = LazyLock::new(|| {
            let mut rng = fastrand::Rng::with_seed(1);
            let weights = Vec::from_iter((0..64 * PRINT_VALUES).map(|_| rng.f32() - 0.5));
            Packed::new(&Matrix::from_fn(64, PRINT_VALUES, |i, j| weights[i * PRINT_VALUES + j]))
        });
        let values = standardised(frame, PRINT_SIDE, 1);
        let mixed = MIXTURES.apply(&Matrix::from_fn(1, PRINT_VALUES, |_, j| values[j]));
        let hash = mixed.values().iter().fold(0, |hash, value| hash << 1 | u64::from(*value > 0.0));
        Self { values: std::array::from_fn(|at| values[at]), hash }
    }

    fn distance(&self, other: &Self) -> f32 {
        differences(&self.values, &other.values)[0]
    }
}

fn standardised(frame: &Frame, side: usize, channels: usize) -> Vec<f32> {
    let small = frame.conformed(Size::new(side, side).with_channels(channels), Kernel::Bicubic);
    let count = small.values().len() as f32;
    let mean = small.values().iter().sum::<f32>() / count;
    let variance = small.values().iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count;
    small.values().iter().map(|value| (value - mean) / variance.sqrt().max(1e-20)).collect()
}

/// The root mean square difference, and the largest.
fn differences(a: &[f32], b: &[f32]) -> [f32; 2] {
    let each = || a.iter().zip(b).map(|(a, b)| (a - b).abs());
    let squares = each().map(|difference| difference * difference).fold(0.0, f32::algebraic_add);
    [(squares / a.len() as f32).sqrt(), each().fold(0.0, f32::max)]
}

pub(super) fn doubts(catalog: Catalog<'_>, survey: &Survey) -> Result<Vec<Doubt>> {
    let by_identity = Vec::from_iter(survey.by_identity());
    let note = |place: Place| &by_identity[place.identity][place.sample];
    let found = parallel::map("comparing copies", proposals(&survey.notes), |(place, earlier)| {
        let own = super::sample(catalog, place)?;
        for other in earlier {
            let is_sibling = other.identity == place.identity;
            if is_sibling && !stands_out(note(place), note(other), by_identity[place.identity]) {
                continue;
            }
            let original = super::sample(catalog, other)?;
            if own.digest == original.digest || are_copies(&own.frame(), &original.frame()) {
                let mut pair = [(place, &own), (other, &original)];
                // The larger one, or else the one with the shorter name, is more likely the original.
                pair.sort_by_key(|(_, sample)| {
                    (sample.native.pixels(), Reverse(sample.source.len()))
                });
                return Ok(Some(doubt(
                    pair.map(|(place, sample)| super::entry(catalog, place, sample)),
                )));
            }
        }
        Ok(None)
    })?;
    Ok(found.into_iter().flatten().collect())
}

fn doubt([copy, original]: [crate::SampleEntry; 2]) -> Doubt {
    let name = if original.source.is_empty() { &original.sample } else { &original.source };
    let detail = format!("is a copy of {name} of {:?}, or nearly", original.label);
    Doubt {
        other: Some(original.label),
        other_sample: Some(original.sample),
        other_source: Some(original.source),
        ..Doubt::of_sample(DoubtKind::Duplicate, copy, detail)
    }
}

/// For each picture that has any, the earlier ones whose prints are like its own.
fn proposals(notes: &[Note]) -> BTreeMap<Place, BTreeSet<Place>> {
    let mut proposed: BTreeMap<Place, BTreeSet<Place>> = BTreeMap::new();
    for rotation in ROTATIONS {
        let mut sorted =
            Vec::from_iter(notes.iter().map(|note| note.print.hash.rotate_left(rotation)).zip(0..));
        sorted.sort_unstable();
        for (at, &(hash, first)) in sorted.iter().enumerate() {
            let near = sorted[at + 1..].iter().take(WINDOW);
            for &(_, second) in near.filter(|(other, _)| (hash ^ other).count_ones() <= MOST_BITS) {
                let [a, b]: [&Note; 2] = [&notes[first], &notes[second]];
                if a.print.distance(&b.print) <= USUAL_DIFFERENCE {
                    proposed.entry(a.place.max(b.place)).or_default().insert(a.place.min(b.place));
                }
            }
        }
    }
    proposed
}

fn stands_out(own: &Note, other: &Note, siblings: &[Note]) -> bool {
    let some = siblings.iter().take(COMPARED).filter(|sibling| sibling.place != own.place);
    let mut distances = Vec::from_iter(some.map(|sibling| own.print.distance(&sibling.print)));
    distances.sort_by(f32::total_cmp);
    distances.get(2).is_none_or(|third| own.print.distance(&other.print) <= STANDS_OUT * third)
}

fn are_copies(a: &Frame, b: &Frame) -> bool {
    let side = (a.size().short_side().min(b.size().short_side()) / 2).clamp(SIDES[0], SIDES[1]);
    let channels = a.shape().channels.max(b.shape().channels);
    let [usual, largest] =
        differences(&standardised(a, side, channels), &standardised(b, side, channels));
    !a.is_flat()
        && (a.aspect() - b.aspect()).abs() <= SAME_PROPORTIONS
        && usual <= USUAL_DIFFERENCE
        && largest <= LARGEST_DIFFERENCE
}
