//! Makes queries from good pictures: smaller, and noisy.

use std::fmt;
use std::str::FromStr;

use super::Cell;
use crate::algebra::normal;
use crate::digest::hash_words;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::shape::Size;

/// How small a query is made, written `12`, `25%` or `native`. Nothing is ever enlarged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QuerySize {
    /// This many pixels along the short side.
    ShortSide(usize),
    /// This percentage of each side.
    Percent(f64),
    /// As it is.
    Native,
}

impl QuerySize {
    pub(super) fn of(self, size: Size) -> Size {
        size.scaled(match self {
            Self::ShortSide(side) => (side as f64 / size.short_side() as f64).min(1.0),
            Self::Percent(percent) => percent / 100.0,
            Self::Native => 1.0,
        })
    }

    pub(super) fn cell(self) -> Cell {
        match self {
            Self::ShortSide(side) => side.into(),
            other => Cell::text(other),
        }
    }
}

impl FromStr for QuerySize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        match (text.parse(), text.strip_suffix('%').map(str::parse::<f64>)) {
            _ if text == "native" => Ok(Self::Native),
            (Ok(side @ 1..), _) => Ok(Self::ShortSide(side)),
            (_, Some(Ok(percent))) if percent > 0.0 && percent <= 100.0 => {
                Ok(Self::Percent(percent))
            }
            _ => Err(Error::invalid(
                "the size",
                format!("{text:?}"),
                "a short side in pixels, a percentage such as 25%, or native",
            )),
        }
    }
}

impl fmt::Display for QuerySize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ShortSide(side) => write!(f, "{side}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Native => write!(f, "native"),
        }
    }
}

/// A stream of its own for each purpose, so that threads do not change the draws.
pub(super) fn stream(seed: u64, purpose: &[usize]) -> fastrand::Rng {
    fastrand::Rng::with_seed(hash_words(purpose.iter().map(|&part| part as u64).chain([seed])))
}

/// Adds Gaussian noise to a `share` of the values. It is not clipped, which keeps it isotropic.
pub(super) fn noisy(frame: Frame, deviation: f64, share: f64, rng: &mut fastrand::Rng) -> Frame {
    if deviation == 0.0 {
        return frame;
    }
    frame.map(|value| {
        if share >= 1.0 || rng.f64() < share {
            value + (deviation * normal(rng)) as f32
        } else {
            value
        }
    })
}
