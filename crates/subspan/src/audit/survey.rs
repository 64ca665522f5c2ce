//! One pass over every picture of a gallery, which notes the little that the checks need of each.

use super::Place;
use super::copies::Print;
use super::framing::Layout;
use crate::algebra::Matrix;
use crate::algebra::single::normalise;
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::frame::Frame;
use crate::parallel;
use crate::projection::Kernel;
use crate::stage::model::index::sectors;
use crate::stage::score::first_pass::FirstPass;
use crate::stage::score::sketch;

/// A gallery with more pictures than this is too large for each to be asked about.
const PICTURES_ASKED: usize = 8000;
/// Identities that one thread reads at a time.
const IDENTITIES_A_STEP: usize = 64;
/// Every check starts from a copy of this side.
pub(super) const SIDE: usize = 12;

pub(super) struct Note {
    pub place: Place,
    pub print: Print,
    pub layout: Layout,
    /// In a large gallery: its edges as the first pass sees them, and their cosine with the mean of
    /// its identity's other pictures, if there are any.
    pub direction: Vec<f32>,
    pub likeness: Option<f32>,
}

/// The nearest other identities to something, and the cosine of the first.
pub(super) struct Neighbours {
    pub identities: Vec<usize>,
    pub cosine: f32,
}

pub(super) struct Survey {
    /// In the order of places.
    pub notes: Vec<Note>,
    /// Only a large gallery has one.
    pub first_pass: Option<std::sync::Arc<FirstPass>>,
}

impl Survey {
    pub fn of(catalog: Catalog<'_>) -> Result<Self> {
        let pictures: usize = catalog.roster.entries.iter().map(|entry| entry.samples).sum();
        let is_large = catalog.len() > LARGE_GALLERY || pictures > PICTURES_ASKED;
        let first_pass =
            is_large.then(|| FirstPass::of(catalog, sketch::form_for(SIDE))).transpose()?;
        let identities = Vec::from_iter(0..catalog.len());
        let notes =
            parallel::map("surveying", identities.chunks(IDENTITIES_A_STEP), |identities| {
                let (mut notes, mut frames) = (Vec::new(), Vec::new());
                for &identity in identities {
                    for (sample, own) in
                        catalog.identity(identity, usize::MAX)?.samples().iter().enumerate()
                    {
                        let frame = frames.push_mut(own.frame().capped(SIDE, Kernel::Bicubic));
                        notes.push(Note {
                            place: Place { identity, sample },
                            print: Print::of(frame),
                            layout: Layout::of(frame),
                            direction: Vec::new(),
                            likeness: None,
                        });
                    }
                }
                first_pass
                    .iter()
                    .for_each(|first_pass| add_directions(&mut notes, &frames, first_pass));
                Ok(notes)
            })?;
        Ok(Self { notes: notes.into_iter().flatten().collect(), first_pass })
    }

    /// The notes of each identity.
    pub fn by_identity(&self) -> impl Iterator<Item = &[Note]> {
        self.notes.chunk_by(|a, b| a.place.identity == b.place.identity)
    }

    /// For each set of one identity's pictures, the `count` other identities nearest to their mean.
    pub fn neighbours(
        &self,
        catalog: Catalog<'_>,
        sets: &[&[Note]],
        count: usize,
    ) -> Result<Vec<Neighbours>> {
        const SETS_A_STEP: usize = 256;
        let Some(first_pass) = &self.first_pass else {
            return Ok(Vec::new());
        };
        let sectors = sectors(catalog);
        let found = parallel::map("comparing", sets.chunks(SETS_A_STEP), |sets| {
            let mut means = Matrix::zeros(0, sets[0][0].direction.len());
            sets.iter().for_each(|set| means.push_row(sum_of(set)));
            let mut found = Vec::new();
            first_pass.scan_directions(means, |number, cosines| {
                let mut nearest = cosines.nearest((count + 1) * sectors);
                nearest.retain(|other| other.index / sectors != sets[number][0].place.identity);
                let mut identities = Vec::new();
                for identity in nearest.iter().map(|other| other.index / sectors) {
                    if identities.len() < count && !identities.contains(&identity) {
                        identities.push(identity);
                    }
                }
                let cosine = nearest.first().map_or(-1.0, |first| first.score as f32);
                found.push(Neighbours { identities, cosine });
                Ok(())
            })?;
            Ok(found)
        })?;
        Ok(found.into_iter().flatten().collect())
    }
}

fn sum_of(notes: &[Note]) -> Vec<f32> {
    let mut sum = vec![0.0; notes[0].direction.len()];
    for note in notes {
        sum.iter_mut().zip(&note.direction).for_each(|(sum, value)| *sum += value);
    }
    sum
}

fn add_directions(notes: &mut [Note], frames: &[Frame], first_pass: &FirstPass) {
    let directions = first_pass.directions(&Vec::from_iter(frames));
    notes
        .iter_mut()
        .zip(directions.each_row())
        .for_each(|(note, row)| note.direction = row.to_vec());
    for own in
        notes.chunk_by_mut(|a, b| a.place.identity == b.place.identity).filter(|own| own.len() > 1)
    {
        let sum = sum_of(own);
        let mut others = Matrix::from_fn(own.len(), sum.len(), |i, j| sum[j] - own[i].direction[j]);
        normalise(&mut others);
        for (note, others) in own.iter_mut().zip(others.each_row()) {
            note.likeness = Some(note.direction.iter().zip(others).map(|(a, b)| a * b).sum());
        }
    }
}
