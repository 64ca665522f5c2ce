//! The shift, size and tilt at which a frame best shows the identities that it might be.
//!
//! 1. A stack of poses is cut from the frame, spread over the prior.
//! 2. Their edges alone pick a few candidates, which are scored in full, less a cost for unlikely poses.
//! 3. Further stacks are cut around the leading candidate's better poses, each closer together.
//!
//! The frame is then cut at the best pose of each of the leading candidates. Every identity is scored
//! on all those cuts and on the frame as it was given, and keeps its best. With one cut for all, the
//! identity that chose it would lead by more than it deserves, and strangers would be named.

mod memo;
mod patch;
mod pose;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use memo::FitMemo;
use patch::Patch;
pub(crate) use pose::Pose;
use pose::{Prior, Step, scatter};

use super::describe::corners::{CORNERS, wiped};
use super::describe::cues::CUES;
use super::describe::form::Form;
use super::describe::stack::Stack;
use super::model::index::{Index, candidates, sectors};
use super::model::proportions::Proportions;
use super::model::subspaces::{Model, Scores};
use super::score::first_pass::FirstPass;
use super::score::scorer::{Cut, Cuts};
use super::score::sketch;
use crate::algebra::lanes::{LANES, Lanes};
use crate::algebra::narrow::UnitRows;
use crate::catalog::{Catalog, SCORED_IN_FULL};
use crate::error::Result;
use crate::frame::Frame;
use crate::query::Choice;
use crate::search::best;
use crate::shape::Size;

/// Candidates that are scored in full on the first stack, and of those, on the later ones. Half as
/// many lose a point under harsh light; twice as many gain nothing.
const SCREENED: usize = 8;
const FOLLOWED: usize = 4;
/// The spread of each later stack, in deviations of the prior. A third one gains nothing.
const REACHES: [f32; 2] = [0.6, 0.42];
/// The next stack's centre weighs a pose by `exp(SHARPNESS · score)`. Lower, it stays near the prior's
/// centre; higher, it follows one lucky pose.
const SHARPNESS: f32 = 6.0;
/// What a pose costs for each squared deviation of the prior.
const COST_OF_DISTANCE: f32 = 0.04;
/// What it costs not to take the frame as given. Among a hundred poses one always fits a little better
/// by chance. More spares exact crops, and harms loose ones.
const COST_OF_MOVING: f32 = 0.15;
/// What it costs to ignore a corner. Less names strangers that differ from an identity only there.
const COST_OF_WIPING: f32 = 0.6;
/// The share of each cue's score that steers the search. The pixel cue is also pleased by poses that
/// merely enlarge, and so blur.
const STEERING: [f32; CUES] = [1.0, 0.5, 1.0, 1.0];

/// A frame's cuts, and the pose of each.
pub(crate) struct Fitted<'a> {
    pub cuts: Cuts<'a>,
    pub poses: Vec<Pose>,
}

impl<'a> Fitted<'a> {
    /// `form` is the richest that the frame can fill.
    pub fn as_given(frame: &'a Frame, form: Form) -> Self {
        let all = vec![Cut { frame: Cow::Borrowed(frame), cost: 0.0, is_wiped: false }];
        Self { cuts: Cuts { form, all }, poses: vec![Pose::default()] }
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
    All(Vec<Arc<Model>>),
    Shortlist(Arc<FirstPass>),
}

/// One stack of poses, described.
struct Round {
    steps: [Step; LANES],
    costs: [f32; LANES],
    cues: Vec<UnitRows>,
    proportions: Proportions,
}

/// A candidate that is being followed.
struct Lead {
    model: Arc<Model>,
    /// Its scores in the last round.
    scores: [f32; LANES],
    /// Its best so far. There is no step for the frame as given.
    best: (f32, Option<Step>),
}

impl<'a> Fitter<'a> {
    pub fn new(catalog: Catalog<'a>, form: Form, slack: f64, is_exhaustive: bool) -> Result<Self> {
        let index = Index::of(catalog, form)?;
        let pool = if is_exhaustive || catalog.len() <= SCORED_IN_FULL {
            Pool::All(index.models(catalog, &candidates(catalog, 0..catalog.len()))?)
        } else {
            Pool::Shortlist(FirstPass::of(catalog, sketch::form_for(form.side))?)
        };
        Ok(Self { catalog, slack, index, pool })
    }

    /// `richest` is the richest form that the frame can fill.
    pub fn fit<'f>(&self, frame: &'f Frame, richest: Form, choice: &Choice) -> Result<Fitted<'f>> {
        let prior = Prior::new(self.slack, self.catalog.settings.turn, frame);
        let mut patch = Patch::new(frame, self.index.form);
        let search = || self.search(frame, &patch, prior, choice.without);
        let steps = choice.memo.as_ref().map_or_else(search, |memo| memo.get_or(frame, search))?;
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
        Ok(fitted)
    }

    /// The best step of each leading candidate, best first.
    fn search(
        &self,
        frame: &Frame,
        patch: &Patch,
        prior: Prior,
        without: Option<usize>,
    ) -> Result<Vec<Step>> {
        let proportions = Proportions::of_frame(frame.native_size(), false);
        let stack_at = |steps: &[Step; LANES]| patch.stack(&steps.map(|step| prior.pose(step)));
        let round_of = |steps: [Step; LANES], stack: &Stack| Round {
            steps,
            costs: steps.map(cost),
            cues: self.index.describe_stack(stack),
            proportions,
        };

        let mut steps = scatter(Prior::usual(), 1.0, 0);
        steps[0] = Step::default();
        let mut stack = stack_at(&steps);
        stack
            .values
            .iter_mut()
            .zip(self.index.form.frame(frame))
            .for_each(|(lanes, value)| lanes.0[0] = value);
        let stack = stack.levelled();
        let mut round = round_of(steps, &stack);
        round.costs[0] = 0.0;
        let start = |model: Arc<Model>| {
            let scores = round.scores(&model, CUES);
            let (lane, score) = peak(&scores);
            Lead { model, scores, best: (score, (lane > 0).then_some(steps[lane])) }
        };
        let mut leads: Vec<Lead> =
            self.screen(&round, &stack, without)?.into_iter().map(start).collect();
        leads.sort_by(|a, b| b.best.0.total_cmp(&a.best.0));
        leads.truncate(FOLLOWED);

        for (number, reach) in (1..).zip(REACHES) {
            let leader =
                leads.iter().max_by(|a, b| peak(&a.scores).1.total_cmp(&peak(&b.scores).1));
            let steps = scatter(
                round.centre(&leader.expect("a gallery has a candidate").scores),
                reach,
                number,
            );
            round = round_of(steps, &stack_at(&steps).levelled());
            for lead in &mut leads {
                lead.scores = round.scores(&lead.model, CUES);
                let (lane, score) = peak(&lead.scores);
                if score > lead.best.0 {
                    lead.best = (score, Some(steps[lane]));
                }
            }
        }
        leads.sort_by(|a, b| b.best.0.total_cmp(&a.best.0));
        let mut distinct = Vec::new();
        for step in leads.iter().filter_map(|lead| lead.best.1) {
            if !distinct.contains(&step) {
                distinct.push(step);
            }
        }
        Ok(distinct)
    }

    /// The few candidates whose edges fit best at some pose.
    fn screen(
        &self,
        round: &Round,
        stack: &Stack,
        without: Option<usize>,
    ) -> Result<Vec<Arc<Model>>> {
        let is_enrolled = |candidate: &usize| Some(candidate / sectors(self.catalog)) != without;
        match &self.pool {
            Pool::All(models) => {
                let peak = |model: &Model| match models.len() {
                    ..=SCREENED => 0.0,
                    _ => f64::from(peak(&round.scores(model, 1)).1),
                };
                let peaks = (0..models.len()).filter(is_enrolled).map(|at| (at, peak(&models[at])));
                Ok(best(peaks, SCREENED).iter().map(|found| models[found.index].clone()).collect())
            }
            Pool::Shortlist(first_pass) => {
                let nearest = first_pass.nearest_to_any(stack, SCREENED, is_enrolled)?;
                self.index.models(self.catalog, &nearest)
            }
        }
    }
}

/// A frame's values in a form, at a pose.
pub(crate) fn cut(frame: &Frame, form: Form, pose: &Pose) -> Vec<f32> {
    Patch::new(frame, form).cut(pose)
}

fn cost(step: Step) -> f32 {
    COST_OF_MOVING + COST_OF_DISTANCE * Prior::distance(step)
}

/// The best lane, and its score.
fn peak(scores: &[f32; LANES]) -> (usize, f32) {
    scores.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

impl Round {
    /// A candidate's score at each pose, by so many of the cues.
    fn scores(&self, model: &Model, cues: usize) -> [f32; LANES] {
        let mut terms = [Scores::default(); LANES];
        model.score(&self.cues[..cues], 0..LANES, &mut terms, &mut [Lanes::ZERO; LANES]);
        let proportions = model.proportions.score(self.proportions);
        std::array::from_fn(|lane| {
            let fit: f32 = terms[lane].iter().zip(STEERING).map(|(term, share)| term * share).sum();
            fit + (proportions - self.costs[lane]) * cues as f32 / CUES as f32
        })
    }

    /// The mean of its steps, in which those with better `scores` count for much more.
    fn centre(&self, scores: &[f32; LANES]) -> Step {
        let top = peak(scores).1;
        let weights = scores.map(|score| (SHARPNESS * (score - top)).exp());
        let sum: f32 = weights.iter().sum();
        std::array::from_fn(|axis| {
            self.steps.iter().zip(weights).map(|(step, weight)| step[axis] * weight / sum).sum()
        })
    }
}
