//! Scores fitted queries, a batch at a time, and has each one judged.

use std::collections::{BTreeMap, BTreeSet};

use super::judge::{Asked, judge};
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::method::Ranking;
use crate::options::Options;
use crate::parallel;
use crate::stage::describe::form::Form;
use crate::stage::join::ScoreTable;
use crate::stage::model::brief::Briefs;
use crate::stage::model::index::{Index, candidates, sectors};
use crate::stage::score::first_pass::FirstPass;
use crate::stage::score::plan::Plan;
use crate::stage::score::probe::Source;
use crate::stage::score::scorer::{Question, Scorer};
use crate::stage::score::shortlist;
use crate::stage::standings::Heat;
use crate::stage::twins;

/// Frames that go through the kernels together. With more, their cuts outgrow the cache.
const FRAMES_A_BATCH: usize = 48;
/// A shortlist stops soon after the runner-up. If that is the winner's twin, the right twin may lie further
/// down, and so do their rivals. The query is then scored again, against so many identities.
const AMONG_TWINS: usize = 2 * twins::MOST;

pub(super) fn answer(
    catalog: Catalog<'_>,
    asked: &[Asked<'_>],
    options: &Options,
) -> Result<Vec<Ranking>> {
    let mut frames = 0;
    let fills_batch = |asked: &Asked<'_>| {
        frames += asked.poses.len();
        frames >= FRAMES_A_BATCH && std::mem::take(&mut frames) > 0
    };
    let batches: Vec<&[Asked<'_>]> = asked.split_inclusive(fills_batch).collect();
    let plan = |limit: Form| Plan::new(catalog, options, limit);
    if batches.len() > 1 {
        prepare(catalog, asked, &plan)?;
    }
    let longer = |limit: Form| Some(plan(limit)?.of_at_least(AMONG_TWINS));
    let rankings = parallel::map("comparing", batches, |batch| {
        let mut rankings = rank(catalog, batch, &plan, options)?;
        for (ranking, asked) in rankings.iter_mut().zip(batch.chunks(1)) {
            let mut questions = asked[0].questions.iter();
            if ranking.has_twins && questions.any(|question| plan(question.limit).is_some()) {
                *ranking = rank(catalog, asked, &longer, options)?.remove(0);
            }
        }
        Ok(rankings)
    })?;
    Ok(rankings.into_iter().flatten().collect())
}

fn rank(
    catalog: Catalog<'_>,
    batch: &[Asked<'_>],
    plan: &dyn Fn(Form) -> Option<Plan>,
    options: &Options,
) -> Result<Vec<Ranking>> {
    let mut by_limit: BTreeMap<Form, Vec<Question<'_>>> = BTreeMap::new();
    for question in batch.iter().flat_map(|asked| &asked.questions) {
        by_limit.entry(question.limit).or_default().push(*question);
    }
    let mut tables = BTreeMap::new();
    for (limit, questions) in by_limit {
        tables.insert(limit, score(catalog, &questions, plan(limit))?.into_iter());
    }
    let judged = |asked: &Asked<'_>| {
        let own = asked.questions.iter().filter_map(|question| {
            Some((question.limit, tables.get_mut(&question.limit)?.next()?))
        });
        let own = Vec::from_iter(own.filter(|(_, table)| !table.candidates.is_empty()));
        let heats =
            Vec::from_iter(own.iter().map(|(limit, table)| Heat::new(catalog, *limit, table)));
        judge(catalog, asked, &heats, options)
    };
    batch.iter().map(judged).collect()
}

/// Builds what all batches share, so that no two threads build it at once.
fn prepare(
    catalog: Catalog<'_>,
    asked: &[Asked<'_>],
    plan: &dyn Fn(Form) -> Option<Plan>,
) -> Result<()> {
    let questions = || asked.iter().flat_map(|asked| &asked.questions);
    let forms =
        questions().flat_map(|question| question.forms().map(|form| (form, question.limit)));
    for (form, limit) in forms.collect::<BTreeSet<_>>() {
        let index = Index::of(catalog, form)?;
        match plan(limit).map(|plan| plan.source) {
            Some(Source::Models) => drop(index.models(catalog, &filling(catalog, limit))?),
            Some(Source::Briefs) => drop(Briefs::of(catalog, &index)?),
            None => {}
        }
    }
    if catalog.len() > LARGE_GALLERY {
        let shortlisted = questions().filter(|question| plan(question.limit).is_some());
        for form in shortlisted.map(shortlist::first_pass_form).collect::<BTreeSet<_>>() {
            FirstPass::of(catalog, form)?;
        }
    }
    Ok(())
}

/// A table for each of some questions that have one limit. It holds only identities that can fill that form.
fn score(
    catalog: Catalog<'_>,
    questions: &[Question<'_>],
    plan: Option<Plan>,
) -> Result<Vec<ScoreTable>> {
    let mut scorer = Scorer::new(catalog, questions)?;
    if let Some(plan) = plan {
        shortlist::score(catalog, questions, plan, &mut scorer)?;
        return Ok(scorer.tables);
    }
    scorer.score(0..questions.len(), &filling(catalog, questions[0].limit))?;
    for (table, question) in scorer.tables.iter_mut().zip(questions) {
        if let Some(identity) = question.choice.without {
            table.remove(identity, sectors(catalog));
        }
    }
    Ok(scorer.tables)
}

/// The candidates of the identities that can fill a form.
fn filling(catalog: Catalog<'_>, form: Form) -> Vec<usize> {
    let fills = |&identity: &usize| form.is_filled_by(catalog.entry(identity).shape);
    candidates(catalog, (0..catalog.len()).filter(fills))
}
