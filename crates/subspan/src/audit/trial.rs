//! A scratch gallery with some of the identities, less the pictures that are to be asked about.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::Place;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::{Frame, Settings};
use crate::gallery::{Answer, Gallery};
use crate::identity::Identity;
use crate::options::Options;
use crate::parallel;
use crate::projection::Kernel;
use crate::query::Query;
use crate::sample::Sample;
use crate::stage::model::summary::SAMPLES_USED;

pub(super) struct Trial<'a> {
    catalog: Catalog<'a>,
    identities: BTreeMap<usize, Arc<Identity>>,
    gallery: Gallery,
}

impl<'a> Trial<'a> {
    /// Each of the `identities` must have a picture that is not held out.
    pub fn new(
        catalog: Catalog<'a>,
        identities: &BTreeSet<usize>,
        held_out: &HashSet<Place>,
    ) -> Result<Self> {
        let identities = parallel::map("reading", identities, |&identity| {
            Ok((identity, catalog.identity(identity, usize::MAX)?))
        })?;
        let mut gallery = Gallery::with_settings(catalog.settings)?;
        gallery.enroll_many(identities.iter().map(|&(identity, ref content)| {
            let samples = content.samples().iter().enumerate();
            let kept =
                samples.filter(|&(sample, _)| !held_out.contains(&Place { identity, sample }));
            let kept = kept.take(SAMPLES_USED).map(|(_, sample)| sample.clone());
            (catalog.entry(identity).label.clone(), Identity::Samples(kept.collect()))
        }))?;
        Ok(Self { catalog, identities: identities.into_iter().collect(), gallery })
    }

    pub fn settings(&self) -> Settings {
        self.catalog.settings
    }

    pub fn sample(&self, place: Place) -> &Sample {
        &self.identities[&place.identity].samples()[place.sample]
    }

    /// Asks about some pictures as they are cut, at no more than `side` pixels along each axis.
    pub fn ask(&self, places: &[Place], side: usize, top: usize) -> Result<Vec<Answer>> {
        /// Pictures that are held as frames at once.
        const AT_ONCE: usize = 2048;
        let options = Options { slack: 0.0, top, ..Options::default() };
        let query = |&place: &Place| Ok(Query::from_iter([shrunk(self.sample(place), side)]));
        let ask = |places| self.answer(&parallel::map("shrinking", places, query)?, &options);
        Ok(places.chunks(AT_ONCE).map(ask).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn answer(&self, queries: &[Query], options: &Options) -> Result<Vec<Answer>> {
        self.gallery.identify_many(queries, options)?.into_iter().collect()
    }

    /// An answer's matches, each with its place in the real gallery.
    pub fn matches(&self, answer: &Answer) -> impl Iterator<Item = (usize, f64)> {
        answer
            .matches
            .iter()
            .filter_map(|found| Some((self.catalog.roster.place(&found.label)?, found.score)))
    }
}

fn shrunk(sample: &Sample, side: usize) -> Frame {
    sample.frame().capped(side, Kernel::Bicubic)
}
