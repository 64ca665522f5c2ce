//! A gallery prepared for frames of one form: its metrics, and its models, which are built on demand.

use std::sync::Arc;

use super::metric::Metric;
use super::subspaces::Model;
use super::summary::{SAMPLES_USED, Summary, summarise};
use crate::algebra::narrow::{UnitRows, unit_rows};
use crate::cache::{Cached, Scope};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::parallel;
use crate::stage::describe::cues::{CUES, describe};
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::rows_of;

pub(crate) struct Index {
    pub form: Form,
    pub metrics: Vec<Metric>,
}

impl Index {
    pub fn of(catalog: Catalog<'_>, form: Form) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_cohort(), form, || {
            let cohort = &catalog.roster.cohort;
            let summaries =
                parallel::map("preparing", cohort, |&identity| summary(catalog, identity, form))?;
            let metrics = parallel::map("preparing", 0..CUES, |cue| {
                Metric::fit(&summaries.iter().map(|summary| &summary[cue]).collect::<Vec<_>>())
            })?;
            let index = Self { form, metrics };
            // Where every query meets the whole cohort, its summaries need not be made twice.
            if catalog.len() <= crate::catalog::SCORED_IN_FULL {
                parallel::map(
                    "preparing",
                    cohort.iter().zip(summaries),
                    |(&identity, summary)| {
                        Ok(catalog.cache.insert(
                            model_scope(catalog, identity),
                            form,
                            Model::new(summary, &index.metrics)?,
                        ))
                    },
                )?;
            }
            Ok(index)
        })
    }

    pub fn models(&self, catalog: Catalog<'_>, identities: &[usize]) -> Result<Vec<Arc<Model>>> {
        let known: Vec<Option<Arc<Model>>> = identities
            .iter()
            .map(|&identity| catalog.cache.get(model_scope(catalog, identity), self.form))
            .collect();
        let missing = identities.iter().zip(&known).filter(|(_, model)| model.is_none());
        let built = parallel::map("preparing", missing, |(&identity, _)| {
            catalog.cache.get_or_build(model_scope(catalog, identity), self.form, || {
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

fn model_scope(catalog: Catalog<'_>, identity: usize) -> Scope {
    Scope { cohort: catalog.on_cohort().cohort, ..catalog.on_identity(identity) }
}

fn summary(catalog: Catalog<'_>, identity: usize, form: Form) -> Result<Summary> {
    summarise(catalog.identity(identity, SAMPLES_USED)?.samples(), form)
}

impl Cached for Index {
    fn bytes(&self) -> usize {
        self.metrics.iter().map(Metric::bytes).sum()
    }
}
