//! The decision for what a search of a whole picture has turned up.
//!
//! A find can be wrong in three ways: it is clutter, which grows with the windows searched; it is a
//! stranger, which grows with the unknown things in the picture; or it is the runner-up. Their sum is
//! the number of wrong finds as good as this one that such a picture would have.

use super::calibration::Bar;
use super::{Decision, Evidence, USUAL_BAR, confidence};
use crate::algebra::median;
use crate::query::Reason;

/// The log odds that a box holds a thing and not clutter: a constant, then the weights of how far it stands
/// out, of its edges' score, of its strength, and of the log of its form's side. They are a logistic regression's
/// on roads, screens and composed scenes, with the first two raised, which ranks road signs better.
const THING: [f64; 5] = [-32.6, 0.91, 3.31, 0.68, 4.7];
/// Beyond these, more strength says nothing more about clutter.
const STRENGTHS: [f64; 2] = [-12.0, 8.0];
/// A glance sees less than a full look will, and needs only these odds to get one.
const WORTH_A_LOOK: f64 = -6.0;
/// One window of clutter in so many has even odds. Greater odds are rarer by this power.
const WINDOWS_A_FALSE_THING: f64 = 1.5e7;
const RARITY: f64 = 0.8;
/// A small picture is often cut to its busiest part, so it counts as having at least so many.
const FEWEST_WINDOWS: f64 = 2e5;
/// A picture is taken to hold so many strangers, and this many more for each thing in it that gets no
/// name. Most of those are known things that are too small or dark. With under 0.1, a sure stranger would be named.
const UNSEEN_STRANGERS: f64 = 0.3;
const STRANGERS_AN_UNKNOWN: f64 = 0.1;
/// Among so many named things, one that is this much weaker than the usual is only just good enough.
/// On a screen, where known things match closely, that keeps out their unknown near twins.
const CROWD: usize = 10;
const STRANGERS_IN_A_CROWD: f64 = 1.5;
const WEAKER_THAN_USUAL: f64 = 2.7;

/// One search of one picture.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub windows: f64,
    /// How many wrong finds it may make, on average.
    pub false_finds: f64,
}

/// A box that has been identified.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// How far its window stood out from clutter, in deviations.
    pub standing_out: f64,
    /// The score of its edges, plain and folded. Clutter can have a thing's tones, but rarely its edges.
    pub edges: f64,
    /// That of the form in which it was compared.
    pub side: usize,
    pub evidence: Evidence,
    pub bar: Bar,
}

impl Candidate {
    /// The log odds that it is a thing, and not clutter.
    pub fn is_thing(&self) -> f64 {
        let strength = self.evidence.strength_alone.unwrap_or(f64::MIN).max(self.evidence.strength);
        let terms = [
            1.0,
            self.standing_out,
            self.edges,
            strength.clamp(STRENGTHS[0], STRENGTHS[1]),
            (self.side as f64).ln(),
        ];
        terms.iter().zip(THING).map(|(term, weight)| term * weight).sum()
    }

    pub fn is_worth_a_look(&self) -> bool {
        self.is_thing() > WORTH_A_LOOK
    }

    fn corrected(&self, strength: f64) -> f64 {
        self.bar.corrected(strength, self.evidence.fit)
    }
}

impl Search {
    /// One decision for each of a picture's candidates, which do not overlap.
    pub fn decide(self, candidates: &[Candidate]) -> Vec<Decision> {
        let things = candidates.iter().filter(|own| own.is_thing() > 0.0);
        let (named, unknown): (Vec<f64>, Vec<f64>) = things
            .map(|own| own.corrected(own.evidence.strength))
            .partition(|&strength| strength >= USUAL_BAR);
        let usual = median(named.iter().copied()).filter(|_| named.len() >= CROWD);
        let raised = usual.map_or(0.0, |usual| (usual - WEAKER_THAN_USUAL - USUAL_BAR).max(0.0));
        let unseen = if usual.is_some() { STRANGERS_IN_A_CROWD } else { UNSEEN_STRANGERS };
        let strangers = unseen + STRANGERS_AN_UNKNOWN * unknown.len() as f64;
        let chance_against = |log_odds: f64| 1.0 / (1.0 + log_odds.exp());
        let decide = |candidate: &Candidate| {
            let Evidence { strength, certainty, strength_alone, .. } = candidate.evidence;
            let clutter = self.windows.max(FEWEST_WINDOWS) / WINDOWS_A_FALSE_THING
                * (-RARITY * candidate.is_thing()).exp();
            let not_known = |strength: f64| {
                clutter + strangers * chance_against(candidate.corrected(strength) - raised)
            };
            let wrong = not_known(strength) + chance_against(certainty);
            let reason = match strength_alone {
                _ if wrong <= self.false_finds => None,
                Some(alone) if not_known(alone) <= self.false_finds && certainty < USUAL_BAR => {
                    Some(Reason::Ambiguous)
                }
                _ => Some(Reason::NoCloseMatch),
            };
            Decision { confidence: confidence(-wrong.max(f64::MIN_POSITIVE).ln()), reason }
        };
        candidates.iter().map(decide).collect()
    }
}
