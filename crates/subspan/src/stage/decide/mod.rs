//! Calibration: turns the evidence for a match into one minus the chance that a stranger has as much.

pub(crate) mod evidence;

use crate::cache::Cached;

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

    pub fn confidence(&self, lead: f64) -> f64 {
        confidence(self.count * (lead / self.total).ln_1p())
    }
}

impl Cached for LeadOfStrangers {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

/// The confidence for a stranger's chance of `exp(−surprise)`.
///
/// No gallery can vouch for chances under about one in a thousand, so from there the chance falls
/// only as a power of the surprise. That also keeps strong matches from rounding to a tie at 1.
pub(crate) fn confidence(surprise: f64) -> f64 {
    const KNEE: f64 = 7.0;
    let tempered =
        if surprise > KNEE { KNEE + 2.0 * ((surprise - KNEE) / 2.0).ln_1p() } else { surprise };
    -(-tempered).exp_m1()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_of_strangers_let_through_is_as_asked() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut lead = || -0.2 * (1.0 - rng.f64()).ln();
        let passed = (0..4000)
            .filter(|_| LeadOfStrangers::fit((0..20).map(|_| lead())).confidence(lead()) >= 0.95)
            .count();
        assert!((120..240).contains(&passed), "{passed}");
    }

    #[test]
    fn confidence_keeps_rising() {
        let rising: Vec<f64> = (0..5000).map(|surprise| confidence(f64::from(surprise))).collect();
        assert!(rising.windows(2).all(|pair| pair[0] < pair[1] && pair[1] < 1.0));
    }
}
