//! The default method: the [stages](crate::stage), put together. An identity is a soft subspace of what
//! its samples would look like at the query's resolution, so only what the query can show is compared.

use std::collections::{BTreeMap, BTreeSet};

use super::{Note, Ranker, Ranking, Sighting};
use crate::cache::Cached;
use crate::catalog::{Catalog, Derived, SCORED_IN_FULL};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::options::Options;
use crate::parallel;
use crate::query::Query;
use crate::search::best;
use crate::stage::decide::confidence;
use crate::stage::decide::evidence::Winner;
use crate::stage::describe::form::Form;
use crate::stage::describe::sharpness::effective_form;
use crate::stage::fit::{Fitted, Fitter, Pose};
use crate::stage::join::{Joined, ScoreTable, Sight, total};
use crate::stage::model::dial;
use crate::stage::model::index::{Index, candidates, sector_of, sectors};

use crate::stage::score::first_pass::FirstPass;
use crate::stage::score::scorer::{Cuts, Question, Scorer};
use crate::stage::score::{shortlist, sketch};

/// Frames that go through the kernels together.
const FRAMES_A_BATCH: usize = 64;
/// Frames whose fit is worth handing to another thread.
const FRAMES_A_FIT: usize = 2;

pub(super) struct Auto;

/// How many identities have each form as their richest.
struct Forms(BTreeMap<Form, usize>);

impl Cached for Forms {
    fn bytes(&self) -> usize {
        size_of::<(Form, usize)>() * self.0.len()
    }
}

/// A ranking, before its winner has been placed.
struct Verdict {
    ranking: Ranking,
    sight: Sight,
}

type Judged<'a> = (&'a Question<'a>, Verdict);

impl Ranker for Auto {
    /// Each query is asked once for every form that it shares with some identity: usually just one.
    ///
    /// An identity enrolled in grey or from tiny crops is compared in grey or at that size. It would
    /// otherwise lose its own sharp, coloured queries, and win every dull one. Its match is kept only
    /// if it wins that comparison.
    fn rank(
        &self,
        catalog: Catalog<'_>,
        queries: &[&Query],
        options: &Options,
    ) -> Result<Vec<Result<Ranking>>> {
        let forms = catalog.cache.get_or_build(catalog.on_gallery(), (), || {
            let mut forms = BTreeMap::new();
            catalog
                .roster
                .entries
                .iter()
                .for_each(|entry| *forms.entry(Form::of(entry.shape)).or_default() += 1);
            Ok(Forms(forms))
        })?;
        let frames: Vec<&Frame> = queries.iter().flat_map(|query| query.frames()).collect();
        let fitted = fit(catalog, &frames, &forms, options)?;
        let (cuts, poses): (Vec<_>, Vec<_>) =
            fitted.into_iter().map(|fitted| (fitted.cuts, fitted.poses)).unzip();
        let mut first = 0;
        let mut questions = Vec::new();
        let mut asked = Vec::new();
        for query in queries {
            let own = first..first + query.frames().len();
            first = own.end;
            let frames = &cuts[own.clone()];
            let limits: BTreeSet<Form> = richest(frames)
                .iter()
                .flat_map(|own| forms.0.keys().map(|&form| own.shared(form)))
                .collect();
            asked.push((limits.len(), &poses[own]));
            questions.extend(limits.into_iter().map(|limit| Question {
                frames,
                votes: query.votes(),
                limit,
            }));
        }
        let mut verdicts = questions.iter().zip(answer(catalog, &questions, options)?);
        let is_in_own_form = |(question, verdict): &(&Question<'_>, Verdict)| {
            let winner = Form::of(catalog.entry(verdict.ranking.matches[0].index).shape);
            richest(question.frames).is_some_and(|own| own.shared(winner) == question.limit)
        };
        let chosen = queries.iter().zip(asked).map(|(query, (count, poses))| {
            let (own, others): (Vec<_>, Vec<_>) =
                verdicts.by_ref().take(count).partition(is_in_own_form);
            let by_confidence = |a: &(_, Verdict), b: &(_, Verdict)| {
                a.1.ranking.confidence.total_cmp(&b.1.ranking.confidence)
            };
            // If no identity wins in its own form, the most cautious verdict stands.
            (
                query,
                poses,
                own.into_iter()
                    .max_by(by_confidence)
                    .or_else(|| others.into_iter().min_by(by_confidence)),
            )
        });
        let place =
            |(query, poses, chosen): (&&Query, &[Vec<Pose>], Option<Judged<'_>>)| match chosen {
                Some((question, Verdict { ranking, sight })) => Ok(Ok(Ranking {
                    found: Some(sighting(
                        catalog,
                        query,
                        question,
                        poses[sight.frame][sight.cut],
                        sight,
                    )?),
                    ..ranking
                })),
                None => Ok(Err(Error::NeedsPictures(options.method.name()))),
            };
        if has_dials(catalog) {
            parallel::map("comparing", chosen, place)
        } else {
            chosen.map(place).collect()
        }
    }

    fn derive(&self, catalog: Catalog<'_>, store: &dyn Derived) -> Result<()> {
        sketch::derive(catalog, store)
    }
}

fn richest(frames: &[Cuts<'_>]) -> Option<Form> {
    frames.iter().map(|cuts| cuts.form).reduce(|a, b| if a == b { a } else { a.either(b) })
}

/// Each frame is fitted once, in the form that it shares with most identities.
fn fit<'f>(
    catalog: Catalog<'_>,
    frames: &[&'f Frame],
    forms: &Forms,
    options: &Options,
) -> Result<Vec<Fitted<'f>>> {
    let richest = forms.0.keys().copied().reduce(Form::either).ok_or(Error::EmptyGallery)?;
    let usual = *forms.0.iter().max_by_key(|(_, count)| **count).ok_or(Error::EmptyGallery)?.0;
    let as_given = parallel::map("preparing", frames.chunks(4 * FRAMES_A_BATCH), |frames| {
        Ok(frames
            .iter()
            .map(|frame| Fitted::as_given(frame, effective_form(frame).shared(richest)))
            .collect::<Vec<_>>())
    })?;
    let mut fitted: Vec<Fitted<'f>> = as_given.into_iter().flatten().collect();
    if !options.fits() {
        return Ok(fitted);
    }
    let mut fitters = BTreeMap::new();
    for form in fitted
        .iter()
        .filter(|given| !given.cuts.form.is_stroke)
        .map(|given| given.cuts.form.shared(usual))
        .collect::<BTreeSet<_>>()
    {
        fitters.insert(form, Fitter::new(catalog, form, options.slack, options.exhaustive)?);
    }
    parallel::map(
        "fitting",
        fitted.chunks_mut(FRAMES_A_FIT).zip(frames.chunks(FRAMES_A_FIT)),
        |(fitted, frames)| {
            for (fitted, frame) in fitted.iter_mut().zip(frames) {
                if let Some(fitter) = fitters.get(&fitted.cuts.form.shared(usual)) {
                    *fitted = fitter.fit(frame, fitted.cuts.form)?;
                }
            }
            Ok(())
        },
    )?;
    Ok(fitted)
}

fn answer(
    catalog: Catalog<'_>,
    questions: &[Question<'_>],
    options: &Options,
) -> Result<Vec<Verdict>> {
    let is_small = catalog.len() <= SCORED_IN_FULL;
    let everyone = (options.exhaustive || is_small).then(|| candidates(catalog, 0..catalog.len()));
    let mut frames = 0;
    let fills_batch = |question: &Question<'_>| {
        frames += question.frames.len();
        frames >= FRAMES_A_BATCH && std::mem::take(&mut frames) > 0
    };
    let batches: Vec<&[Question<'_>]> = questions.split_inclusive(fills_batch).collect();
    // What all batches share is built first, so that no two threads build it at once.
    if batches.len() > 1 {
        for form in questions.iter().flat_map(Question::forms).collect::<BTreeSet<_>>() {
            let index = Index::of(catalog, form)?;
            if let Some(everyone) = everyone.as_ref().filter(|_| is_small) {
                index.models(catalog, everyone)?;
            }
        }
        if everyone.is_none() {
            for form in questions.iter().map(shortlist::first_pass_form).collect::<BTreeSet<_>>() {
                FirstPass::of(catalog, form)?;
            }
        }
    }
    let verdicts = parallel::map("comparing", batches, |questions| {
        let mut scorer = Scorer::new(catalog, questions)?;
        match &everyone {
            Some(everyone) => scorer.score(0..questions.len(), everyone)?,
            None => shortlist::score(catalog, questions, options.top, &mut scorer)?,
        }
        let tables = scorer.tables.iter();
        Ok(tables.map(|table| judge(catalog, table, options)).collect::<Vec<_>>())
    })?;
    Ok(verdicts.into_iter().flatten().collect())
}

fn judge(catalog: Catalog<'_>, by_candidate: &ScoreTable, options: &Options) -> Verdict {
    let table = by_candidate.by_identity(sectors(catalog));
    let Joined { weights, scores, frames_disagree } = table.join();
    let mut matches =
        best(scores.iter().map(|scores| total(scores).into()).enumerate(), options.top);
    let place = matches[0].index;
    matches.iter_mut().for_each(|scored| scored.index = table.candidates[scored.index]);
    let in_colour = weights.iter().zip(&table.forms).filter(|(_, form)| form.channels > 1);
    let winner = Winner {
        scores: &scores[..table.judged.clamp(place + 1, scores.len())],
        place,
        samples: catalog.entry(matches[0].index).samples,
        colour: in_colour.map(|(weight, _)| weight).sum(),
        was_fitted: options.fits(),
        is_stroke: table.forms.iter().all(|form| form.is_stroke),
    };
    let sight = by_candidate.best_sight(matches[0].index, sectors(catalog), &weights);
    let note = frames_disagree.then_some(Note::FramesDisagree);
    let confidence = confidence(winner.surprise(catalog.len()));
    Verdict { ranking: Ranking { matches, confidence, note, found: None }, sight }
}

/// Whether a sector leaves the angle open.
fn has_dials(catalog: Catalog<'_>) -> bool {
    sector_of(catalog, 0).width > 0.0
}

fn sighting(
    catalog: Catalog<'_>,
    query: &Query,
    question: &Question<'_>,
    pose: Pose,
    Sight { frame, cut, candidate }: Sight,
) -> Result<Sighting> {
    let cuts = &question.frames[frame];
    let picture = &*cuts.all[cut].frame;
    let turn = if has_dials(catalog) {
        dial::angle(
            catalog,
            &*Index::of(catalog, cuts.form.shared(question.limit))?,
            candidate,
            picture,
        )?
    } else {
        sector_of(catalog, candidate).centre
    };
    let given = query.frames()[frame].place;
    Ok(Sighting {
        frame,
        given,
        region: pose.region(given),
        angle: 180.0 - (180.0 - f64::from(turn + pose.tilt)).rem_euclid(360.0),
        crop: picture.thumbnail(),
    })
}
