//! Scores a gallery in steps, each dearer than the last and for fewer candidates.
//!
//! 1. In a large gallery, the [first pass](super::first_pass) picks the candidates nearest to the query.
//! 2. A few rows of each one's model [promise](super::probe) a score, which puts them in order.
//! 3. They are scored in full in that order, for as long as one could still win, or come close behind.

use std::collections::{BTreeMap, HashSet};

use super::first_pass::FirstPass;
use super::plan::Plan;
use super::probe::Probe;
use super::scorer::{Question, Scorer};
use super::sketch;
use crate::algebra::{mean, median};
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::search::{Cosines, Scored, best};
use crate::stage::describe::form::Form;
use crate::stage::join::{ScoreTable, total};
use crate::stage::model::index::{candidates, candidates_of, sectors};

/// The first pass hands on at least `NARROWEST` candidates, and all whose distance (1 − cosine) is within
/// `1 + REACH` times the nearest one's. At 0.2 it loses the winner for one query in a hundred.
const NARROWEST: usize = 32;
const REACH: f64 = 0.3;
/// An identity that may turn is usually near in so many of its sectors, which all take a place.
const NEAR_SECTORS: usize = 2;
/// Below this cosine, even the nearest identity's mean is unlike the query, as under a new pose or
/// light. The order then says little, and the reach widens at this rate.
const FAMILIAR: f64 = 0.8;
const WIDENING: f64 = 50.0;
/// For a familiar query, the list grows to at most so many times its least length. The winner is not further down.
const MOST_IF_FAMILIAR: usize = 5;
/// A candidate's promise is an estimate of its score. This puts promises on the scale of full scores.
const SLOPE: f64 = 1.25;
/// A score rarely exceeds its promise by more than `MARGIN`, or than this many standard deviations of
/// the errors so far.
const MARGIN: f64 = 0.45;
const MARGIN_IN_DEVIATIONS: f64 = 3.5;
/// The search for the runner-up stops this far behind the winner, plus the margin. Stopping sooner
/// misses it more often, and the confidence is then too high.
const CLEAR_GAP: f64 = 1.0;
/// A query that nothing fits well would otherwise go through the whole gallery.
const LONGEST: usize = 512;
/// When only some identities may be named, this many of them are scored in full, however low their promises.
const CHOSEN: usize = 32;

/// The form in which a question meets the first pass.
pub(crate) fn first_pass_form(question: &Question<'_>) -> Form {
    if question.forms().all(|form| form.is_stroke) {
        return Form::STROKE;
    }
    sketch::form_for(median(question.forms().map(|form| form.side)).unwrap_or(0))
}

/// Fills each question's table as the plan says.
pub(crate) fn score(
    catalog: Catalog<'_>,
    questions: &[Question<'_>],
    plan: Plan,
    scorer: &mut Scorer<'_>,
) -> Result<()> {
    let probes = Vec::from_iter((0..questions.len()).map(|number| scorer.probe(number)));
    let list = |number: usize| List {
        catalog,
        number,
        question: &questions[number],
        probe: &probes[number],
        plan,
        cosines: None,
    };
    if catalog.len() <= LARGE_GALLERY {
        return (0..questions.len()).try_for_each(|number| list(number).fill(scorer));
    }
    let mut by_form: BTreeMap<Form, Vec<usize>> = BTreeMap::new();
    for (number, question) in questions.iter().enumerate() {
        by_form.entry(first_pass_form(question)).or_default().push(number);
    }
    by_form.into_iter().try_for_each(|(form, numbers)| {
        let tracks: Vec<_> = numbers.iter().map(|&number| questions[number]).collect();
        let edges = numbers.iter().map(|&number| probes[number].mean_edges(form)).collect();
        FirstPass::of(catalog, form)?.scan(&tracks, edges, |track, cosines| {
            List { cosines: Some(&cosines), ..list(numbers[track]) }.fill(scorer)
        })
    })
}

/// One question's shortlist.
struct List<'a> {
    catalog: Catalog<'a>,
    number: usize,
    question: &'a Question<'a>,
    probe: &'a Probe,
    plan: Plan,
    /// Only in a large gallery.
    cosines: Option<&'a Cosines<'a>>,
}

impl List<'_> {
    fn fill(&self, scorer: &mut Scorer<'_>) -> Result<()> {
        let sectors = sectors(self.catalog);
        let promising = self.by_promise(&self.within_reach())?;
        let Plan { shortest, top, .. } = self.plan;
        // Neighbouring sectors of one identity come close together, and only one of them counts.
        let (mut scored, mut wanted) = (0, holding(&promising, shortest, sectors));
        while wanted > scored {
            self.add(scorer, promising[scored..wanted].iter().map(|found| found.index))?;
            scored = wanted;
            wanted = could_count(&scorer.tables[self.number], &promising, sectors)
                .min(scored + scored / 2)
                .min(LONGEST);
        }
        self.add(scorer, self.question.frames.iter().flat_map(|cuts| &cuts.leads).copied())?;
        let chosen = self
            .question
            .choice
            .identities(self.catalog)
            .map(|chosen| candidates(self.catalog, chosen));
        let add_chosen = |scorer: &mut Scorer<'_>, chosen: &[usize], count: usize| {
            let count = count.saturating_mul(sectors);
            let nearest = match self.cosines {
                Some(cosines) => cosines.nearest_among(count, chosen),
                None => self.by_promise(chosen)?,
            };
            self.add(scorer, nearest.iter().take(count).map(|found| found.index))
        };
        chosen.iter().try_for_each(|chosen| add_chosen(scorer, chosen, CHOSEN))?;
        // Further matches are no rivals, so that asking for more changes neither the first nor the confidence.
        scorer.tables[self.number].judged = scorer.tables[self.number].candidates.len();
        match chosen {
            Some(chosen) => add_chosen(scorer, &chosen, top),
            None if top <= shortest => Ok(()),
            None if top.saturating_mul(sectors) <= promising.len() => self.add(
                scorer,
                promising[..holding(&promising, top, sectors)].iter().map(|found| found.index),
            ),
            None => self.add(scorer, self.nearest(top.saturating_mul(sectors)).into_iter()),
        }
    }

    /// The candidates that the first pass hands on, or all if there is none.
    fn within_reach(&self) -> Vec<usize> {
        let Some(cosines) = self.cosines else { return self.all() };
        let left_out = candidates_of(self.catalog, self.question.choice.without);
        let fewest = NARROWEST.max(self.plan.shortest) * sectors(self.catalog).min(NEAR_SECTORS);
        let mut nearest = cosines.nearest_without(fewest, &left_out);
        let greatest = nearest[0].score;
        let reach = REACH + WIDENING * (FAMILIAR - greatest).max(0.0);
        let floor = 1.0 - (1.0 - greatest) * (1.0 + reach);
        // Few queries need more, and each look costs as much as it is long.
        let longer = [
            Some(LONGEST.min(MOST_IF_FAMILIAR * fewest)),
            (greatest < FAMILIAR).then_some(LONGEST),
        ];
        for count in longer.into_iter().flatten() {
            if nearest[nearest.len() - 1].score >= floor {
                nearest = cosines.nearest_without(count, &left_out);
            }
        }
        nearest.truncate(nearest.partition_point(|found| found.score >= floor).max(fewest));
        self.admitted(nearest.iter().map(|found| found.index))
    }

    /// So many candidates from the first pass, or all if there is none.
    fn nearest(&self, count: usize) -> Vec<usize> {
        let Some(cosines) = self.cosines else { return self.all() };
        let left_out = candidates_of(self.catalog, self.question.choice.without);
        self.admitted(cosines.nearest_without(count, &left_out).iter().map(|found| found.index))
    }

    fn all(&self) -> Vec<usize> {
        self.admitted(0..self.catalog.len() * sectors(self.catalog))
    }

    fn admitted(&self, candidates: impl Iterator<Item = usize>) -> Vec<usize> {
        candidates.filter(|&candidate| self.admits(candidate)).collect()
    }

    fn admits(&self, candidate: usize) -> bool {
        let identity = candidate / sectors(self.catalog);
        Some(identity) != self.question.choice.without
            && (self.question.admits_all
                || self.question.limit.is_filled_by(self.catalog.entry(identity).shape))
    }

    fn by_promise(&self, candidates: &[usize]) -> Result<Vec<Scored>> {
        let promises = self.probe.promises(self.catalog, self.plan.source, candidates)?;
        let scaled = promises.into_iter().map(|promise| SLOPE * f64::from(promise));
        Ok(best(candidates.iter().copied().zip(scaled), candidates.len()))
    }

    /// Scores those of some candidates that have not been.
    fn add(&self, scorer: &mut Scorer<'_>, candidates: impl Iterator<Item = usize>) -> Result<()> {
        let candidates = candidates.filter(|&candidate| self.admits(candidate));
        let mut known: HashSet<usize> =
            scorer.tables[self.number].candidates.iter().copied().collect();
        let new = Vec::from_iter(candidates.filter(|&candidate| known.insert(candidate)));
        if new.is_empty() { Ok(()) } else { scorer.score(self.number..self.number + 1, &new) }
    }
}

/// How many of the first candidates it takes to have so many identities.
fn holding(candidates: &[Scored], identities: usize, sectors: usize) -> usize {
    if sectors == 1 {
        return identities.min(candidates.len());
    }
    let mut seen = HashSet::new();
    let is_one_more =
        |found: &Scored| seen.insert(found.index / sectors) && seen.len() == identities;
    candidates.iter().position(is_one_more).map_or(candidates.len(), |last| last + 1)
}

/// How many of the candidates have a chance, going by the first ones, which the table has scored.
///
/// A full score is about its promise plus a constant that depends on the query.
fn could_count(table: &ScoreTable, candidates: &[Scored], sectors: usize) -> usize {
    let votes: f32 = table.votes.iter().sum();
    let by_identity = table.scores.chunks_exact(table.forms.len());
    let scores: Vec<f64> = by_identity
        .map(|frames| (table.weighed(frames.iter().map(total)) / votes).into())
        .collect();
    let excesses =
        || scores.iter().zip(candidates).map(|(score, candidate)| score - candidate.score);
    let constant = mean(excesses());
    let deviation = mean(excesses().map(|excess| (excess - constant).powi(2))).sqrt();
    let leaders = best(scores.iter().copied().enumerate(), sectors + 1);
    let identity = |leader: &Scored| candidates[leader.index].index / sectors;
    let runner_up = leaders.iter().find(|other| identity(other) != identity(&leaders[0]));
    let rival = runner_up.map_or(f64::MIN, |found| found.score).max(leaders[0].score - CLEAR_GAP);
    let floor = rival - MARGIN.max(MARGIN_IN_DEVIATIONS * deviation);
    candidates.partition_point(|candidate| candidate.score + constant > floor)
}
