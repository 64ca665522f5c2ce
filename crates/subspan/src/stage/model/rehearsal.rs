//! How a candidate's own pictures fare as queries. The decision holds a real query against that.

use std::sync::Arc;

use super::index::{Index, parts};
use super::subject::{Subject, finer};
use super::subspaces::{Model, Scores, WHOLE};
use super::views::camera_views;
use crate::algebra::bytes::ByteRows;
use crate::algebra::lanes::{LANES, Lanes};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::shape::Size;
use crate::stage::describe::cues::window;
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::Stack;
use crate::stage::describe::tint::{self, Tint};

/// Half of a stack's views are upright, and half upside down.
const VIEWS: usize = LANES / 2;

pub(crate) struct Rehearsal {
    /// The mean scores of its views against its own model, as they are and upside down.
    pub upright: Scores,
    pub upturned: Scores,
    /// The upright views, described.
    views: Vec<ByteRows>,
    /// One for each of its pictures; none in grey.
    tints: Vec<Tint>,
    /// How much each of a query's pooled pixels is likely to show the thing.
    shown: Vec<f32>,
}

/// The result of [`Rehearsal::duel`]. It is cached, as an identity usually meets the same few rivals.
struct Duel([Scores; 2]);

impl Rehearsal {
    pub fn of(catalog: Catalog<'_>, index: &Index, candidate: usize) -> Result<Arc<Self>> {
        let (scope, key) = index.filing(catalog, candidate);
        catalog.cache.get_or_build(scope, key, || {
            let (identity, sector) = parts(catalog, candidate)?;
            let samples = &identity.samples()[..identity.samples().len().min(VIEWS)];
            let subjects = sector.subjects(samples, index.form);
            let step = subjects.len().div_ceil(VIEWS);
            let subjects: Vec<Subject> = subjects.into_iter().step_by(step).collect();
            let views = index
                .describe_stacks(&[half_upturned(&camera_views(&subjects, index.form))], LANES);
            let model = index.models(catalog, &[candidate])?.remove(0);
            let (tints, shown) = tints(&subjects, index.form);
            Ok(Self {
                upright: mean_scores(&model, &views, 0),
                upturned: mean_scores(&model, &views, VIEWS),
                views: views.iter().map(|rows| rows.picked(0..VIEWS)).collect(),
                tints,
                shown,
            })
        })
    }

    /// The mean scores of one candidate's views against its own model, and against a rival's.
    pub fn duel(catalog: Catalog<'_>, form: Form, pair: [usize; 2]) -> Result<[Scores; 2]> {
        let duel = catalog.cache.get_or_build(catalog.on_gallery(), (form, pair), || {
            let index = Index::of(catalog, form)?;
            let (own, rival) =
                (Self::of(catalog, &index, pair[0])?, index.models(catalog, &pair[1..])?);
            Ok(Duel([own.upright, mean_scores(&rival[0], &own.views, 0)]))
        })?;
        Ok(duel.0)
    }

    /// From 0 to 1: how far a frame's colours contradict those of all its pictures.
    pub fn clash(&self, frame: &Frame) -> f32 {
        if self.tints.is_empty() {
            return 0.0;
        }
        let seen = Tint::of(&Form::new(tint::SIDE, 3).frame(frame), &self.shown);
        self.tints.iter().map(|own| own.clash(&seen)).fold(1.0, f32::min)
    }
}

/// Every other view in the first half of the lanes, and the same upside down in the second.
fn half_upturned(views: &Stack) -> Stack {
    let row = views.form.side * views.form.channels;
    let upturned = views.values.chunks_exact(row).rev().flatten();
    let mixed = views.values.iter().zip(upturned).map(|(upright, upturned)| {
        Lanes(std::array::from_fn(|lane| [upright, upturned][lane / VIEWS].0[2 * (lane % VIEWS)]))
    });
    Stack { form: views.form, values: mixed.collect() }
}

fn mean_scores(model: &Model, views: &[ByteRows], first: usize) -> Scores {
    let mut scores = [Scores::default(); VIEWS];
    model.score(WHOLE, (views, first..first + VIEWS), None, &mut scores);
    std::array::from_fn(|term| scores.iter().map(|scores| scores[term]).sum::<f32>() / VIEWS as f32)
}

/// Each subject's tint, and the weight of each pooled pixel: high in the middle, and where the thing is opaque.
fn tints(subjects: &[Subject], form: Form) -> (Vec<Tint>, Vec<f32>) {
    if form.channels == 1 {
        return (Vec::new(), Vec::new());
    }
    let size = Size::new(finer(form).side, finer(form).side);
    let pooled = |values: &[f32], channels: usize| {
        Form::new(tint::SIDE, channels).resampled(values, size.with_channels(channels), 0.0, 0)
    };
    let mut shown = window(tint::SIDE);
    for opacity in subjects.iter().filter_map(|subject| subject.opacity.as_ref()) {
        for (shown, opacity) in shown.iter_mut().zip(pooled(opacity, 1)) {
            *shown *= opacity.clamp(0.05, 1.0).powf(3.0 / subjects.len() as f32);
        }
    }
    (subjects.iter().map(|subject| Tint::of(&pooled(&subject.light, 3), &shown)).collect(), shown)
}

impl Cached for Rehearsal {
    fn bytes(&self) -> usize {
        self.views.iter().map(ByteRows::bytes).sum()
    }
}

impl Cached for Duel {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}
