//! A gallery's bar as the user's own crops set it.
//!
//! The strengths of strangers are taken to have an exponential tail, which the strongest of those seen
//! place and scale. A calibration maps that tail onto the one that the prior promises. It also chooses how
//! much more the fit should count: on a screen, known things all fit closely, and a poor fit is a stranger.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Evidence, USUAL_BAR};
use crate::algebra::mean;
use crate::options::Method;
use crate::query::Query;
use crate::text::counted;

/// The share of strangers that the tail is fitted to. Where that is fewer than a dozen, up to a quarter are.
const TAIL: f64 = 0.12;
const FEWEST_IN_TAIL: f64 = 12.0;
/// The weights that the fit may get, on top of the prior's.
const FIT_WEIGHTS: [f64; 6] = [0.0, -4.0, 4.0, 10.0, 25.0, 60.0];
/// Another weight must name this share more, or what it gains may be chance.
const WORTH_CHANGING: f64 = 0.01;
/// The prior's scale of the tail counts as this many strangers in it.
const PRIOR_STRANGERS: f64 = 4.0;
/// The scale of the tail of strangers' fits.
const SPREAD_OF_FIT: f64 = 0.03;
/// With fewer strangers than this, the prior's bar stays.
const FEWEST_STRANGERS: usize = 8;
/// The bar goes up by this many of its standard errors, so that few crops err on the safe side.
const CAUTION: f64 = 0.5;
/// With fewer known crops than this, there is no telling how weak one can be.
const FEWEST_KNOWN: usize = 10;
/// The share of known crops that may be weaker than the weakest that is allowed for.
const ODD_ONES: f64 = 0.02;
/// The bar stays below that one by this share of its distance from the median.
const ROOM: f64 = 0.3;
/// A calibration may lower the bar for queries up to this factor smaller or larger than its crops.
const SIZE_REACH: f64 = 1.5;

/// What `calibrate` has saved in a gallery. It holds no labels and no pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The method that it applies to.
    #[serde(deserialize_with = "parsed")]
    pub method: Method,
    /// The gallery's default false-accept rate, if one was saved.
    pub false_accept: Option<f64>,
    /// The identities that the gallery had.
    pub identities: usize,
    /// The crops that it was made from.
    pub crops: usize,
    /// The least and the greatest of their short sides.
    pub sides: [usize; 2],
    pub(crate) frame: Bar,
    pub(crate) track: Bar,
}

/// Where strangers' strengths lie.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bar {
    /// The strength that one in twenty reaches.
    height: f64,
    /// This much more strength makes them rarer by a factor of e.
    scale: f64,
    /// What is added to a strength for each unit of fit over the usual.
    fit_weight: f64,
    usual_fit: f64,
    /// Whether it may only make a confidence lower.
    #[serde(skip)]
    only_lowers: bool,
}

fn parsed<'de, D: Deserializer<'de>>(text: D) -> Result<Method, D::Error> {
    String::deserialize(text)?.parse().map_err(serde::de::Error::custom)
}

impl Calibration {
    /// The bar for a query with so many frames of this short side.
    fn bar(&self, method: Method, frames: usize, side: usize) -> Bar {
        if method != self.method {
            return Bar::USUAL;
        }
        let [least, most] = self.sides.map(|side| side as f64);
        let is_like_crops = (least / SIZE_REACH..=most * SIZE_REACH).contains(&(side as f64));
        Bar { only_lowers: !is_like_crops, ..if frames > 1 { self.track } else { self.frame } }
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [least, most] = self.sides;
        let sides = if least == most { least.to_string() } else { format!("{least} to {most}") };
        let (crops, identities) =
            (counted(self.crops, "crop"), counted(self.identities, "identity"));
        write!(
            f,
            "calibrated for {} on {crops} of {sides} pixels, with {identities}",
            self.method
        )?;
        self.false_accept.map_or(Ok(()), |rate| write!(f, ", false-accept rate {rate}"))
    }
}

impl Bar {
    /// What the prior promises.
    pub const USUAL: Self =
        Self { height: USUAL_BAR, scale: 1.0, fit_weight: 0.0, usual_fit: 0.0, only_lowers: false };

    /// The bar for a query, in a gallery that may have been calibrated.
    pub fn of(calibration: Option<Calibration>, method: Method, query: &Query) -> Self {
        calibration.map_or(Self::USUAL, |calibration| {
            calibration.bar(method, query.frames().len(), query.size.short_side())
        })
    }

    /// From strangers, and from known queries whose first match was right. `None` if the strangers are too few.
    pub fn fit(strangers: &[Evidence], known: &[Evidence]) -> Option<Self> {
        if strangers.len() < FEWEST_STRANGERS {
            return None;
        }
        let usual_fit = mean(known.iter().filter_map(|evidence| evidence.fit));
        let weights =
            &FIT_WEIGHTS[..if known.len() < FEWEST_KNOWN { 1 } else { FIT_WEIGHTS.len() }];
        let bars = weights
            .iter()
            .map(|&fit_weight| Self { fit_weight, usual_fit, ..Self::USUAL }.above(strangers));
        // A soft count also prefers the bar that known queries clear by more.
        let worth = |bar: &Self| {
            let clearance = known
                .iter()
                .map(|evidence| bar.corrected(evidence.strength, evidence.fit) - USUAL_BAR);
            mean(clearance.map(|clearance| 1.0 / (1.0 + (-2.0 * clearance).exp())))
                - if bar.fit_weight == 0.0 { 0.0 } else { WORTH_CHANGING }
        };
        bars.max_by(|a, b| worth(a).total_cmp(&worth(b))).map(|bar| bar.raised(known))
    }

    /// The bar with its height and scale set by strangers.
    fn above(self, strangers: &[Evidence]) -> Self {
        let (strengths, seen) = (self.sorted(strangers), strangers.len() as f64);
        let count = (TAIL * seen).max(FEWEST_IN_TAIL.min(seen / 4.0)).round();
        let (start, tail) = strengths[strengths.len() - count as usize - 1..]
            .split_first()
            .expect("it has one more than the tail");
        let excess: f64 = tail.iter().map(|strength| strength - start).sum();
        // The fit spreads strengths out, and the prior's scale knows nothing of that.
        let prior_scale = 1.0 + SPREAD_OF_FIT * self.fit_weight.abs();
        let scale = (excess + PRIOR_STRANGERS * prior_scale) / (count + PRIOR_STRANGERS);
        let rise = (count / seen / 0.05).ln();
        let error = scale * ((1.0 + rise * rise) / count).sqrt();
        Self { height: start + scale * rise + CAUTION * error, scale, ..self }
    }

    /// Their strengths, with the fit's part, in rising order.
    fn sorted(self, evidence: &[Evidence]) -> Vec<f64> {
        let mut strengths: Vec<f64> =
            evidence.iter().map(|own| self.with_fit(own.strength, own.fit)).collect();
        strengths.sort_by(f64::total_cmp);
        strengths
    }

    fn with_fit(self, strength: f64, fit: Option<f64>) -> f64 {
        strength + fit.map_or(0.0, |fit| self.fit_weight * (fit - self.usual_fit))
    }

    /// The bar raised as far as costs no names, going by the strengths of `known` queries.
    ///
    /// That keeps out strangers that are nearer than any that were seen, such as Ä beside A.
    pub fn raised(self, known: &[Evidence]) -> Self {
        if known.len() < FEWEST_KNOWN {
            return self;
        }
        let known = self.sorted(known);
        let weakest = known[(ODD_ONES * known.len() as f64) as usize];
        let room = self.scale.max(ROOM * (known[known.len() / 2] - weakest));
        Self { height: self.height.max(weakest - room), ..self }
    }

    /// A strength as true log odds.
    pub fn corrected(self, strength: f64, fit: Option<f64>) -> f64 {
        let corrected = USUAL_BAR + (self.with_fit(strength, fit) - self.height) / self.scale;
        if self.only_lowers { corrected.min(strength) } else { corrected }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fitted_bar_lets_through_the_share_that_was_asked() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut strength = || -4.0 - 2.0 * (1.0 - rng.f64()).ln();
        let stranger =
            |_| Evidence { strength: strength(), fit: None, certainty: 9.0, strength_alone: None };
        let bar = Bar::fit(&(0..4000).map(stranger).collect::<Vec<_>>(), &[]).unwrap();
        for rate in [0.01f64, 0.05, 0.1] {
            let needed = ((1.0 - rate) / rate).ln();
            let passed = (0..20_000).filter(|_| bar.corrected(strength(), None) >= needed).count();
            assert!((0.75..1.25).contains(&(passed as f64 / 20_000.0 / rate)), "{rate}: {passed}");
        }
    }

    #[test]
    fn crops_of_one_size_cannot_lower_the_bar_for_another() {
        let bar = Bar { height: -3.0, ..Bar::USUAL };
        let calibration = Calibration {
            method: Method::Auto,
            false_accept: None,
            identities: 5,
            crops: 50,
            sides: [10, 12],
            frame: bar,
            track: bar,
        };
        let corrected = |method, side| calibration.bar(method, 1, side).corrected(0.0, None);
        assert!(corrected(Method::Auto, 16) > USUAL_BAR);
        assert_eq!(
            [corrected(Method::Auto, 6), corrected(Method::Auto, 24), corrected(Method::Msm, 12)],
            [0.0; 3]
        );
    }
}
