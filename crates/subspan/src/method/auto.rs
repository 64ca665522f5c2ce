//! The default method. An identity is a soft subspace of what its samples would look like at the
//! query's resolution, so that only what the query can show is compared.

use std::collections::BTreeSet;

use super::{Note, Ranker, Ranking};
use crate::cache::Cached;
use crate::catalog::{Catalog, Derived, SCORED_IN_FULL};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::parallel;
use crate::query::Query;
use crate::search::best;
use crate::stage::decide::confidence;
use crate::stage::decide::evidence::Winner;
use crate::stage::describe::form::Form;
use crate::stage::describe::sharpness;
use crate::stage::join::{Joined, ScoreTable, total};
use crate::stage::model::index::Index;
use crate::stage::score::first_pass::FirstPass;
use crate::stage::score::scorer::{Question, Scorer};
use crate::stage::score::{shortlist, sketch};

pub(super) struct Auto;

impl Ranker for Auto {
    fn rank(
        &self,
        catalog: Catalog<'_>,
        queries: &[&Query],
        options: &Options,
    ) -> Result<Vec<Result<Ranking>>> {
        rank(catalog, queries, options)
    }

    fn derive(&self, catalog: Catalog<'_>, store: &dyn Derived) -> Result<()> {
        sketch::derive(catalog, store)
    }
}

/// Frames that go through the kernels together.
const FRAMES_A_BATCH: usize = 64;

/// The richest form of each identity, once each.
struct Forms(BTreeSet<Form>);

impl Cached for Forms {
    fn bytes(&self) -> usize {
        size_of::<Form>() * self.0.len()
    }
}

/// Each query is asked once for every form that it shares with some identity: usually just one.
///
/// An identity enrolled in grey or from tiny crops would otherwise lose its own sharp, coloured
/// queries, and win every dull one. So a verdict counts only if it was reached in its winner's form.
fn rank(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
) -> Result<Vec<Result<Ranking>>> {
    let forms = catalog.cache.get_or_build(catalog.on_gallery(), (), || {
        Ok(Forms(catalog.roster.entries.iter().map(|entry| Form::of(entry.shape)).collect()))
    })?;
    let shown = parallel::map("preparing", queries.chunks(FRAMES_A_BATCH), |queries| {
        let forms = |query: &&Query| query.frames().iter().map(sharpness::effective_form).collect();
        Ok(queries.iter().map(forms).collect::<Vec<Vec<Form>>>())
    })?;
    let (mut questions, mut asked) = (Vec::new(), Vec::new());
    for (query, shown) in queries.iter().zip(shown.iter().flatten()) {
        let (frames, richest) = (query.frames(), shown.iter().copied().reduce(Form::either));
        let caps: BTreeSet<Form> = richest
            .iter()
            .flat_map(|&own| forms.0.iter().map(move |form| form.shared(own)))
            .collect();
        asked.push((richest, caps.len()));
        questions.extend(caps.into_iter().map(|cap| Question {
            frames,
            votes: query.votes(),
            shown,
            cap,
        }));
    }
    let mut verdicts = questions.iter().zip(answer(catalog, &questions, options)?);
    let rankings = asked.into_iter().map(|(richest, count)| {
        let standing = |(question, ranking): &(&Question<'_>, Ranking)| {
            let winner = Form::of(catalog.entry(ranking.matches[0].index).shape);
            let counts = richest.is_some_and(|richest| winner.shared(richest) == question.cap);
            if counts { ranking.confidence } else { -ranking.confidence }
        };
        let chosen =
            verdicts.by_ref().take(count).max_by(|a, b| standing(a).total_cmp(&standing(b)));
        chosen.map(|(_, ranking)| ranking).ok_or(Error::NeedsPictures(options.method.name()))
    });
    Ok(rankings.collect())
}

fn answer(
    catalog: Catalog<'_>,
    questions: &[Question<'_>],
    options: &Options,
) -> Result<Vec<Ranking>> {
    let everyone: Option<Vec<usize>> = (options.exhaustive || catalog.len() <= SCORED_IN_FULL)
        .then(|| (0..catalog.len()).collect());
    let (mut batches, mut first, mut frames) = (Vec::new(), 0, 0);
    for (number, question) in questions.iter().enumerate() {
        frames += question.frames.len();
        if frames >= FRAMES_A_BATCH || number + 1 == questions.len() {
            batches.push(&questions[first..=number]);
            (first, frames) = (number + 1, 0);
        }
    }
    // What all batches share is built first, so that no two threads build it at once.
    if batches.len() > 1 {
        for form in questions.iter().flat_map(Question::forms).collect::<BTreeSet<_>>() {
            let index = Index::of(catalog, form)?;
            if let Some(everyone) =
                everyone.as_ref().filter(|everyone| everyone.len() <= SCORED_IN_FULL)
            {
                index.models(catalog, everyone)?;
            }
        }
        for form in questions
            .iter()
            .filter(|_| everyone.is_none())
            .map(shortlist::first_pass_form)
            .collect::<BTreeSet<_>>()
        {
            FirstPass::of(catalog, form)?;
        }
    }
    let rankings = parallel::map("comparing", batches, |questions| {
        let mut batch = Scorer::new(catalog, questions)?;
        match &everyone {
            Some(everyone) => batch.score(0..questions.len(), everyone)?,
            None => shortlist::score(catalog, questions, options.top, &mut batch)?,
        }
        Ok(batch.tables.iter().map(|table| judge(catalog, table, options.top)).collect::<Vec<_>>())
    })?;
    Ok(rankings.into_iter().flatten().collect())
}

fn judge(catalog: Catalog<'_>, table: &ScoreTable, top: usize) -> Ranking {
    let Joined { weights, scores, frames_disagree } = table.join();
    let mut matches = best(scores.iter().map(|scores| total(scores).into()).enumerate(), top);
    let place = matches[0].index;
    matches.iter_mut().for_each(|scored| scored.index = table.identities[scored.index]);
    let in_colour = weights.iter().zip(&table.forms).filter(|(_, form)| form.channels > 1);
    let winner = Winner {
        scores: &scores[..table.judged.clamp(place + 1, scores.len())],
        place,
        samples: catalog.entry(matches[0].index).samples,
        colour: in_colour.map(|(weight, _)| weight).sum(),
    };
    let note = frames_disagree.then_some(Note::FramesDisagree);
    Ranking { matches, confidence: confidence(winner.surprise(catalog.len())), note }
}
