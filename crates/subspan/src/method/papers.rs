//! Ranks a gallery by one of the papers' similarities, and adds the "unknown" that they lack.
//!
//! The evidence for a match is its lead: the log of how much further away the next three identities
//! are. It is compared with the leads that enrolled identities get when they are left out.

use std::collections::BTreeMap;

use super::similarity::{QueryKind, Similarities, Similarity};
use super::{Ranker, Ranking};
use crate::algebra::mean;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Identity;
use crate::options::Options;
use crate::query::{Content, Query};
use crate::search::{Scored, best};
use crate::stage::decide::LeadOfStrangers;

/// Similarities held at once; larger batches are split.
const SCORES_AT_ONCE: usize = 1 << 23;
const RUNNERS_UP: usize = 3;
const STRANGERS: usize = 48;
/// Past this, more frames hardly change what a stranger's track looks like.
const STRANGER_FRAMES: usize = 16;

/// One of the papers' methods.
pub(super) struct Paper(pub Similarity);

impl Ranker for Paper {
    fn rank(
        &self,
        catalog: Catalog<'_>,
        queries: &[&Query],
        options: &Options,
    ) -> Result<Vec<Result<Ranking>>> {
        let mut by_kind: BTreeMap<QueryKind, Vec<usize>> = BTreeMap::new();
        for (position, query) in queries.iter().enumerate() {
            let kind = match query.basis() {
                Some(basis) => {
                    QueryKind { shape: basis.shape(), count: basis.rank(), is_basis: true }
                }
                None => QueryKind {
                    shape: Frame::common_shape(query.frames()),
                    count: query.frames().len(),
                    is_basis: false,
                },
            };
            by_kind.entry(kind).or_default().push(position);
        }
        let mut rankings = Vec::new();
        for (kind, positions) in by_kind {
            let stranger_kind = QueryKind { count: kind.count.min(STRANGER_FRAMES), ..kind };
            let key = (stranger_kind, options.method, options.kernel, options.rank, options.center);
            let strangers = catalog.cache.get_or_build(catalog.on_gallery(), key, || {
                calibrate(self.0, catalog, stranger_kind, options)
            })?;
            for positions in positions.chunks(1 + SCORES_AT_ONCE / catalog.len()) {
                let batch: Vec<&Query> =
                    positions.iter().map(|&position| queries[position]).collect();
                let Similarities { rows, note } = self.0(catalog, kind, &batch, options)?;
                rankings.extend(positions.iter().copied().zip(rows.into_iter().map(|row| {
                    let matches =
                        best(row?.into_iter().enumerate(), options.top.max(1 + RUNNERS_UP));
                    Ok(Ranking {
                        confidence: strangers.confidence(lead(&matches)),
                        matches,
                        note,
                        found: None,
                    })
                })));
            }
        }
        rankings.sort_by_key(|(position, _)| *position);
        Ok(rankings.into_iter().map(|(_, ranking)| ranking).collect())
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

fn calibrate(
    similarities: Similarity,
    catalog: Catalog<'_>,
    kind: QueryKind,
    options: &Options,
) -> Result<LeadOfStrangers> {
    let members = &catalog.roster.cohort[..catalog.roster.cohort.len().min(STRANGERS)];
    let mut strangers = Vec::new();
    for &index in members {
        let content = match &*catalog.identity(index, kind.count)? {
            Identity::Basis(basis) => Content::Basis(basis.truncated(kind.count)),
            Identity::Samples(samples) => {
                let shrunk = samples
                    .iter()
                    .take(kind.count)
                    .map(|sample| sample.frame().conformed(kind.shape, options.kernel));
                Content::frames(shrunk.collect())
            }
        };
        strangers.push(Query {
            content,
            frames_read: kind.count,
            size: kind.shape.size,
            only_strokes: None,
        });
    }
    let rows = similarities(catalog, kind, &strangers.iter().collect::<Vec<_>>(), options)?.rows;
    let leads = members.iter().zip(rows).filter_map(|(own, row)| {
        let others = best(
            row.ok()?.into_iter().enumerate().filter(|(index, _)| index != own),
            1 + RUNNERS_UP,
        );
        (others.len() > 1).then(|| lead(&others))
    });
    Ok(LeadOfStrangers::fit(leads))
}
