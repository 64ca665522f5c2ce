//! Makes the summaries of many candidates at once, and files what is made of them.

use std::hash::Hash;
use std::sync::Arc;

use super::index::{parts, sectors};
use super::summary::{Summary, summarise};
use super::turns::Sector;
use crate::cache::{Cached, Scope};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::parallel;
use crate::stage::describe::form::Form;

/// What the cache has under each candidate's `filing`, or else what `make` makes of its summary.
pub(super) fn filed<T: Cached, Key: Hash>(
    catalog: Catalog<'_>,
    candidates: &[usize],
    filing: impl Fn(usize) -> (Scope, Key) + Sync,
    (form, may_relight): (Form, bool),
    make: impl Fn(Summary) -> T + Sync,
) -> Result<Vec<Arc<T>>> {
    let filings = candidates.iter().map(|&candidate| filing(candidate));
    let known = Vec::from_iter(filings.map(|(scope, key)| catalog.cache.get(scope, key)));
    let missing = candidates.iter().zip(&known).filter(|(_, value)| value.is_none());
    let missing = Vec::from_iter(missing.map(|(&candidate, _)| candidate));
    let built = summarised(catalog, &missing, form, may_relight, |candidate, summary| {
        let (scope, key) = filing(candidate);
        catalog.cache.insert(scope, key, make(summary))
    })?;
    let mut built = built.into_iter();
    Ok(known.into_iter().filter_map(|value| value.or_else(|| built.next())).collect())
}

/// What `make` makes of each candidate and its summary. Sectors that are right angles apart are summarised together.
pub(super) fn summarised<T: Send>(
    catalog: Catalog<'_>,
    candidates: &[usize],
    form: Form,
    may_relight: bool,
    make: impl Fn(usize, Summary) -> T + Sync,
) -> Result<Vec<T>> {
    let step = Sector::to_next_quarter(catalog.settings.turn).filter(|_| !form.is_stroke);
    // Each candidate as the one of its identity in the first quarter, and the right angles from that.
    let mut turned = Vec::from_iter(candidates.iter().enumerate().map(|(place, &candidate)| {
        let quarters = step.map_or(0, |step| candidate % sectors(catalog) / step);
        (candidate - quarters * step.unwrap_or(0), quarters, place)
    }));
    turned.sort_unstable();
    let made = parallel::map("preparing", turned.chunk_by(|a, b| a.0 == b.0), |alike| {
        let (identity, sector) = parts(catalog, alike[0].0)?;
        let quarters = Vec::from_iter(alike.iter().map(|&(_, quarters, _)| quarters));
        let summaries = summarise(identity.samples(), form, (sector, &quarters), may_relight);
        let places = alike.iter().map(|&(.., place)| place).zip(summaries);
        Ok(Vec::from_iter(places.map(|(place, summary)| (place, make(candidates[place], summary)))))
    })?;
    let mut made = Vec::from_iter(made.into_iter().flatten());
    made.sort_unstable_by_key(|(place, _)| *place);
    Ok(made.into_iter().map(|(_, value)| value).collect())
}
