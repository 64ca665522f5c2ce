//! Ranks a gallery by one of the papers' similarities, and adds the "unknown" that they lack.
//!
//! The evidence for a match is its lead: the log of how much further away the next three identities
//! are. It is compared with the leads that enrolled identities get when they are left out.

use std::collections::BTreeMap;

use super::{Method, Note, Options, Ranking, cross_scale, morphing};
use crate::algebra::mean;
use crate::catalog::Catalog;
use crate::decision::LeadOfStrangers;
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Identity;
use crate::query::{Content, Query};
use crate::search::{Scored, best};
use crate::shape::Shape;

/// Similarities held at once; larger batches are split.
const SCORES_AT_ONCE: usize = 1 << 23;
const RUNNERS_UP: usize = 3;
const STRANGERS: usize = 48;
/// Past this, more frames hardly change what a stranger's track looks like.
const STRANGER_FRAMES: usize = 16;

/// Queries of one form share their prepared identities and their calibration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Form {
    pub shape: Shape,
    /// Frames, or the directions of a basis.
    pub count: usize,
    pub is_basis: bool,
}

/// For each query, its similarity to every identity: at most 1.
pub(super) struct Similarities {
    pub rows: Vec<Result<Vec<f64>>>,
    pub note: Option<Note>,
}

pub(super) fn rank(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
) -> Result<Vec<Result<Ranking>>> {
    let mut by_form: BTreeMap<Form, Vec<usize>> = BTreeMap::new();
    for (position, query) in queries.iter().enumerate() {
        let form = match query.basis() {
            Some(basis) => Form { shape: basis.shape(), count: basis.rank(), is_basis: true },
            None => Form {
                shape: Frame::common_shape(query.frames()),
                count: query.frames().len(),
                is_basis: false,
            },
        };
        by_form.entry(form).or_default().push(position);
    }
    let mut rankings = Vec::new();
    for (form, positions) in by_form {
        let stranger_form = Form { count: form.count.min(STRANGER_FRAMES), ..form };
        let key = (stranger_form, options.method, options.kernel, options.rank, options.center);
        let strangers = catalog.cache.get_or_build(catalog.on_gallery(), key, || {
            calibrate(catalog, stranger_form, options)
        })?;
        for positions in positions.chunks(1 + SCORES_AT_ONCE / catalog.len()) {
            let batch: Vec<&Query> = positions.iter().map(|&position| queries[position]).collect();
            let Similarities { rows, note } = similarities(catalog, form, &batch, options)?;
            rankings.extend(positions.iter().copied().zip(rows.into_iter().map(|row| {
                let matches = best(row?.into_iter().enumerate(), options.top.max(1 + RUNNERS_UP));
                Ok(Ranking { confidence: strangers.confidence(lead(&matches)), matches, note })
            })));
        }
    }
    rankings.sort_by_key(|(position, _)| *position);
    Ok(rankings.into_iter().map(|(_, ranking)| ranking).collect())
}

fn similarities(
    catalog: Catalog<'_>,
    form: Form,
    queries: &[&Query],
    options: &Options,
) -> Result<Similarities> {
    match options.method {
        Method::Morphing => morphing::similarities(catalog, queries, options),
        _ => cross_scale::similarities(catalog, form, queries, options),
    }
}

fn lead(matches: &[Scored]) -> f64 {
    // Similarities are computed in f32, so smaller distances are rounding.
    let distance = |scored: &Scored| (1.0 - scored.score).max(1e-7).ln();
    match matches {
        [] | [_] => 0.0,
        [first, others @ ..] => {
            mean(others.iter().take(RUNNERS_UP).map(distance)) - distance(first)
        }
    }
}

fn calibrate(catalog: Catalog<'_>, form: Form, options: &Options) -> Result<LeadOfStrangers> {
    let members = &catalog.roster.cohort[..catalog.roster.cohort.len().min(STRANGERS)];
    let mut strangers = Vec::new();
    for &index in members {
        let content = match &*catalog.identity(index, form.count)? {
            Identity::Basis(basis) => Content::Basis(basis.truncated(form.count)),
            Identity::Samples(samples) => {
                let shrunk = samples
                    .iter()
                    .take(form.count)
                    .map(|sample| sample.frame().conformed(form.shape, options.kernel));
                Content::frames(shrunk.collect())
            }
        };
        strangers.push(Query { content, frames_read: form.count, size: form.shape.size });
    }
    let rows = similarities(catalog, form, &strangers.iter().collect::<Vec<_>>(), options)?.rows;
    let leads = members.iter().zip(rows).filter_map(|(own, row)| {
        let others = best(
            row.ok()?.into_iter().enumerate().filter(|(index, _)| index != own),
            1 + RUNNERS_UP,
        );
        (others.len() > 1).then(|| lead(&others))
    });
    Ok(LeadOfStrangers::fit(leads))
}
