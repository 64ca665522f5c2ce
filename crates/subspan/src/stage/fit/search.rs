//! One frame's search: which candidates lead, and where to cut the next star.

use std::sync::Arc;

use super::Request;
use super::patch::Patch;
use super::pose::{Prior, Step};
use super::star::{POSES, Peak, Star};
use crate::algebra::lanes::Lanes;
use crate::algebra::narrow::UnitRows;
use crate::stage::describe::cues::CUES;
use crate::stage::describe::stack::Stack;
use crate::stage::model::proportions::Proportions;
use crate::stage::model::subspaces::{Model, Scores};

/// The first star reaches about as far as a detector usually errs. Later ones refine.
pub(super) const FIRST_STAR: Star = Star { centre: [0.0; _], reach: 1.2 };
const LATER_REACH: f32 = 0.7;
/// So many candidates are followed, while they are within this much of the leader.
const FOLLOWED: usize = 4;
const CLOSE: f32 = 1.0;
/// One that is within this much gets a star of its own. With stars for the leader alone, a right identity
/// that starts badly placed stays behind.
const WORTH_A_STAR: f32 = 0.6;
/// A pose that is no further than this from a star's centre, in deviations of the prior, needs no other.
const STILL: f32 = 1.2;
/// The share of each cue's score that steers the search. The pixel cue is also pleased by poses that
/// merely enlarge, and so blur.
const STEERING: [f32; CUES] = [1.0, 0.5, 1.0, 1.0];

/// One frame's search.
pub(super) struct Search<'f, 'c> {
    pub request: Request<'f, 'c>,
    pub patch: Patch,
    pub prior: Prior,
    /// The star to cut next, unless the search is over.
    pub star: Option<Star>,
    leads: Vec<Lead>,
    /// The centres of the stars so far, and the lead that the last was cut for.
    visited: Vec<Step>,
    followed: usize,
    pub found: Found,
}

/// What a search has found.
#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    /// The leading candidates, best first.
    pub leads: Vec<usize>,
    /// The best step of each that has one.
    pub steps: Vec<Step>,
}

/// The stars of some frames, described: [`POSES`] rows for each.
pub(super) struct Round {
    pub stacks: Vec<Stack>,
    pub cues: Vec<UnitRows>,
}

/// A candidate that is being followed.
struct Lead {
    candidate: usize,
    model: Arc<Model>,
    /// What it scores on the frame as given, and the most that any star has promised.
    as_given: f32,
    peak: Peak,
}

impl<'f, 'c> Search<'f, 'c> {
    /// A frame whose fit is remembered needs no star.
    pub fn new(request: Request<'f, 'c>, patch: Patch, prior: Prior) -> Self {
        let known = request.choice.memo.as_ref().and_then(|memo| memo.get(request.frame));
        Self {
            request,
            patch,
            prior,
            star: known.is_none().then_some(FIRST_STAR),
            leads: Vec::new(),
            visited: Vec::new(),
            followed: 0,
            found: known.unwrap_or_default(),
        }
    }

    /// Takes its star's scores. `new` are the candidates to follow from now on.
    pub fn advance(&mut self, round: &Round, place: usize, new: Vec<(usize, Arc<Model>)>) {
        let Some(star) = self.star.take() else { return };
        let proportions = Proportions::of_frame(self.request.frame.native_size(), false);
        let scores = |model: &Model| {
            let likely = model.proportions.score(proportions);
            round.scores(model, place, CUES).map(|score| score + likely)
        };
        for (rank, lead) in self.leads.iter_mut().enumerate() {
            let peak = star.peak(&scores(&lead.model), 1.0);
            // The star was cut where this lead was promised its best, so it knows better than that promise.
            if rank == self.followed || peak.score > lead.peak.score {
                lead.peak = peak;
            }
        }
        self.leads.extend(new.into_iter().map(|(candidate, model)| {
            let scores = scores(&model);
            Lead { candidate, model, as_given: scores[0], peak: star.peak(&scores, 1.0) }
        }));
        let best_of = |lead: &Lead| lead.peak.score.max(lead.as_given);
        self.leads.sort_by(|a, b| best_of(b).total_cmp(&best_of(a)));
        let top = best_of(&self.leads[0]);
        self.leads.truncate(FOLLOWED);
        self.leads.retain(|lead| best_of(lead) >= top - CLOSE);
        let moved = self.leads.iter().filter(|lead| lead.peak.score > lead.as_given);
        self.found = Found {
            steps: moved.map(|lead| lead.peak.step).collect(),
            leads: self.leads.iter().map(|lead| lead.candidate).collect(),
        };
        self.visited.push(star.centre);
        let is_new = |step: Step| {
            self.visited.iter().all(|old| {
                step.iter().zip(old).map(|(a, b)| (a - b).powi(2)).sum::<f32>() > STILL * STILL
            })
        };
        let is_worth_a_star = |lead: &Lead| {
            lead.peak.score > lead.as_given.max(top - WORTH_A_STAR) && is_new(lead.peak.step)
        };
        if let Some(rank) = self.leads.iter().position(is_worth_a_star) {
            self.followed = rank;
            self.star = Some(Star { centre: self.leads[rank].peak.step, reach: LATER_REACH });
        }
    }
}

impl Round {
    /// A candidate's score at each pose of one frame's star, by so many of the cues.
    pub fn scores(&self, model: &Model, place: usize, cues: usize) -> [f32; POSES] {
        let mut terms = [Scores::default(); POSES];
        model.score(
            &self.cues[..cues],
            place * POSES..(place + 1) * POSES,
            &mut terms,
            &mut [Lanes::ZERO; POSES],
        );
        terms.map(|terms| terms.iter().zip(STEERING).map(|(term, share)| term * share).sum())
    }
}
