//! How much of a gallery is scored in full, and how those candidates are chosen.

use super::probe::Source;
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::options::Options;
use crate::stage::describe::form::Form;
use crate::stage::model::index::sectors;

/// A gallery with no more candidates than this has them all scored in full. The fit makes several cuts of
/// each frame, and finds each frame's own leaders, so a shortlist then pays and is safe much sooner.
const FEW: usize = 128;
const FEW_WITH_THE_FIT: usize = 20;
/// The identities that are always scored in full: the usual matches. Where the fit has built the models
/// already, twice as many are, so that those matches are nearly always the best five.
const SHORTEST: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub source: Source,
    /// At least so many identities are scored in full, and bear on the confidence.
    pub shortest: usize,
    /// The matches that are wanted.
    pub top: usize,
}

impl Plan {
    /// For questions with this `limit`. There is none if every candidate is to be scored in full.
    pub fn new(catalog: Catalog<'_>, options: &Options, limit: Form) -> Option<Self> {
        let is_fitted = options.fits() && !limit.is_stroke;
        let (source, few, shortest) = if is_fitted && catalog.len() <= LARGE_GALLERY {
            (Source::Models, FEW_WITH_THE_FIT, 2 * SHORTEST)
        } else {
            (Source::Briefs, FEW, SHORTEST)
        };
        let is_shortlisted = !options.exhaustive && catalog.len() * sectors(catalog) > few;
        is_shortlisted.then_some(Self { source, shortest, top: options.top })
    }

    pub fn of_at_least(self, identities: usize) -> Self {
        Self { shortest: self.shortest.max(identities), ..self }
    }
}
