//! The shift, size and tilt at which a frame best shows the identities that it might be.
//!
//! 1. The frame is cut at the likeliest pose, and a little to either side along each axis of pose: a [`star`].
//! 2. Edges alone pick a few candidates. Each is scored in full, and its scores point to its best pose.
//! 3. Further stars are cut at the best poses of the leading candidates, for as long as those move.
//! 4. If an answer rests on one frame and is still a close call, scattered poses are tried as well.
//!
//! The frame is then cut at the best poses of the leading candidates, and every identity keeps its best
//! score over those cuts and the frame as given. With one cut for all, the identity that chose it would
//! lead by more than it deserves, and strangers would be named.

mod memo;
mod patch;
mod pose;
mod search;
mod star;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use memo::FitMemo;
use patch::Patch;
pub(crate) use pose::Pose;
use pose::Prior;
use search::{FIRST_STAR, Found, Round, Search, Trial};
use star::{POSES, cost};

use super::describe::corners::{CORNERS, wiped};
use super::describe::cues::Cue;
use super::describe::form::Form;
use super::describe::stack::Stack;
use super::model::everyone::Everyone;
use super::model::index::{Index, candidates_of};
use super::model::subspaces::{Model, WHOLE};
use super::score::first_pass::FirstPass;
use super::score::scorer::{Cut, Cuts};
use super::score::sketch;
use crate::algebra::lanes::LANES;
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::frame::Frame;
use crate::query::Choice;
use crate::search::best;
use crate::shape::Size;

/// How the candidates to follow are picked. The `nearest` by their mean edges are scored on edges, by
/// `rank` rows of their models, and the best `kept` of those on all cues.
struct Screen {
    nearest: usize,
    rank: usize,
    kept: usize,
}

/// With 12 and 6 in place of 20 and 8, errors rise by a third of a percentage point.
const FOR_A_LONE_FRAME: Screen = Screen { nearest: 20, rank: WHOLE, kept: 8 };
/// If one frame of a track misses the right identity, the others bring it in. Errors start to rise at 8 and 3.
const IN_A_TRACK: Screen = Screen { nearest: 12, rank: WHOLE / 2, kept: 4 };

/// The edges' share of a whole score.
const SHARE_OF_EDGES: f32 = 0.3;
/// What it costs to ignore a corner. Less names strangers that differ from an identity only there.
const COST_OF_WIPING: f32 = 0.6;

/// A frame's cuts, and the pose of each.
pub(crate) struct Fitted<'a> {
    pub cuts: Cuts<'a>,
    pub poses: Vec<Pose>,
}

impl<'a> Fitted<'a> {
    /// `form` is the richest that the frame can fill.
    pub fn as_given(frame: &'a Frame, form: Form) -> Self {
        let all = vec![Cut { frame: Cow::Borrowed(frame), cost: 0.0, is_wiped: false }];
        Self { cuts: Cuts { form, all, leads: Vec::new() }, poses: vec![Pose::default()] }
    }
}

/// Fits frames in one form to one gallery.
pub(crate) struct Fitter<'a> {
    catalog: Catalog<'a>,
    slack: f64,
    index: Arc<Index>,
    pool: Pool,
}

/// Where the few candidates come from.
enum Pool {
    All(Arc<Everyone>),
    Shortlist(Arc<FirstPass>),
}

/// A frame to fit.
#[derive(Clone, Copy)]
pub(crate) struct Request<'f, 'c> {
    pub frame: &'f Frame,
    /// The richest form that it can fill.
    pub form: Form,
    pub choice: &'c Choice,
    /// Whether the answer rests on this frame alone, so that a close call is worth more poses.
    pub is_thorough: bool,
}

impl<'a> Fitter<'a> {
    pub fn new(catalog: Catalog<'a>, form: Form, slack: f64, is_exhaustive: bool) -> Result<Self> {
        let index = Index::of(catalog, form)?;
        let pool = if is_exhaustive || catalog.len() <= LARGE_GALLERY {
            Pool::All(Everyone::of(catalog, &index)?)
        } else {
            Pool::Shortlist(FirstPass::of(catalog, sketch::form_for(form.side))?)
        };
        Ok(Self { catalog, slack, index, pool })
    }

    /// Frames are fitted together only to fill the stacks. Each gets what it would alone.
    pub fn fit<'f, 'c>(&self, requests: &[Request<'f, 'c>]) -> Result<Vec<Fitted<'f>>> {
        let start = |request: Request<'f, 'c>| {
            let prior = Prior::new(self.slack, self.catalog.settings.turn, request.frame);
            Search::new(request, Patch::new(request.frame, self.index.form), prior)
        };
        let mut searches = Vec::from_iter(requests.iter().copied().map(start));
        loop {
            let open = Vec::from_iter(searches.iter_mut().filter(|search| search.next.is_some()));
            if open.is_empty() {
                return Ok(searches.into_iter().map(|search| self.fitted(search)).collect());
            }
            let round = self.round(&open);
            for (place, search) in open.into_iter().enumerate() {
                if matches!(search.next, Some(Trial::Star(_, None))) {
                    search.follow(self.screen(&round, place, &search.request)?);
                }
                search.advance(&round, place);
            }
        }
    }

    fn round(&self, searches: &[&mut Search<'_, '_>]) -> Round {
        let (form, count) = (self.index.form, searches.len() * POSES);
        let mut stacks = vec![Stack::zeros(form); count.div_ceil(LANES)];
        let steps = searches.iter().flat_map(|search| {
            search.next.into_iter().flat_map(Trial::steps).map(move |step| (search, step))
        });
        for (row, (search, step)) in steps.enumerate() {
            search.patch.cut_into(&search.prior.pose(step), &mut stacks[row / LANES], row % LANES);
        }
        let stacks = Vec::from_iter(stacks.into_iter().map(Stack::levelled));
        Round { cues: self.index.describe_roughly(&stacks, count), stacks }
    }

    fn fitted<'f>(&self, search: Search<'f, '_>) -> Fitted<'f> {
        let Search {
            request: Request { frame, form: richest, choice, .. },
            mut patch,
            prior,
            found,
            ..
        } = search;
        choice.memo.iter().for_each(|memo| memo.insert(frame, &found));
        let Found { leads, steps } = found;
        if richest != self.index.form && !steps.is_empty() {
            patch = Patch::new(frame, richest);
        }
        let shape = Size::new(richest.side, richest.side).with_channels(richest.channels);
        let cut = |values: Vec<f32>, cost: f32, is_wiped: bool| {
            let mut picture = Frame::from_parts(shape, frame.native_size(), values);
            // Hot pixels are gone already.
            picture.sensor.bits = 8;
            Cut { frame: Cow::Owned(picture), cost, is_wiped }
        };
        let mut fitted = Fitted::as_given(frame, richest);
        fitted.cuts.leads = leads;
        // The leader's cut goes first, as it is the one that a shortlist goes by.
        for (place, step) in steps.into_iter().enumerate() {
            let pose = prior.pose(step);
            fitted.cuts.all.insert(place, cut(patch.cut(&pose), cost(step), false));
            fitted.poses.insert(place, pose);
        }
        // A badge leads the search astray, so it is wiped from the frame as given.
        if self.index.has_masks {
            let as_given = richest.frame(frame);
            for corner in 0..CORNERS {
                fitted.cuts.all.push(cut(wiped(&as_given, richest, corner), COST_OF_WIPING, true));
                fitted.poses.push(Pose::default());
            }
        }
        fitted
    }

    /// The few candidates whose edges promise most for one frame of a round.
    fn screen(
        &self,
        round: &Round,
        place: usize,
        request: &Request<'_, '_>,
    ) -> Result<Vec<(usize, Arc<Model>)>> {
        let Screen { nearest, rank, kept } =
            if request.is_thorough { FOR_A_LONE_FRAME } else { IN_A_TRACK };
        let left_out = candidates_of(self.catalog, request.choice.without);
        let rows = place * POSES..(place + 1) * POSES;
        let everyone = match &self.pool {
            Pool::All(everyone) => everyone,
            Pool::Shortlist(first_pass) => {
                let nearest = first_pass.nearest_to_any(&round.stacks, rows, kept, &left_out)?;
                let models = self.index.models(self.catalog, &nearest)?;
                return Ok(nearest.into_iter().zip(models).collect());
            }
        };
        let mut candidates =
            everyone.nearest(&round.cues[Cue::Edges as usize], rows, nearest, &left_out);
        if candidates.len() > kept {
            let promise = |&candidate: &usize| {
                let scores = round.scores(&everyone.models[candidate], place, 1, rank);
                (
                    candidate,
                    FIRST_STAR.peak(&scores.map(|score| score / SHARE_OF_EDGES)).score.into(),
                )
            };
            candidates = best(candidates.iter().map(promise), kept)
                .iter()
                .map(|found| found.index)
                .collect();
        }
        Ok(candidates
            .into_iter()
            .map(|candidate| (candidate, everyone.models[candidate].clone()))
            .collect())
    }
}

/// A frame's values in a form, at a pose.
pub(crate) fn cut(frame: &Frame, form: Form, pose: &Pose) -> Vec<f32> {
    Patch::new(frame, form).cut(pose)
}
