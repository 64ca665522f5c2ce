//! How to identify.

use crate::choices::choices;
use crate::error::{Error, Result, named};
use crate::frame::Purpose;
use crate::limits;
use crate::projection::Kernel;

/// The first paper's number of directions in a subspace.
pub const DEFAULT_RANK: usize = 6;

/// What detectors' boxes need.
pub(crate) const USUAL_SLACK: f64 = 0.15;
const MOST_SLACK: f64 = 0.5;

/// How queries are compared with identities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Method {
    /// The most accurate: soft subspaces of several cues, at the query's resolution.
    #[default]
    Auto,
    /// The first paper's method: the lifted query may turn within what shrinking hides.
    Hallucinate,
    /// The first paper's baseline: the query is lifted by the pseudo-inverse.
    Naive,
    /// The mutual subspace method, with the identity shrunk to the query's size.
    Msm,
    /// The second paper's method: singular values that do not depend on size.
    Morphing,
}

named!(
    Method,
    "the method",
    Auto = "auto",
    Hallucinate = "hallucinate",
    Naive = "naive",
    Msm = "msm",
    Morphing = "morphing"
);

impl Method {
    /// Whether it works on subspaces, and so needs no pictures.
    pub fn is_cross_scale(self) -> bool {
        matches!(self, Self::Hallucinate | Self::Naive | Self::Msm)
    }
}

choices! {
    /// How to identify. Make it with `Options { top: 1, ..Options::default() }`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Options {
        /// How to compare
        method: Method = Method::Auto, "METHOD";
        /// How many matches to give
        top: usize = 5, "N";
        /// The share of strangers that may be given a name
        false_accept: f64 = 0.05, "RATE";
        /// How far a crop may be off, as a share of its side; 0 takes crops as they are
        slack: f64 = USUAL_SLACK, "SHARE";
        /// Score every identity in full, even in a gallery large enough for a shortlist
        exhaustive: bool = false, "";
        /// For the papers' methods: how the small images were shrunk
        kernel: Kernel = Kernel::Bicubic, "KERNEL";
        /// For the papers' methods: the most directions in a subspace; by default 6, or all of a given basis
        rank: Option<usize> = None, "D";
        /// For the papers' methods: subtract each set's mean before fitting, as the first paper does
        center: bool = false, "";
    }
}

impl Options {
    /// Whether each frame's shift, size and tilt are searched for.
    pub(crate) fn fits(&self) -> bool {
        self.method == Method::Auto && self.slack > 0.0
    }

    /// What queries should be read for.
    pub(crate) fn purpose(&self) -> Purpose {
        if self.fits() { Purpose::Query } else { Purpose::ExactQuery }
    }

    /// Checks that every option is in its range.
    pub fn check(&self) -> Result<()> {
        if self.top == 0 {
            return Err(Error::invalid("top", 0, "at least 1"));
        }
        if !(0.0..=1.0).contains(&self.false_accept) {
            return Err(Error::invalid("the false-accept rate", self.false_accept, "from 0 to 1"));
        }
        if !(0.0..=MOST_SLACK).contains(&self.slack) {
            return Err(Error::invalid("the slack", self.slack, format!("from 0 to {MOST_SLACK}")));
        }
        match self.rank {
            Some(rank) if !(1..=limits::RANK).contains(&rank) => {
                Err(Error::invalid("the rank", rank, format!("from 1 to {}", limits::RANK)))
            }
            _ => Ok(()),
        }
    }
}
