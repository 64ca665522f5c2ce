//! A gallery prepared for frames of one form: its metrics, and its models, which are built on demand.

use std::sync::Arc;

use super::cues::{CUES, describe};
use super::form::Form;
use super::metric::Metric;
use super::model::Model;
use super::stack::rows_of;
use super::summary::{SAMPLES_USED, Summary, summarise};
use crate::algebra::narrow::{UnitRows, unit_rows};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Digest;
use crate::parallel;

pub(super) struct Index {
    pub form: Form,
    pub metrics: Vec<Metric>,
}

impl Index {
    pub fn of(catalog: Catalog<'_>, form: Form) -> Result<Arc<Self>> {
        catalog.cache.get_or_build((catalog.roster.cohort_digest, form), || {
            let cohort = &catalog.roster.cohort;
            let summaries =
                parallel::map("preparing", cohort, |&identity| summary(catalog, identity, form))?;
            let metrics = parallel::map("preparing", 0..CUES, |cue| {
                Metric::fit(&summaries.iter().map(|summary| &summary[cue]).collect::<Vec<_>>())
            })?;
            let index = Self { form, metrics };
            // Where every query meets the whole cohort, its summaries need not be made twice.
            if catalog.len() <= super::SCORED_IN_FULL {
                parallel::map(
                    "preparing",
                    cohort.iter().zip(summaries),
                    |(&identity, summary)| {
                        Ok(catalog.cache.insert(
                            index.key(catalog, identity),
                            Model::new(summary, &index.metrics)?,
                        ))
                    },
                )?;
            }
            Ok(index)
        })
    }

    fn key(&self, catalog: Catalog<'_>, identity: usize) -> (Digest, Digest, Form) {
        (catalog.entry(identity).digest, catalog.roster.cohort_digest, self.form)
    }

    pub fn models(&self, catalog: Catalog<'_>, identities: &[usize]) -> Result<Vec<Arc<Model>>> {
        let known: Vec<Option<Arc<Model>>> = identities
            .iter()
            .map(|&identity| catalog.cache.get(self.key(catalog, identity)))
            .collect();
        let missing = identities.iter().zip(&known).filter(|(_, model)| model.is_none());
        let built = parallel::map("preparing", missing, |(&identity, _)| {
            catalog.cache.get_or_build(self.key(catalog, identity), || {
                Model::new(summary(catalog, identity, self.form)?, &self.metrics)
            })
        })?;
        let mut built = built.into_iter();
        Ok(known.into_iter().filter_map(|model| model.or_else(|| built.next())).collect())
    }

    /// For each cue, one whitened row of unit length for each frame.
    pub fn describe(&self, frames: &[&Frame]) -> Vec<UnitRows> {
        rows_of(frames, self.form, describe)
            .into_iter()
            .zip(&self.metrics)
            .map(|(rows, metric)| unit_rows(metric.apply(rows, frames.len())))
            .collect()
    }
}

fn summary(catalog: Catalog<'_>, identity: usize, form: Form) -> Result<Summary> {
    summarise(catalog.identity(identity, SAMPLES_USED)?.samples(), form)
}

impl Cached for Index {
    fn bytes(&self) -> usize {
        self.metrics.iter().map(Metric::bytes).sum()
    }
}
