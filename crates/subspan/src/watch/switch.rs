//! Finds where a tracker's id jumps to another thing.
//!
//! A look is one frame's scores for its leading identities. Within one thing's track, some earlier
//! look always has scores much like the newest one's, however the thing turns. After a switch none
//! has, for several looks in a row. That holds for strangers too, who have scores like anything else.

use std::collections::VecDeque;

use super::glimpse::Glimpse;
use super::pace::{LONGEST_PERIOD, Need, Pace};
use crate::algebra::mean;
use crate::gallery::{Answer, Match};
use crate::options::Options;

/// A part of a track has at least so many frames. Fewer are taken for something passing in front.
const SHORTEST_PART: usize = 5;
/// A switch is found within so many frames.
pub(crate) const LONGEST_DELAY: usize = LONGEST_PERIOD + 2 * SHORTEST_PART;
const LOOKS_REMEMBERED: usize = 8;
/// The matches that a look asks for, and of each side's, those whose scores are compared.
const MATCHES: usize = 12;
const COMPARED: usize = 4;
/// Two sides are different things if the distance of their nearest looks, plus this share of how
/// much each side prefers its own leader to the other's, is over `APART`. At 0.6, 3% of sound tracks
/// of turning things are split; at 0.9, 5% of switches are missed.
const PREFERENCE: f64 = 0.5;
const APART: f64 = 0.7;
/// Two sides with a look nearly in common are one thing, whatever the rest of their looks prefer.
const MOST_PREFERENCE: f64 = 0.5;
/// Two sides with one leader are one thing if both are usually this confident of it.
const SAME_THING: f64 = 0.9;

struct Look {
    /// Where a part that began with this look would begin.
    start: usize,
    label: Option<String>,
    confidence: f64,
    matches: Vec<Match>,
}

/// Where another thing begins.
#[derive(Clone, Copy)]
pub(crate) struct Switch {
    pub start: usize,
    /// Whether too few frames came before it to be a part of their own.
    pub is_early: bool,
}

#[derive(Default)]
pub(crate) struct Splitter {
    pace: Pace,
    /// The latest looks that belong to this part, and those after them that may not.
    before: VecDeque<Look>,
    doubted: VecDeque<Look>,
    /// The name that several looks in a row have given this part.
    settled: Option<String>,
    /// The part's first frames.
    opening: Vec<usize>,
    last_frame: Option<usize>,
    last_look: usize,
    next_start: usize,
}

impl Splitter {
    /// The options that a look is taken with.
    pub fn options(asked: &Options) -> Options {
        Options { top: MATCHES, false_accept: Options::default().false_accept, ..*asked }
    }

    /// Takes the next frame. If it returns true, pass that frame's own answer to [`add`](Self::add).
    pub fn wants_look(&mut self, frame: usize, glimpse: Glimpse, need: Need) -> bool {
        if self.last_frame.replace(frame) == Some(frame) {
            return false;
        }
        if self.opening.len() < SHORTEST_PART {
            self.opening.push(frame);
        }
        let need = if self.doubted.is_empty() { need } else { Need::Urgent };
        self.pace.next(frame, glimpse, need).inspect(|&start| self.next_start = start).is_some()
    }

    /// Returns a switch, if this look settles that there has been one.
    pub fn add(&mut self, answer: Answer) -> Option<Switch> {
        self.last_look = self.last_frame.unwrap_or(0);
        self.doubted.extend(Look::of(answer, self.next_start));
        while !self.doubted.is_empty() && !self.could_be_a_switch() {
            self.before.extend(self.doubted.pop_front());
            self.before.drain(..self.before.len().saturating_sub(LOOKS_REMEMBERED));
            self.settle();
        }
        if self.doubted.len() < SHORTEST_PART {
            return None;
        }
        self.before = std::mem::take(&mut self.doubted);
        self.settled = None;
        self.settle();
        self.pace.restart(self.before.len());
        let start = self.before[0].start;
        let is_early = self.opening.get(SHORTEST_PART - 1).is_none_or(|&last| last >= start);
        Some(Switch { start, is_early })
    }

    /// The first frame that may yet turn out to belong to a new part.
    pub fn undecided_from(&self) -> usize {
        self.doubted.front().map_or(self.last_look + 1, |look| look.start)
    }

    /// Forgets its looks, for one that was taken again after the gallery changed.
    pub fn start_afresh(&mut self, latest: Option<Answer>) {
        self.before.clear();
        self.doubted.clear();
        self.settled = None;
        self.pace.restart(0);
        self.before.extend(latest.and_then(|answer| Look::of(answer, 0)));
    }

    fn settle(&mut self) {
        if self.settled.is_none() && self.before.len() >= SHORTEST_PART {
            self.settled = common_label(self.before.iter().rev().take(SHORTEST_PART)).cloned();
        }
    }

    fn could_be_a_switch(&self) -> bool {
        // A box that slides from one thing to the next leaves no gap in the scores.
        let is_renamed = common_label(self.doubted.iter())
            .zip(self.settled.as_ref())
            .is_some_and(|(new, old)| new != old);
        !self.before.is_empty() && (is_renamed || are_apart(&self.before, &self.doubted))
    }
}

impl Look {
    /// A blank frame gives none.
    fn of(Answer { label, confidence, matches, .. }: Answer, start: usize) -> Option<Self> {
        (!matches.is_empty()).then_some(Self { start, label, confidence, matches })
    }

    /// An identity that is not among the matches scores at most as the last does.
    fn score(&self, label: &str) -> f64 {
        let own = self.matches.iter().find(|found| found.label == label);
        own.or(self.matches.last()).map_or(0.0, |found| found.score)
    }
}

fn common_label<'a>(mut looks: impl Iterator<Item = &'a Look>) -> Option<&'a String> {
    let label = looks.next()?.label.as_ref()?;
    looks.all(|look| look.label.as_ref() == Some(label)).then_some(label)
}

fn mean_score(looks: &VecDeque<Look>, label: &str) -> f64 {
    mean(looks.iter().map(|look| look.score(label)))
}

/// The identities with the best mean scores, best first.
fn leaders(looks: &VecDeque<Look>) -> Vec<&str> {
    let tops = looks.iter().flat_map(|look| look.matches.iter().take(COMPARED));
    let mut labels: Vec<&str> = tops.map(|found| found.label.as_str()).collect();
    labels.sort_unstable();
    labels.dedup();
    let mut scored: Vec<_> =
        labels.into_iter().map(|each| (mean_score(looks, each), each)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(COMPARED).map(|(_, label)| label).collect()
}

fn are_apart(before: &VecDeque<Look>, after: &VecDeque<Look>) -> bool {
    let [old, new] = [before, after].map(leaders);
    let is_confident = |looks: &VecDeque<Look>| {
        2 * looks.iter().filter(|look| look.confidence >= SAME_THING).count() > looks.len()
    };
    if old[0] == new[0] && is_confident(before) && is_confident(after) {
        return false;
    }
    let lead = |looks, own, other| mean_score(looks, own) - mean_score(looks, other);
    let preference = lead(before, old[0], new[0]).min(lead(after, new[0], old[0]));
    let compared = || old.iter().chain(new.iter().filter(|label| !old.contains(label)));
    let distance = |a: &Look, b: &Look| {
        mean(compared().map(|label| (a.score(label) - b.score(label)).powi(2))).sqrt()
    };
    let distances = before.iter().flat_map(|a| after.iter().map(move |b| distance(a, b)));
    distances.fold(f64::MAX, f64::min) + (PREFERENCE * preference).min(MOST_PREFERENCE) > APART
}
