//! A cheap look at every identity of a large gallery, which says whom to score in full.
//!
//! It is the cosine between a query's and an identity's whitened mean edge cues, within the
//! directions in which identities differ most.

use std::sync::Arc;

use super::cues::{Cue, EDGES, edges};
use super::form::Form;
use super::index::Index;
use super::metric::normalise;
use super::sketch::{self, Sketch};
use super::stack::{Stack, unstack};
use crate::algebra::lanes::{LANES, Lanes};
use crate::algebra::single::product;
use crate::algebra::{Matrix, eigen, panels};
use crate::cache::Cached;
use crate::catalog::{Catalog, lowest_digests};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::parallel;
use crate::search::{Directions, Scored};

/// The directions are found from this many identities: those with the lowest digests.
const SURVEYED: usize = 2048;

pub(super) struct FirstPass {
    reduction: Reduction,
    identities: Directions,
}

struct Reduction {
    form: Form,
    origin: Vec<f32>,
    packed: Vec<Lanes>,
}

impl FirstPass {
    pub fn of(catalog: Catalog<'_>, form: Form) -> Result<Arc<Self>> {
        catalog.cache.get_or_build((catalog.roster.fingerprint, form), || {
            let (index, sketches) = (Index::of(catalog, form)?, sketch::all(catalog, form)?);
            let metric = &index.metrics[Cue::Edges as usize];
            let surveyed = lowest_digests(&catalog.roster.entries, SURVEYED);
            let mut white = metric.apply(rows(surveyed.iter().map(|&i| &sketches[i])), surveyed.len());
            normalise(&mut white);
            let (_, axes) = eigen(&product(white.t(), white.view()).map(f64::from))?;
            let axes = axes.truncated(t!(DEPTH, 96.0) as usize).map(|value| value as f32);
            let packed = panels::pack(&product(axes.view(), metric.whitening.view()));
            let reduction = Reduction { form, origin: metric.origin.clone(), packed };
            let parts = parallel::map("preparing", sketches.chunks(8 * LANES), |sketches| {
                Ok(Directions::new(&reduction.apply(rows(sketches.iter()))))
            })?;
            Ok(Self { reduction, identities: Directions::joined(parts).ok_or(Error::EmptyGallery)? })
        })
    }

    /// For each track, its `count` likeliest identities, best first.
    pub fn candidates(&self, tracks: &[&[Frame]], count: usize) -> Vec<Vec<Scored>> {
        let form = self.reduction.form;
        let pictures: Vec<Vec<f32>> = tracks.iter().copied().flatten().map(|frame| form.frame(frame)).collect();
        let mut cues = Matrix::zeros(0, EDGES);
        for pictures in pictures.chunks(LANES) {
            unstack(&edges(&Stack::of(form, pictures.iter().map(Vec::as_slice))), pictures.len(), &mut cues);
        }
        let mut frames = self.reduction.apply(cues);
        normalise(&mut frames);
        let (mut means, mut frames) = (Matrix::zeros(tracks.len(), frames.cols()), frames.each_row());
        for (mean, track) in means.each_row_mut().zip(tracks) {
            for frame in frames.by_ref().take(track.len()) {
                mean.iter_mut().zip(frame).for_each(|(sum, value)| *sum += value);
            }
        }
        normalise(&mut means);
        self.identities.nearest(&means, count)
    }
}

fn rows<'a>(sketches: impl Iterator<Item = &'a Sketch>) -> Matrix<f32> {
    let mut rows = Matrix::zeros(0, EDGES);
    sketches.for_each(|sketch| rows.push_row(sketch.cue()));
    rows
}

impl Reduction {
    fn apply(&self, mut cues: Matrix<f32>) -> Matrix<f32> {
        for row in cues.each_row_mut() {
            row.iter_mut().zip(&self.origin).for_each(|(value, origin)| *value -= origin);
        }
        let panels = self.packed.len() / EDGES;
        let mut wide = vec![Lanes::ZERO; cues.rows() * panels];
        panels::multiply(cues.values(), &self.packed, EDGES, &mut wide);
        let mut reduced = Matrix::zeros(cues.rows(), panels * LANES);
        reduced.values_mut().copy_from_slice(bytemuck::cast_slice(&wide));
        reduced
    }
}

impl Cached for FirstPass {
    fn bytes(&self) -> usize {
        self.identities.bytes() + size_of_val(&self.reduction.packed[..])
    }
}
