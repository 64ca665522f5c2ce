//! Scores a large gallery's identities in the order of the first pass, for as long as one could
//! still win, or come close behind the winner.

use std::collections::{BTreeMap, HashSet};

use super::first_pass::FirstPass;
use super::scorer::{Question, Scorer};
use super::sketch;
use crate::algebra::{mean, median};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::query::Choice;
use crate::search::{Cosines, Scored, best};
use crate::stage::describe::form::Form;
use crate::stage::join::{ScoreTable, total};
use crate::stage::model::index::{candidates, sectors};

/// The winner, its rivals, and enough more to tell what a cosine is worth.
const SHORTEST: usize = 6;
/// A query that nothing fits well would otherwise go through the whole gallery.
const LONGEST: usize = crate::catalog::SCORED_IN_FULL;
/// A candidate's score rarely exceeds what its cosine promises by this much.
const MARGIN: f64 = 1.0;
/// The search for the runner-up stops this far behind the winner, plus the margin. Stopping sooner
/// misses it for one query in twenty, whose confidence is then too high.
const CLEAR_GAP: f64 = 1.0;
/// Of the identities that may be named, so many are scored, whatever their cosines.
const CHOSEN: usize = 32;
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
            descend(catalog, scorer, (numbers[track], tracks[track].choice), &cosines, top)
        })
    })
}

fn descend(
    catalog: Catalog<'_>,
    scorer: &mut Scorer<'_>,
    (question, choice): (usize, &Choice),
    cosines: &Cosines<'_>,
    top: usize,
) -> Result<()> {
    // Neighbouring sectors of one identity come close together, and only one of them counts.
    let sectors = sectors(catalog);
    let is_enrolled = |candidate: &usize| Some(candidate / sectors) != choice.without;
    let add = |scorer: &mut Scorer<'_>, more: &[Scored]| {
        let known: HashSet<usize> = scorer.tables[question].candidates.iter().copied().collect();
        let new: Vec<usize> =
            more.iter().map(|found| found.index).filter(|index| !known.contains(index)).collect();
        scorer.score(question..question + 1, &new)
    };
    let (mut nearest, mut scored, mut wanted) = (Vec::new(), 0, SHORTEST * sectors);
    while wanted > scored {
        if nearest.len() <= wanted {
            nearest = cosines.nearest_of(4 * wanted, is_enrolled);
            wanted = wanted.min(nearest.len());
        }
        let next: Vec<usize> = nearest[scored..wanted].iter().map(|found| found.index).collect();
        scorer.score(question..question + 1, &next)?;
        scored = wanted;
        wanted = could_count(&scorer.tables[question], &nearest, sectors)
            .min(scored + scored / 2)
            .min(LONGEST);
    }
    let chosen = choice.identities(catalog).map(|chosen| candidates(catalog, chosen));
    if let Some(chosen) = &chosen {
        add(scorer, &cosines.nearest_among(CHOSEN * sectors, chosen.iter().copied()))?;
    }
    // Further matches are no rivals, so that asking for more changes neither the first nor the confidence.
    scorer.tables[question].judged = scorer.tables[question].candidates.len();
    let top = top.saturating_mul(sectors);
    match chosen {
        Some(chosen) => add(scorer, &cosines.nearest_among(top, chosen.into_iter())),
        None if top > scored => add(scorer, &cosines.nearest_of(top, is_enrolled)),
        None => Ok(()),
    }
}

/// How many of the candidates have a chance, going by those that the table has scored.
///
/// A full score is about `−log(1 − cosine)` plus a constant that depends on the query.
fn could_count(table: &ScoreTable, candidates: &[Scored], sectors: usize) -> usize {
    let promise = |candidate: &Scored| -(1.0 - candidate.score).max(1e-3).ln();
    let votes: f32 = table.votes.iter().sum();
    let by_identity = table.scores.chunks_exact(table.forms.len());
    let scores: Vec<f64> = by_identity
        .map(|frames| (table.weighed(frames.iter().map(total)) / votes).into())
        .collect();
    let constant =
        mean(scores.iter().zip(candidates).map(|(score, candidate)| score - promise(candidate)));
    let leaders = best(scores.iter().copied().enumerate(), sectors + 1);
    let identity = |leader: &Scored| candidates[leader.index].index / sectors;
    let runner_up = leaders.iter().find(|other| identity(other) != identity(&leaders[0]));
    let rival = runner_up.map_or(f64::MIN, |found| found.score).max(leaders[0].score - CLEAR_GAP);
    let margin = MARGIN + WIDENING * (FAMILIAR - candidates[0].score).max(0.0);
    let floor = (leaders[0].score - margin).min(rival - MARGIN);
    candidates.partition_point(|candidate| promise(candidate) + constant > floor)
}
