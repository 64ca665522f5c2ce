//! Ranks a gallery by one of the papers' similarities, and adds the "unknown" that they lack.

use std::collections::BTreeMap;

use super::similarity::{QueryKind, Similarities, Similarity};
use super::{Ranker, Ranking};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::identity::Identity;
use crate::options::Options;
use crate::query::{Choice, Content, Query};
use crate::search::best;
use crate::stage::decide::left_out::{LeadOfStrangers, RIVALS, lead, log_odds};

/// Similarities held at once; larger batches are split.
const SCORES_AT_ONCE: usize = 1 << 23;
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
                leads_of_strangers(self.0, catalog, stranger_kind, options)
            })?;
            for positions in positions.chunks(1 + SCORES_AT_ONCE / catalog.len()) {
                let batch: Vec<&Query> =
                    positions.iter().map(|&position| queries[position]).collect();
                let Similarities { rows, note } = self.0(catalog, kind, &batch, options)?;
                for ((&position, query), row) in positions.iter().zip(batch).zip(rows) {
                    let ranking = row.map(|row| Ranking {
                        note,
                        ..ranking(catalog, &row, query, &strangers, options.top)
                    });
                    rankings.push((position, ranking));
                }
            }
        }
        rankings.sort_by_key(|(position, _)| *position);
        Ok(rankings.into_iter().map(|(_, ranking)| ranking).collect())
    }
}

fn ranking(
    catalog: Catalog<'_>,
    similarities: &[f64],
    query: &Query,
    strangers: &LeadOfStrangers,
    top: usize,
) -> Ranking {
    let enrolled = || {
        similarities
            .iter()
            .copied()
            .enumerate()
            .filter(|(index, _)| Some(*index) != query.choice.without)
    };
    let leaders = best(enrolled(), RIVALS + 2);
    let matches = best(
        enrolled().filter(|(index, _)| query.choice.allows(&catalog.entry(*index).label)),
        top,
    );
    let mut evidence = strangers.evidence(&leaders);
    if matches[0].index != leaders[0].index {
        evidence = evidence.for_one_behind(log_odds(&leaders[0], &matches[0]));
    }
    Ranking { matches, best_score: leaders[0].score, evidence, ..Ranking::none() }
}

fn leads_of_strangers(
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
            flaw: None,
            choice: Choice::default(),
        });
    }
    let rows = similarities(catalog, kind, &strangers.iter().collect::<Vec<_>>(), options)?.rows;
    let leads = members.iter().zip(rows).filter_map(|(own, row)| {
        let others =
            best(row.ok()?.into_iter().enumerate().filter(|(index, _)| index != own), 1 + RIVALS);
        (others.len() > 1).then(|| lead(&others[0], &others[1..]))
    });
    Ok(LeadOfStrangers::fit(leads))
}
