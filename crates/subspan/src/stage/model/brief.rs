//! A candidate in brief: a model of a quarter the rank, from a sixth of the views.
//!
//! It takes a fifth of the time to build, and far less to score, and what it promises is close enough
//! to the full score to say which few candidates need one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::index::{Index, parts, sectors};
use super::proportions::Proportions;
use super::subject::Subject;
use super::subspaces::Model;
use super::views::camera_views;
use crate::algebra::Matrix;
use crate::algebra::bytes::PANEL;
use crate::algebra::lanes::LANES;
use crate::algebra::prefetch::bring_near;
use crate::algebra::single::product;
use crate::algebra::soft::{LEAST_RIDGE, softly_orthonormal};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::parallel;
use crate::stage::describe::cues::describe;
use crate::stage::describe::stack::lanes_as_rows;

/// The most memory that the briefs of one form may take. Past it, they are built each time.
const MOST_BYTES: usize = crate::limits::CACHE_BYTES / 4;
/// The rows of a brief.
pub(crate) const RANK: usize = PANEL;

/// Every candidate's brief in one form, each built when it is first needed. They lie in one array,
/// as finding each in the cache would take longer than scoring it.
pub(crate) struct Briefs {
    slots: Vec<OnceLock<Model>>,
    room: usize,
    filled: AtomicUsize,
    bytes: usize,
}

impl Briefs {
    pub fn of(catalog: Catalog<'_>, index: &Index) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_gallery(), index.form, || {
            let count = catalog.len() * sectors(catalog);
            let each: usize = index.metrics.iter().map(|metric| RANK * metric.origin.len()).sum();
            let room = count.min(MOST_BYTES / each);
            Ok(Self {
                slots: (0..count).map(|_| OnceLock::new()).collect(),
                room,
                filled: AtomicUsize::new(0),
                bytes: room * each + count * size_of::<OnceLock<Model>>(),
            })
        })
    }

    /// What `promise` makes of each candidate's brief. It is also told which comes next.
    pub fn promises(
        &self,
        catalog: Catalog<'_>,
        index: &Index,
        candidates: &[usize],
        promise: impl Fn(&Model, Option<&Model>) -> f32 + Sync,
    ) -> Result<Vec<f32>> {
        let mut promises = vec![0.0; candidates.len()];
        let mut missing = Vec::new();
        candidates.iter().for_each(|&candidate| bring_near(&self.slots[candidate]));
        let known = Vec::from_iter(candidates.iter().map(|&candidate| self.slots[candidate].get()));
        for (place, (out, &candidate)) in promises.iter_mut().zip(candidates).enumerate() {
            match known[place] {
                Some(brief) => *out = promise(brief, known.get(place + 1).copied().flatten()),
                None => missing.push((out, candidate)),
            }
        }
        parallel::map("preparing", missing, |(out, candidate)| {
            let brief = brief(catalog, index, candidate)?;
            *out = promise(&brief, None);
            if self.filled.load(Relaxed) < self.room && self.slots[candidate].set(brief).is_ok() {
                self.filled.fetch_add(1, Relaxed);
            }
            Ok(())
        })?;
        Ok(promises)
    }
}

fn brief(catalog: Catalog<'_>, index: &Index, candidate: usize) -> Result<Model> {
    let (identity, sector) = parts(catalog, candidate)?;
    let samples = identity.samples();
    let subjects = sector.subjects(&samples[..samples.len().min(LANES)], index.form);
    let step = subjects.len().div_ceil(LANES);
    let subjects: Vec<Subject> = subjects.into_iter().step_by(step).collect();
    let views = describe(&camera_views(&subjects, index.form)).map(|cue| lanes_as_rows(&cue));
    let cues = index.roughly_whitened(views).map(summary).collect::<Result<Vec<_>>>()?;
    let has_mask = subjects.iter().any(|subject| subject.opacity.is_some());
    Ok(Model::of_whitened(cues, Proportions::of_subjects(&subjects), has_mask))
}

/// The mean of some whitened views, then their leading axes, each scaled by its deviation.
fn summary(mut views: Matrix<f32>) -> Result<Matrix<f32>> {
    let (count, share) = (views.rows(), 1.0 / views.rows() as f32);
    let mut mean = vec![0.0; views.cols()];
    views
        .each_row()
        .for_each(|view| mean.iter_mut().zip(view).for_each(|(sum, value)| *sum += share * value));
    for view in views.each_row_mut() {
        view.iter_mut()
            .zip(&mean)
            .for_each(|(value, mean)| *value = (*value - mean) * share.sqrt());
    }
    // Two steps of subspace iteration, from views of different samples and cameras.
    let gram = product(views.view(), views.t());
    let start = Matrix::from_fn(RANK - 1, count, |i, j| gram[(i * count / (RANK - 1), j)]);
    let mixtures = product(softly_orthonormal(&start, LEAST_RIDGE).view(), gram.view());
    let axes = product(softly_orthonormal(&mixtures, LEAST_RIDGE).view(), views.view());
    Matrix::new(RANK, mean.len(), [&mean[..], axes.values()].concat())
}

impl Cached for Briefs {
    fn bytes(&self) -> usize {
        self.bytes
    }
}
