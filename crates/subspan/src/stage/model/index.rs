//! A gallery prepared for frames of one form: its metrics, and its models, which are built on demand.

use std::ops::Range;
use std::sync::Arc;

use super::everyone::Everyone;
use super::metric::{Metric, RoughMetric};
use super::subspaces::Model;
use super::summary::{SAMPLES_USED, Summary};
use super::supply::{filed, summarised};
use super::turns::Sector;
use super::views::differ_only_in_light;
use crate::algebra::Matrix;
use crate::algebra::bytes::ByteRows;
use crate::cache::{Cached, Scope};
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Identity;
use crate::parallel;
use crate::stage::describe::cues::{CUES, describe};
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::{Stack, first_rows, rows_of};

/// Any change to a small gallery changes its metrics, and so all its models. Their summaries stay true,
/// and up to so many are kept, at about 100 KB each.
const SUMMARIES_KEPT: usize = 256;

pub(crate) struct Index {
    pub form: Form,
    pub metrics: Vec<Metric>,
    rough_metrics: Vec<RoughMetric>,
    /// Whether any of the cohort has a mask.
    pub has_masks: bool,
    may_relight: bool,
}

/// How many candidates each identity has. Candidate `c` is sector `c % sectors` of identity `c / sectors`.
pub(crate) fn sectors(catalog: Catalog<'_>) -> usize {
    Sector::count(catalog.settings.turn)
}

pub(crate) fn sector_of(catalog: Catalog<'_>, candidate: usize) -> Sector {
    Sector::of(catalog.settings.turn, candidate % sectors(catalog))
}

/// The candidates of one identity, or none.
pub(crate) fn candidates_of(catalog: Catalog<'_>, identity: Option<usize>) -> Range<usize> {
    identity.map_or(0..0, |identity| identity * sectors(catalog)..(identity + 1) * sectors(catalog))
}

/// The candidates of some identities.
pub(crate) fn candidates(
    catalog: Catalog<'_>,
    identities: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    identities.into_iter().flat_map(|identity| candidates_of(catalog, Some(identity))).collect()
}

impl Index {
    pub fn of(catalog: Catalog<'_>, form: Form) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_cohort(), form, || {
            let may_relight = form.channels == 1 || differ_only_in_light(catalog)?;
            let mut cohort = catalog.roster.cohort.clone();
            let fills = |identity: &usize| form.is_filled_by(catalog.entry(*identity).shape);
            if cohort.iter().any(fills) {
                cohort.retain(fills);
            }
            let cohort = candidates(catalog, cohort);
            let summaries = if cohort.len() > SUMMARIES_KEPT {
                summarised(catalog, &cohort, form, may_relight, |_, summary| Arc::new(summary))?
            } else {
                let filing = |candidate: usize| {
                    let key = (form, candidate % sectors(catalog), may_relight);
                    (catalog.on_identity(candidate / sectors(catalog)), key)
                };
                filed(catalog, &cohort, filing, (form, may_relight), |summary| summary)?
            };
            let metrics = parallel::map("preparing", 0..CUES, |cue| {
                Metric::fit(&summaries.iter().map(|summary| &summary.cues[cue]).collect::<Vec<_>>())
            })?;
            let index = Self {
                form,
                rough_metrics: metrics.iter().map(RoughMetric::new).collect(),
                metrics,
                has_masks: summaries.iter().any(|summary| summary.has_mask),
                may_relight,
            };
            // Where every query meets the whole cohort, its summaries need not be made twice.
            if catalog.len() <= LARGE_GALLERY {
                parallel::map(
                    "preparing",
                    cohort.iter().zip(summaries),
                    |(&candidate, summary)| {
                        let (scope, key) = index.filing(catalog, candidate);
                        Ok(catalog.cache.insert(scope, key, Model::new(&summary, &index.metrics)))
                    },
                )?;
            }
            Ok(index)
        })
    }

    /// Where the cache has what is derived from a candidate and this index.
    pub(super) fn filing(&self, catalog: Catalog<'_>, candidate: usize) -> (Scope, (Form, usize)) {
        let own = catalog.on_identity(candidate / sectors(catalog));
        (
            Scope { cohort: catalog.on_cohort().cohort, ..own },
            (self.form, candidate % sectors(catalog)),
        )
    }

    pub fn models(&self, catalog: Catalog<'_>, candidates: &[usize]) -> Result<Vec<Arc<Model>>> {
        if let Some(everyone) = catalog.cache.get::<Everyone>(catalog.on_gallery(), self.form) {
            return Ok(candidates
                .iter()
                .map(|&candidate| everyone.models[candidate].clone())
                .collect());
        }
        let filing = |candidate: usize| self.filing(catalog, candidate);
        let model = |summary: Summary| Model::new(&summary, &self.metrics);
        filed(catalog, candidates, filing, (self.form, self.may_relight), model)
    }

    /// For each cue, one whitened row of unit length for each frame.
    pub fn describe(&self, frames: &[&Frame]) -> Vec<ByteRows> {
        self.whitened(rows_of(frames, self.form, describe))
            .map(|rows| ByteRows::directions(&rows))
            .collect()
    }

    /// The same for the first `count` lanes of some stacks.
    pub fn describe_stacks(&self, stacks: &[Stack], count: usize) -> Vec<ByteRows> {
        self.whitened(first_rows(stacks.iter().map(describe), count))
            .map(|rows| ByteRows::directions(&rows))
            .collect()
    }

    /// The same, but [roughly](RoughMetric).
    pub fn describe_roughly(&self, stacks: &[Stack], count: usize) -> Vec<ByteRows> {
        let cues = first_rows(stacks.iter().map(describe), count);
        self.roughly_whitened(cues).map(|rows| ByteRows::directions(&rows)).collect()
    }

    pub(super) fn roughly_whitened(
        &self,
        cues: [Matrix<f32>; CUES],
    ) -> impl Iterator<Item = Matrix<f32>> {
        cues.into_iter().zip(&self.rough_metrics).map(|(rows, metric)| metric.apply(rows))
    }

    fn whitened(&self, cues: [Matrix<f32>; CUES]) -> impl Iterator<Item = Matrix<f32>> {
        cues.into_iter().zip(&self.metrics).map(|(rows, metric)| {
            let count = rows.rows();
            metric.apply(rows, count)
        })
    }
}

/// A candidate's identity, with the samples that are used, and its sector.
pub(crate) fn parts(catalog: Catalog<'_>, candidate: usize) -> Result<(Arc<Identity>, Sector)> {
    let identity = catalog.identity(candidate / sectors(catalog), SAMPLES_USED)?;
    Ok((identity, sector_of(catalog, candidate)))
}

impl Cached for Index {
    fn bytes(&self) -> usize {
        self.metrics
            .iter()
            .map(Metric::bytes)
            .chain(self.rough_metrics.iter().map(RoughMetric::bytes))
            .sum()
    }
}
