//! Scores a large gallery's identities in the order of the first pass, for as long as one could still win.

use std::collections::BTreeMap;

use super::first_pass::FirstPass;
use super::scorer::{Question, Scorer};
use super::sketch;
use crate::algebra::{mean, median};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::search::{Cosines, Scored};
use crate::stage::describe::form::Form;
use crate::stage::join::{ScoreTable, total};
use crate::stage::model::index::sectors;

/// The winner, its rivals, and enough more to tell what a cosine is worth.
const SHORTEST: usize = 6;
/// A query that nothing fits well would otherwise go through the whole gallery.
const LONGEST: usize = crate::catalog::SCORED_IN_FULL;
/// A candidate's score rarely exceeds what its cosine promises by this much.
const MARGIN: f64 = 1.0;
/// Below this cosine, even the nearest identity's mean is unlike the query, as under a new pose or
/// light. The order then says little, and the margin widens at this rate.
const FAMILIAR: f64 = 0.8;
const WIDENING: f64 = 50.0;

/// The form in which a question meets the first pass.
pub(crate) fn first_pass_form(question: &Question<'_>) -> Form {
    if question.forms().all(|form| form.is_stroke) {
        return Form::STROKE;
    }
    sketch::form_for(median(question.forms().map(|form| form.side)).unwrap_or(0))
}

/// Fills each question's table with at least `top` identities.
pub(crate) fn score(
    catalog: Catalog<'_>,
    questions: &[Question<'_>],
    top: usize,
    scorer: &mut Scorer<'_>,
) -> Result<()> {
    let mut by_form: BTreeMap<Form, Vec<usize>> = BTreeMap::new();
    for (number, question) in questions.iter().enumerate() {
        by_form.entry(first_pass_form(question)).or_default().push(number);
    }
    by_form.into_iter().try_for_each(|(form, numbers)| {
        let tracks: Vec<_> = numbers.iter().map(|&number| questions[number]).collect();
        FirstPass::of(catalog, form)?.scan(&tracks, |track, cosines| {
            descend(scorer, numbers[track], &cosines, top, sectors(catalog))
        })
    })
}

fn descend(
    scorer: &mut Scorer<'_>,
    question: usize,
    cosines: &Cosines<'_>,
    top: usize,
    sectors: usize,
) -> Result<()> {
    // Neighbouring sectors of one identity come close together, and only one of them counts.
    let top = top.saturating_mul(sectors);
    let (mut candidates, mut scored, mut wanted) = (Vec::new(), 0, SHORTEST * sectors);
    while wanted > scored {
        if candidates.len() <= wanted {
            candidates = cosines.nearest(4 * wanted);
            wanted = wanted.min(candidates.len());
        }
        let next: Vec<usize> =
            candidates[scored..wanted].iter().map(|candidate| candidate.index).collect();
        scorer.score(question..question + 1, &next)?;
        scored = wanted;
        wanted =
            could_win(&scorer.tables[question], &candidates).min(scored + scored / 2).min(LONGEST);
    }
    // Further matches are no rivals, so that asking for more leaves the confidence as it is.
    scorer.tables[question].judged = scored;
    if top > scored {
        let rest: Vec<usize> =
            cosines.nearest(top)[scored..].iter().map(|candidate| candidate.index).collect();
        scorer.score(question..question + 1, &rest)?;
    }
    Ok(())
}

/// How many of the candidates have a chance, going by those that the table has scored.
///
/// A full score is about `−log(1 − cosine)` plus a constant that depends on the query.
fn could_win(table: &ScoreTable, candidates: &[Scored]) -> usize {
    let promise = |candidate: &Scored| -(1.0 - candidate.score).max(1e-3).ln();
    let votes: f32 = table.votes.iter().sum();
    let by_identity = table.scores.chunks_exact(table.forms.len());
    let scores: Vec<f64> = by_identity
        .map(|frames| (table.weighed(frames.iter().map(total)) / votes).into())
        .collect();
    let constant =
        mean(scores.iter().zip(candidates).map(|(score, candidate)| score - promise(candidate)));
    let best = scores.iter().copied().fold(f64::MIN, f64::max);
    let margin = MARGIN + WIDENING * (FAMILIAR - candidates[0].score).max(0.0);
    candidates.partition_point(|candidate| promise(candidate) + constant + margin > best)
}
