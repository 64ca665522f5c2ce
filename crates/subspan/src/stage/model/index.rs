//! A gallery prepared for frames of one form: its metrics, and its models, which are built on demand.

use std::sync::Arc;

use super::metric::Metric;
use super::subspaces::Model;
use super::summary::{SAMPLES_USED, Summary, summarise};
use super::turns::Sector;
use super::views::differ_only_in_light;
use crate::algebra::Matrix;
use crate::algebra::lanes::{LANES, Lanes};
use crate::algebra::narrow::{Narrow, UnitRows, unit_rows};
use crate::cache::{Cached, Scope};
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Identity;
use crate::parallel;
use crate::search::best;
use crate::stage::describe::cues::{CUES, EDGES, describe};
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::{Stack, first_rows, rows_of};
use std::ops::Range;

/// Any change to a small gallery changes its metrics, and so all its models. Their summaries stay true,
/// and up to so many are kept, at about 100 KB each.
const SUMMARIES_KEPT: usize = 256;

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
            let mut cohort = catalog.roster.cohort.clone();
            let fills = |identity: &usize| form.is_filled_by(catalog.entry(*identity).shape);
            if cohort.iter().any(fills) {
                cohort.retain(fills);
            }
            let cohort = candidates(catalog, cohort);
            let summaries = parallel::map("preparing", &cohort, |&candidate| {
                let build = || summary(catalog, candidate, form, may_relight);
                if cohort.len() > SUMMARIES_KEPT {
                    return build().map(Arc::new);
                }
                let key = (form, candidate % sectors(catalog), may_relight);
                catalog.cache.get_or_build(
                    catalog.on_identity(candidate / sectors(catalog)),
                    key,
                    build,
                )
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
            if catalog.len() <= LARGE_GALLERY {
                parallel::map(
                    "preparing",
                    cohort.iter().zip(summaries),
                    |(&candidate, summary)| {
                        let (scope, key) = index.filing(catalog, candidate);
                        Ok(catalog.cache.insert(scope, key, Model::new(&summary, &index.metrics)?))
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
        let filings =
            || candidates.iter().map(|&candidate| (candidate, self.filing(catalog, candidate)));
        let known: Vec<Option<Arc<Model>>> =
            filings().map(|(_, (scope, key))| catalog.cache.get(scope, key)).collect();
        let missing = filings().zip(&known).filter(|(_, model)| model.is_none());
        let built = parallel::map("preparing", missing, |((candidate, (scope, key)), _)| {
            catalog.cache.get_or_build(scope, key, || {
                Model::new(
                    &summary(catalog, candidate, self.form, self.may_relight)?,
                    &self.metrics,
                )
            })
        })?;
        let mut built = built.into_iter();
        Ok(known.into_iter().filter_map(|model| model.or_else(|| built.next())).collect())
    }

    /// For each cue, one whitened row of unit length for each frame.
    pub fn describe(&self, frames: &[&Frame]) -> Vec<UnitRows> {
        self.whitened(rows_of(frames, self.form, describe)).map(unit_rows).collect()
    }

    /// The same for the first `count` lanes of some stacks.
    pub fn describe_stacks(&self, stacks: &[Stack], count: usize) -> Vec<UnitRows> {
        self.whitened(first_rows(stacks.iter().map(describe), count)).map(unit_rows).collect()
    }

    /// The models of all candidates.
    pub fn everyone(&self, catalog: Catalog<'_>) -> Result<Arc<Everyone>> {
        catalog.cache.get_or_build(catalog.on_gallery(), self.form, || {
            let models = self.models(catalog, &candidates(catalog, 0..catalog.len()))?;
            let mut means = Matrix::zeros(0, EDGES);
            models.iter().for_each(|model| means.push_row(model.mean_edges()));
            Ok(Everyone { means: Narrow::new(&means), models })
        })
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

/// The models of all candidates, and their mean edges side by side.
pub(crate) struct Everyone {
    pub models: Vec<Arc<Model>>,
    means: Narrow,
}

impl Everyone {
    /// Of the wanted candidates, the `count` whose mean is nearest to any of some rows of edges.
    pub fn nearest(
        &self,
        edges: &UnitRows,
        rows: Range<usize>,
        count: usize,
        is_wanted: impl Fn(&usize) -> bool,
    ) -> Vec<usize> {
        let wanted = (0..self.models.len()).filter(is_wanted);
        if self.models.len() <= count {
            return wanted.collect();
        }
        let mut cosines = vec![Lanes::ZERO; rows.len() * self.means.panels()];
        self.means.multiply(edges, rows, &mut cosines);
        let nearest = |candidate: usize| {
            let by_row = cosines[candidate / LANES..].iter().step_by(self.means.panels());
            (
                candidate,
                by_row.map(|cosines| cosines.0[candidate % LANES]).fold(f32::MIN, f32::max).into(),
            )
        };
        best(wanted.map(nearest), count).iter().map(|found| found.index).collect()
    }
}

impl Cached for Everyone {
    /// The models are counted where they are filed.
    fn bytes(&self) -> usize {
        self.means.bytes() + size_of_val(&self.models[..])
    }
}
