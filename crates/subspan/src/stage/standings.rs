//! One order of identities, from a query's scores in several forms.
//!
//! An identity that was enrolled in grey, or from tiny crops, can be compared only in grey or at that
//! size. So any two identities are compared in the richest form that both have, and the winner is the
//! one that beats its nearest rival by most. A stranger thus gets one try, however many forms there are.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::catalog::Catalog;
use crate::search::{Scored, best};
use crate::stage::describe::form::Form;
use crate::stage::join::{Joined, ScoreTable, total};
use crate::stage::model::index::sectors;

/// A query's scores in one form.
pub(crate) struct Heat<'a> {
    pub limit: Form,
    pub by_candidate: &'a ScoreTable,
    pub by_identity: Cow<'a, ScoreTable>,
    pub joined: Joined,
}

/// Identities and their scores, in no order.
pub(crate) struct Standings {
    /// The heat in the winner's own form.
    pub heat: usize,
    /// Those that bear on the decision.
    pub judged: Vec<Scored>,
    /// Those that were scored only to give more matches.
    pub others: Vec<Scored>,
}

impl<'a> Heat<'a> {
    pub fn new(catalog: Catalog<'_>, limit: Form, by_candidate: &'a ScoreTable) -> Self {
        let by_identity = by_candidate.by_identity(sectors(catalog));
        Self { limit, by_candidate, joined: by_identity.join(), by_identity }
    }

    pub fn row_of(&self, identity: usize) -> Option<usize> {
        self.by_identity.candidates.iter().position(|&other| other == identity)
    }

    /// The deviation of a row's score from frame to frame.
    pub fn spread(&self, row: usize) -> f32 {
        let mean = total(&self.joined.scores[row]);
        let weighed = self.by_identity.totals(row).zip(&self.joined.weights);
        weighed.map(|(score, weight)| weight * (score - mean).powi(2)).sum::<f32>().sqrt()
    }

    fn scored(&self) -> impl Iterator<Item = Scored> {
        let scores = self.by_identity.candidates.iter().zip(&self.joined.scores);
        scores.map(|(&index, scores)| Scored { index, score: total(scores).into() })
    }

    fn judged(&self) -> impl Iterator<Item = Scored> {
        self.scored().take(self.by_identity.judged)
    }

    fn others(&self) -> impl Iterator<Item = Scored> {
        self.scored().skip(self.by_identity.judged)
    }
}

impl Standings {
    /// `own_form` gives the form that an identity shares with the query.
    pub fn new(heats: &[Heat<'_>], own_form: impl Fn(usize) -> Form) -> Self {
        let as_scored = |heat: usize| Self {
            heat,
            judged: heats[heat].judged().collect(),
            others: heats[heat].others().collect(),
        };
        if heats.len() == 1 {
            return as_scored(0);
        }
        let contenders = heats.iter().enumerate().filter_map(|(number, heat)| {
            let own = heat.judged().filter(|scored| own_form(scored.index) == heat.limit);
            let first = *best(own.map(|scored| (scored.index, scored.score)), 1).first()?;
            let judged = against(first, heats, &own_form);
            let nearest = judged[1..].iter().map(|rival| rival.score).fold(f64::MIN, f64::max);
            Some((first.score - nearest, number, judged))
        });
        let Some((_, heat, mut judged)) = contenders.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return as_scored(heats.len() - 1);
        };
        // If every contender is beaten by some rival, the one that is beaten by least ties with it.
        let top = judged[0].score;
        judged[1..].iter_mut().for_each(|rival| rival.score = rival.score.min(top.next_down()));
        let mut rest: HashMap<usize, Scored> =
            heats[heat].scored().map(|scored| (scored.index, scored)).collect();
        for scored in &judged {
            rest.remove(&scored.index);
        }
        Self { heat, judged, others: rest.into_values().collect() }
    }
}

/// `first`, then each rival as far behind it as it is in the form that the two share.
fn against(first: Scored, heats: &[Heat<'_>], own_form: impl Fn(usize) -> Form) -> Vec<Scored> {
    let mut all = vec![first];
    for heat in heats {
        // One that a shortlist has left out is no better than those on it.
        let lowest = || heat.judged().map(|scored| scored.score).fold(f64::MAX, f64::min);
        let own = heat
            .judged()
            .find(|scored| scored.index == first.index)
            .map_or_else(lowest, |own| own.score);
        let rivals = heat.judged().filter(|rival| {
            rival.index != first.index
                && own_form(first.index).shared(own_form(rival.index)) == heat.limit
        });
        all.extend(
            rivals.map(|rival| Scored { score: first.score - (own - rival.score), ..rival }),
        );
    }
    all
}
