//! Evidence for the papers' methods, from a gallery's own identities posing as strangers.
//!
//! A match's lead is the log of how much further away the next three identities are. It is compared
//! with the leads that enrolled identities get when their own entry is left out.

use super::Evidence;
use crate::algebra::mean;
use crate::cache::Cached;
use crate::search::Scored;

/// The identities that a lead is measured over.
pub(crate) const RIVALS: usize = 3;
/// The log odds between two identities, for each unit of the log of their distances' ratio. One that
/// is a tenth nearer than the next can be named.
const CERTAINTY: f64 = 30.0;
/// A rival that is under half as far again comes close.
const CLOSE: f64 = 0.4;

/// The leads that strangers get, modelled as exponential with an uncertain mean.
///
/// A gamma prior on the rate makes the prediction a Lomax tail, `(1 + lead / total)^−count`. With
/// few strangers to learn from the tail is heavy, so a small gallery is cautious by itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LeadOfStrangers {
    count: f64,
    total: f64,
}

impl LeadOfStrangers {
    const PRIOR: Self = Self { count: 2.0, total: 0.6 };

    pub fn fit(leads: impl Iterator<Item = f64>) -> Self {
        leads
            .fold(Self::PRIOR, |fit, lead| Self { count: fit.count + 1.0, total: fit.total + lead })
    }

    /// `matches` are similarities, best first: [`RIVALS`] and two more, where there are so many.
    pub fn evidence(&self, matches: &[Scored]) -> Evidence {
        let Some(runner_up) = matches.get(1) else {
            return Evidence {
                strength: self.strength(0.0),
                fit: None,
                certainty: f64::MAX,
                strength_alone: None,
            };
        };
        let certainty = log_odds(&matches[0], runner_up);
        Evidence {
            strength: self.strength(lead(&matches[0], &matches[1..])),
            fit: None,
            certainty,
            strength_alone: (certainty < CERTAINTY * CLOSE)
                .then(|| self.strength(lead(&matches[0], &matches[2..]))),
        }
    }

    fn strength(&self, lead: f64) -> f64 {
        // With no lead at all, the odds would be nought.
        let surprise = (self.count * (lead / self.total).ln_1p()).max(1e-12);
        surprise + (-(-surprise).exp_m1()).ln()
    }
}

impl Cached for LeadOfStrangers {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

fn log_distance(scored: &Scored) -> f64 {
    // Similarities are computed in f32, so smaller distances are rounding.
    (1.0 - scored.score).max(1e-7).ln()
}

/// That a query is `first` and not `other`.
pub(crate) fn log_odds(first: &Scored, other: &Scored) -> f64 {
    CERTAINTY * (log_distance(other) - log_distance(first))
}

pub(crate) fn lead(first: &Scored, others: &[Scored]) -> f64 {
    mean(others.iter().take(RIVALS).map(|other| log_distance(other) - log_distance(first)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stage::decide::USUAL_BAR;

    #[test]
    fn the_share_of_strangers_let_through_is_as_asked() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut lead = || -0.2 * (1.0 - rng.f64()).ln();
        let passed = (0..4000)
            .filter(|_| LeadOfStrangers::fit((0..20).map(|_| lead())).strength(lead()) >= USUAL_BAR)
            .count();
        assert!((120..240).contains(&passed), "{passed}");
    }
}
