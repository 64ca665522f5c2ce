//! Chooses the frames of a track that get a full look: those that show something new, and a few others.

use std::collections::VecDeque;

use super::glimpse::Glimpse;

/// A frame is new if its glimpse is this far from those of the last few looks. Of planted switches
/// between faces, 97% jump further.
const NEW: f32 = 0.09;
const LOOKS_REMEMBERED: usize = 8;
/// Where every frame is new, as with a jittery detector, one in so many gets a look after the first
/// few. That leaves time to confirm a switch within ten frames.
const BUSY_PERIOD: usize = 4;
/// A step this many times the track's usual one, plus the floor, is a jump. That catches a switch
/// between twins on a steady camera.
const JUMP: f32 = 3.0;
const JUMP_FLOOR: f32 = 0.02;
/// The usual step follows each new one by this share.
const FOLLOWING: f32 = 0.2;
/// However steady a track is, one frame in so many gets a look.
pub(super) const LONGEST_PERIOD: usize = 64;

/// How much the caller wants another look.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    /// Only if the track may have changed.
    Low,
    /// It has no name yet. The time between looks starts short, and doubles.
    Evidence,
    Urgent,
}

#[derive(Default)]
pub(super) struct Pace {
    previous: Option<Glimpse>,
    usual_step: Option<f32>,
    looked_at: VecDeque<Glimpse>,
    looks: usize,
    frames_since_look: usize,
    /// The largest step since the last look, and the frame that it led to.
    largest_step: (f32, usize),
}

impl Pace {
    /// Takes the next frame. If it is to be looked at, returns the likeliest frame for anything new
    /// in it to have begun on.
    pub fn next(&mut self, frame: usize, glimpse: Glimpse, need: Need) -> Option<usize> {
        let step = self.previous.replace(glimpse.clone()).map(|last| last.distance(&glimpse));
        let is_jump =
            step.zip(self.usual_step).is_some_and(|(step, usual)| step > JUMP * usual + JUMP_FLOOR);
        if let Some(step) = step {
            let usual = self.usual_step.get_or_insert(step);
            *usual += FOLLOWING * (step - *usual);
        }
        self.frames_since_look += 1;
        if self.frames_since_look == 1 || step > Some(self.largest_step.0) {
            self.largest_step = (step.unwrap_or(0.0), frame);
        }
        let period = match need {
            Need::Low => LONGEST_PERIOD,
            Need::Evidence => {
                1 << self.looks.saturating_sub(1).min(LONGEST_PERIOD.ilog2() as usize)
            }
            Need::Urgent => 1,
        };
        let may_be_new = self.looks < LOOKS_REMEMBERED || self.frames_since_look >= BUSY_PERIOD;
        let is_new = may_be_new && self.looked_at.iter().all(|old| old.distance(&glimpse) > NEW);
        if !(is_jump || is_new || self.frames_since_look >= period) {
            return None;
        }
        self.looked_at.push_front(glimpse);
        self.looked_at.truncate(LOOKS_REMEMBERED);
        self.looks += 1;
        self.frames_since_look = 0;
        Some(self.largest_step.1)
    }

    /// The looks so far were of another thing, but for the last `looks`.
    pub fn restart(&mut self, looks: usize) {
        self.looked_at.truncate(looks);
        self.looks = looks;
    }
}
