//! A gallery prepared for frames of one form: its metrics, and its models, which are built on demand.

use std::sync::Arc;

use super::metric::Metric;
use super::subspaces::Model;
use super::summary::{SAMPLES_USED, Summary, summarise};
use super::turns::Sector;
use super::views::differ_only_in_light;
use crate::algebra::Matrix;
use crate::algebra::narrow::{UnitRows, unit_rows};
use crate::cache::{Cached, Scope};
use crate::catalog::{Catalog, SCORED_IN_FULL};
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Identity;
use crate::parallel;
use crate::stage::describe::cues::{CUES, describe};
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::{Stack, lanes_as_rows, rows_of};

pub(crate) struct Index {
    pub form: Form,
    pub metrics: Vec<Metric>,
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

/// The candidates of some identities.
pub(crate) fn candidates(
    catalog: Catalog<'_>,
    identities: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    let sectors = sectors(catalog);
    identities
        .into_iter()
        .flat_map(|identity| identity * sectors..(identity + 1) * sectors)
        .collect()
}

impl Index {
    pub fn of(catalog: Catalog<'_>, form: Form) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_cohort(), form, || {
            let may_relight = form.channels == 1 || differ_only_in_light(catalog)?;
            let cohort = candidates(catalog, catalog.roster.cohort.iter().copied());
            let summaries = parallel::map("preparing", &cohort, |&candidate| {
                summary(catalog, candidate, form, may_relight)
            })?;
            let metrics = parallel::map("preparing", 0..CUES, |cue| {
                Metric::fit(&summaries.iter().map(|summary| &summary.cues[cue]).collect::<Vec<_>>())
            })?;
            let index = Self {
                form,
                metrics,
                has_masks: summaries.iter().any(|summary| summary.has_mask),
                may_relight,
            };
            // Where every query meets the whole cohort, its summaries need not be made twice.
            if catalog.len() <= SCORED_IN_FULL {
                parallel::map(
                    "preparing",
                    cohort.iter().zip(summaries),
                    |(&candidate, summary)| {
                        let (scope, key) = index.filing(catalog, candidate);
                        Ok(catalog.cache.insert(scope, key, Model::new(summary, &index.metrics)?))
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
        let filings =
            || candidates.iter().map(|&candidate| (candidate, self.filing(catalog, candidate)));
        let known: Vec<Option<Arc<Model>>> =
            filings().map(|(_, (scope, key))| catalog.cache.get(scope, key)).collect();
        let missing = filings().zip(&known).filter(|(_, model)| model.is_none());
        let built = parallel::map("preparing", missing, |((candidate, (scope, key)), _)| {
            catalog.cache.get_or_build(scope, key, || {
                Model::new(summary(catalog, candidate, self.form, self.may_relight)?, &self.metrics)
            })
        })?;
        let mut built = built.into_iter();
        Ok(known.into_iter().filter_map(|model| model.or_else(|| built.next())).collect())
    }

    /// For each cue, one whitened row of unit length for each frame.
    pub fn describe(&self, frames: &[&Frame]) -> Vec<UnitRows> {
        self.whitened(rows_of(frames, self.form, describe)).map(unit_rows).collect()
    }

    /// The same for every lane of a stack.
    pub fn describe_stack(&self, stack: &Stack) -> Vec<UnitRows> {
        self.whitened(describe(stack).map(|cue| lanes_as_rows(&cue))).map(unit_rows).collect()
    }

    pub(super) fn whitened(&self, cues: [Matrix<f32>; CUES]) -> impl Iterator<Item = Matrix<f32>> {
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

fn summary(
    catalog: Catalog<'_>,
    candidate: usize,
    form: Form,
    may_relight: bool,
) -> Result<Summary> {
    let (identity, sector) = parts(catalog, candidate)?;
    summarise(identity.samples(), form, sector, may_relight)
}

impl Cached for Index {
    fn bytes(&self) -> usize {
        self.metrics.iter().map(Metric::bytes).sum()
    }
}
