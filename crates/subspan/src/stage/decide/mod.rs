//! The one place where evidence becomes a confidence and a reason, for every method.
//!
//! A name needs two things: that the query is no stranger, and that it is this identity and not the
//! next. A method states both as log odds, the gallery's calibration corrects the first, and the
//! weaker of the two gives the confidence.

pub(crate) mod calibration;
pub(crate) mod left_out;
mod prior;
pub(crate) mod search;
pub(crate) mod terms;

use calibration::Bar;

use crate::query::Reason;

/// The log of 19 to 1: the strength that one stranger in twenty reaches.
pub(crate) const USUAL_BAR: f64 = 2.944_438_979_166_44;

/// What a live track pays for being judged many times, in log odds. Its first tries rest on few frames
/// and differ most, so that is where strangers slip through: with no cost, up to 10% of them do. Later
/// tries are much alike, and cost more only as there come to be many.
const COST_OF_FEW_FRAMES: f64 = 1.5;
const COST_OF_TRIES: f64 = 0.3;
const USUAL_TRIES: f64 = 8.0;

/// What speaks for a query's best match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Evidence {
    /// The log odds against a stranger matching this well.
    pub strength: f64,
    /// Its score over the usual score of its own pictures, for a calibration to weigh.
    pub fit: Option<f64>,
    /// The log odds that it is this identity, and not one of those that come close.
    pub certainty: f64,
    /// The strength that it would have if those were not enrolled. `None` if none comes close.
    pub strength_alone: Option<f64>,
}

/// A confidence, and why it is not enough for a name, if it is not.
pub(crate) struct Decision {
    pub confidence: f64,
    pub reason: Option<Reason>,
}

impl Evidence {
    /// The evidence of the best of so many separate tries, each of which a stranger could have passed.
    pub fn after_tries(self, tries: usize) -> Self {
        let less = |strength: f64| strength - (tries as f64).ln();
        Self {
            strength: less(self.strength),
            strength_alone: self.strength_alone.map(less),
            ..self
        }
    }

    /// The evidence of a live track of so many `frames`, which has been judged so often before and may
    /// be again. A stranger must not get through at any of those tries.
    pub fn among_tries(self, earlier: usize, frames: usize) -> Self {
        let cost = COST_OF_FEW_FRAMES / frames as f64
            + COST_OF_TRIES * (earlier as f64 / USUAL_TRIES).ln_1p();
        Self {
            strength: self.strength - cost,
            strength_alone: self.strength_alone.map(|strength| strength - cost),
            certainty: self.certainty - cost,
            ..self
        }
    }

    /// The evidence for another identity, which is behind this one by the log odds `behind`.
    pub fn for_one_behind(self, behind: f64) -> Self {
        let behind = behind.max(self.certainty).max(0.0);
        Self {
            certainty: -behind,
            strength_alone: self.strength_alone.filter(|_| behind < USUAL_BAR),
            ..self
        }
    }

    pub fn decide(self, bar: Bar, false_accept: f64) -> Decision {
        let is_enough = |confidence: f64| confidence >= 1.0 - false_accept;
        let own = confidence(bar.corrected(self.strength, self.fit).min(self.certainty));
        let alone =
            self.strength_alone.map(|strength| confidence(bar.corrected(strength, self.fit)));
        let reason = match () {
            () if is_enough(own) => None,
            () if alone.is_some_and(is_enough) => Some(Reason::Ambiguous),
            () => Some(Reason::NoCloseMatch),
        };
        Decision { confidence: own, reason }
    }
}

/// The chance that goes with some log odds.
///
/// No gallery can vouch for odds over about a thousand to one, so from there they grow only as a
/// power of their log. That also keeps strong matches from rounding to a tie at 1.
fn confidence(log_odds: f64) -> f64 {
    const KNEE: f64 = 7.0;
    let tempered =
        if log_odds > KNEE { KNEE + 2.0 * ((log_odds - KNEE) / 2.0).ln_1p() } else { log_odds };
    1.0 / (1.0 + (-tempered).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_keeps_rising() {
        let rising: Vec<f64> = (-500..5000).map(|odds| confidence(f64::from(odds))).collect();
        assert!(rising.windows(2).all(|pair| pair[0] < pair[1] && pair[1] < 1.0));
        assert!((confidence(USUAL_BAR) - 0.95).abs() < 1e-12);
    }

    #[test]
    fn a_tie_between_two_that_fit_is_ambiguous_and_between_two_that_do_not_is_unknown() {
        let reason = |certainty, alone| {
            let evidence =
                Evidence { strength: alone, fit: None, certainty, strength_alone: Some(alone) };
            evidence.decide(Bar::USUAL, 0.05).reason
        };
        assert_eq!(reason(9.0, 9.0), None);
        assert_eq!(reason(0.0, 9.0), Some(Reason::Ambiguous));
        assert_eq!(reason(0.0, 1.0), Some(Reason::NoCloseMatch));
    }
}
