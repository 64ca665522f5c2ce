//! One frame's search: which candidates lead, and where to cut the next star.

use std::sync::Arc;

use super::Request;
use super::patch::Patch;
use super::pose::{Prior, Step};
use super::star::{POSES, Peak, Star, scattered};
use crate::algebra::bytes::ByteRows;
use crate::stage::describe::cues::CUES;
use crate::stage::describe::stack::Stack;
use crate::stage::model::proportions::Proportions;
use crate::stage::model::subspaces::{Model, Scores, WHOLE};

/// The first star reaches about as far as a detector usually errs. Later ones refine.
pub(super) const FIRST_STAR: Star = Star { centre: Prior::usual(), reach: 1.2 };
const LATER_REACH: f32 = 0.7;
/// So many candidates are followed, while they are within this much of the leader.
const FOLLOWED: usize = 4;
const CLOSE: f32 = 1.0;

/// When a candidate gets a star of its own.
struct Care {
    /// It must be within this much of the leader. With stars for the leader alone, a right identity that
    /// starts badly placed stays behind.
    behind: f32,
    /// Its pose must be further than this from every star's centre, in deviations of the prior.
    still: f32,
}

const FOR_A_LONE_FRAME: Care = Care { behind: 0.3, still: 0.6 };
/// The errors of a track's frames even out, so each is placed more roughly.
const IN_A_TRACK: Care = Care { behind: 0.15, still: 1.2 };

/// Most frames need one or two. With two at most, tracks have a twentieth more errors.
const MOST_STARS: usize = 4;
/// A lone frame whose two best candidates are closer than this is a close call. It gets scattered poses,
/// which find peaks that lie off the stars' axes.
const UNDECIDED: f32 = 0.6;
/// The first scatterings cover the prior, and the rest close in on the leader.
const WIDE_SCATTERINGS: usize = 2;
const MOST_SCATTERINGS: usize = 5;
const WIDE_REACH: f32 = 1.4;
const NEAR_REACH: f32 = 0.8;
/// The share of each cue's score that steers the search. The pixel cue is also pleased by poses that
/// merely enlarge, and so blur.
const STEERING: [f32; CUES] = [1.0, 0.5, 1.0, 1.0];

/// One frame's search.
pub(super) struct Search<'f, 'c> {
    pub request: Request<'f, 'c>,
    pub patch: Patch,
    pub prior: Prior,
    /// The poses to cut next, unless the search is over.
    pub next: Option<Trial>,
    /// Best first.
    leads: Vec<Lead>,
    /// The centres of the stars so far.
    visited: Vec<Step>,
    scatterings: usize,
    pub found: Found,
}

#[derive(Clone, Copy)]
pub(super) enum Trial {
    /// With the candidate that it is cut for, if any.
    Star(Star, Option<usize>),
    /// With its number among the frame's scatterings.
    Scattered(usize, Star),
}

impl Trial {
    pub fn steps(self) -> [Step; POSES] {
        match self {
            Self::Star(star, _) => star.steps(),
            Self::Scattered(number, centre) => scattered(number, centre),
        }
    }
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
    pub cues: Vec<ByteRows>,
}

/// A candidate that is being followed.
struct Lead {
    candidate: usize,
    model: Arc<Model>,
    /// The best pose that it has been scored at, and the best that a star has promised it.
    seen: Peak,
    promised: Peak,
}

impl Lead {
    fn best(&self) -> Peak {
        self.seen.better(self.promised)
    }
}

impl<'f, 'c> Search<'f, 'c> {
    /// A frame whose fit is remembered needs no star.
    pub fn new(request: Request<'f, 'c>, patch: Patch, prior: Prior) -> Self {
        let known = request.choice.memo.as_ref().and_then(|memo| memo.get(request.frame));
        Self {
            request,
            patch,
            prior,
            next: known.is_none().then_some(Trial::Star(FIRST_STAR, None)),
            leads: Vec::new(),
            visited: Vec::new(),
            scatterings: 0,
            found: known.unwrap_or_default(),
        }
    }

    pub fn follow(&mut self, candidates: Vec<(usize, Arc<Model>)>) {
        let nowhere = Peak { step: Step::default(), score: f32::MIN };
        let lead = |(candidate, model)| Lead { candidate, model, seen: nowhere, promised: nowhere };
        self.leads.extend(candidates.into_iter().map(lead));
    }

    /// Scores the poses that were cut, and chooses the next.
    pub fn advance(&mut self, round: &Round, place: usize) {
        let Some(trial) = self.next.take() else { return };
        let proportions = Proportions::of_frame(self.request.frame.native_size(), false);
        let is_for_all = !matches!(trial, Trial::Star(_, Some(_)));
        let (count, steps) =
            (if is_for_all { self.leads.len() } else { self.close() }, trial.steps());
        for lead in &mut self.leads[..count] {
            let likely = lead.model.proportions.score(proportions);
            let scores = round.scores(&lead.model, place, CUES, WHOLE).map(|score| score + likely);
            lead.seen = lead.seen.better(Peak::among(&steps, &scores));
            if let Trial::Star(star, owner) = trial {
                // A star that was cut on a promise knows better than that promise.
                let peak = star.peak(&scores);
                lead.promised =
                    if owner == Some(lead.candidate) { peak } else { lead.promised.better(peak) };
            }
        }
        if let Trial::Star(star, _) = trial {
            self.visited.push(star.centre);
        }
        self.leads.sort_by(|a, b| b.best().score.total_cmp(&a.best().score));
        self.next = self.next_trial();
        if self.next.is_none() {
            self.found = self.conclusion();
        }
    }

    /// How many of the leads are still in the running.
    fn close(&self) -> usize {
        let top = self.leads[0].best().score;
        self.leads.iter().take(FOLLOWED).take_while(|lead| lead.best().score >= top - CLOSE).count()
    }

    fn next_trial(&mut self) -> Option<Trial> {
        self.next_star().or_else(|| self.next_scattering())
    }

    /// A star for the best contender whose promise has not been checked.
    fn next_star(&self) -> Option<Trial> {
        // A scattering may find a new peak, which is worth one more.
        if self.visited.len() >= MOST_STARS + self.scatterings.min(1) {
            return None;
        }
        let Care { behind, still } =
            if self.request.is_thorough { FOR_A_LONE_FRAME } else { IN_A_TRACK };
        let is_new = |step: Step| {
            let squares =
                |old: &Step| step.iter().zip(old).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
            self.visited.iter().all(|old| squares(old) > still * still)
        };
        let top = self.leads[0].best().score;
        let lead = self.leads[..self.close()]
            .iter()
            .find(|lead| lead.best().score > top - behind && is_new(lead.best().step))?;
        Some(Trial::Star(
            Star { centre: lead.best().step, reach: LATER_REACH },
            Some(lead.candidate),
        ))
    }

    fn next_scattering(&mut self) -> Option<Trial> {
        let (leader, second) = (self.leads[0].best(), self.leads.get(1)?.best());
        let is_close_call = self.request.is_thorough && second.score > leader.score - UNDECIDED;
        if !is_close_call || self.scatterings == MOST_SCATTERINGS {
            return None;
        }
        let around = if self.scatterings < WIDE_SCATTERINGS {
            Star { centre: Prior::usual(), reach: WIDE_REACH }
        } else {
            Star { centre: leader.step, reach: NEAR_REACH }
        };
        self.scatterings += 1;
        Some(Trial::Scattered(self.scatterings - 1, around))
    }

    /// A promise may be wrong, so each lead is cut at the best pose that it was really scored at.
    fn conclusion(&self) -> Found {
        let leads = &self.leads[..self.close()];
        let mut steps = Vec::new();
        for lead in leads {
            if !steps.contains(&lead.seen.step) {
                steps.push(lead.seen.step);
            }
        }
        Found { steps, leads: leads.iter().map(|lead| lead.candidate).collect() }
    }
}

impl Round {
    /// A candidate's score at each pose of one frame's star, by so many of the cues and of its model's rows.
    pub fn scores(&self, model: &Model, place: usize, cues: usize, rank: usize) -> [f32; POSES] {
        let mut terms = [Scores::default(); POSES];
        model.score(
            rank,
            (&self.cues[..cues], place * POSES..(place + 1) * POSES),
            None,
            &mut terms,
        );
        terms.map(|terms| terms.iter().zip(STEERING).map(|(term, share)| term * share).sum())
    }
}
