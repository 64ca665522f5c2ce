//! The default method: the [stages](crate::stage), put together. An identity is a soft subspace of what
//! its samples would look like at the query's resolution, so only what the query can show is compared.

mod answer;
mod judge;

use std::collections::{BTreeMap, BTreeSet};

use answer::answer;
use judge::{Asked, judge_tile};

use super::{Ranker, Ranking};
use crate::cache::Cached;
use crate::catalog::{Catalog, Derived, Records};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::options::Options;
use crate::parallel;
use crate::query::Query;
use crate::stage::describe::form::Form;
use crate::stage::describe::sharpness::effective_form;
use crate::stage::fit::{Fitted, Fitter, Request};
use crate::stage::score::scorer::{Cuts, Question};
use crate::stage::score::sketch;

/// Frames whose sharpness is measured in one step.
const FRAMES_A_STEP: usize = 256;
/// Frames that are fitted together. Their first stars fill four stacks.
const FRAMES_A_FIT: usize = 11;
/// A few frames are still split into so many fits, so that threads can share them.
const FEWEST_FITS: usize = 4;

/// The richest form of a first look. It takes a third of the time of the richest of all.
const GLANCE: Form = Form::new(12, 3);

pub(super) struct Auto;

/// How many identities have each form as their richest.
struct Forms(BTreeMap<Form, usize>);

impl Cached for Forms {
    fn bytes(&self) -> usize {
        size_of::<(Form, usize)>() * self.0.len()
    }
}

impl Ranker for Auto {
    fn rank(
        &self,
        catalog: Catalog<'_>,
        queries: &[&Query],
        options: &Options,
    ) -> Result<Vec<Result<Ranking>>> {
        let without_shape = |query: &&Query| match query.basis() {
            Some(_) => Ok(Some(Err(Error::NeedsPictures(options.method.name())))),
            None => Ok(judge_tile(catalog, query, options)?.map(Ok)),
        };
        let settled = queries.iter().map(without_shape).collect::<Result<Vec<_>>>()?;
        let with_shape = queries.iter().zip(&settled).filter(|(_, ranking)| ranking.is_none());
        let with_shape: Vec<&Query> = with_shape.map(|(&query, _)| query).collect();
        let mut by_shape = rank_by_shape(catalog, &with_shape, options)?.into_iter().map(Ok);
        Ok(settled.into_iter().filter_map(|ranking| ranking.or_else(|| by_shape.next())).collect())
    }

    fn derive(&self, catalog: Catalog<'_>, store: &dyn Derived) -> Result<()> {
        sketch::derive(catalog, store)
    }

    fn inherit(&self, source: &dyn Records, identity: Digest, store: &dyn Derived) -> Result<()> {
        sketch::inherit(source, identity, store)
    }
}

/// Each query is scored in every form that it shares with some pair of identities: usually just one.
fn rank_by_shape(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
) -> Result<Vec<Ranking>> {
    let forms = catalog.cache.get_or_build(catalog.on_gallery(), (), || {
        let mut forms = BTreeMap::new();
        for entry in &catalog.roster.entries {
            *forms.entry(Form::of(entry.shape)).or_default() += 1;
        }
        Ok(Forms(forms))
    })?;
    let shared: BTreeSet<Form> =
        forms.0.keys().flat_map(|a| forms.0.keys().map(|b| a.shared(*b))).collect();
    let frames: Vec<_> = queries
        .iter()
        .flat_map(|query| query.frames().iter().map(|frame| (frame, *query)))
        .collect();
    let (cuts, poses): (Vec<_>, Vec<_>) = fit(catalog, &frames, &forms, options)?
        .into_iter()
        .map(|fitted| (fitted.cuts, fitted.poses))
        .unzip();
    let mut first = 0;
    let asked = queries.iter().map(|&query| {
        let own = first..first + query.frames().len();
        first = own.end;
        let (frames, poses) = (&cuts[own.clone()], &poses[own]);
        let form = richest(frames);
        let limits: BTreeSet<Form> = shared.iter().map(|&other| form.shared(other)).collect();
        let question = |limit: Form| {
            let admits_all = forms.0.keys().all(|&own| limit.is_within(own));
            Question { frames, votes: query.votes(), limit, admits_all, choice: &query.choice }
        };
        Asked { query, form, poses, questions: limits.into_iter().map(question).collect() }
    });
    answer(catalog, &asked.collect::<Vec<_>>(), options)
}

fn richest(frames: &[Cuts<'_>]) -> Form {
    let forms = frames.iter().map(|cuts| cuts.form);
    forms.reduce(|a, b| if a == b { a } else { a.either(b) }).expect("a usable query has a frame")
}

/// Each frame is fitted once, at the size and colour that it shares with most identities.
fn fit<'f>(
    catalog: Catalog<'_>,
    frames: &[(&'f Frame, &Query)],
    forms: &Forms,
    options: &Options,
) -> Result<Vec<Fitted<'f>>> {
    let richest = forms.0.keys().copied().reduce(Form::either).ok_or(Error::EmptyGallery)?;
    let usual = *forms.0.iter().max_by_key(|(_, count)| **count).ok_or(Error::EmptyGallery)?.0;
    let as_given = parallel::map("preparing", frames.chunks(FRAMES_A_STEP), |frames| {
        Ok(frames
            .iter()
            .map(|(frame, query)| {
                Fitted::as_given(
                    frame,
                    if query.choice.is_glance {
                        GLANCE.shared(Form::of(frame.shape()))
                    } else {
                        effective_form(frame)
                    }
                    .shared(richest),
                )
            })
            .collect::<Vec<_>>())
    })?;
    let mut fitted: Vec<Fitted<'f>> = as_given.into_iter().flatten().collect();
    if !options.fits() {
        return Ok(fitted);
    }
    let mut by_form: BTreeMap<Form, Vec<(&mut Fitted<'f>, Request<'f, '_>)>> = BTreeMap::new();
    for (fitted, &(frame, query)) in
        fitted.iter_mut().zip(frames).filter(|(given, _)| !given.cuts.form.is_stroke)
    {
        let (form, choice) = (fitted.cuts.form, &query.choice);
        let is_thorough = query.frames().len() == 1 && choice.memo.is_none();
        by_form
            .entry(form.shared(usual))
            .or_default()
            .push((fitted, Request { frame, form, choice, is_thorough }));
    }
    for (form, mut frames) in by_form {
        let fitter = Fitter::new(catalog, form, options.slack, options.exhaustive)?;
        let together = frames.len().div_ceil(FEWEST_FITS).clamp(2, FRAMES_A_FIT);
        parallel::map("fitting", frames.chunks_mut(together), |frames| {
            let fitted = fitter.fit(&Vec::from_iter(frames.iter().map(|(_, request)| *request)))?;
            frames.iter_mut().zip(fitted).for_each(|((given, _), fitted)| **given = fitted);
            Ok(())
        })?;
    }
    Ok(fitted)
}
