//! The ways of scoring queries against identities.

pub(crate) mod auto;
pub(crate) mod baselines;
pub mod cross_scale;
pub mod morphing;
mod papers;

use std::fmt;

use crate::advice::Advice;
use crate::catalog::Catalog;
use crate::error::{Error, Result, named};
use crate::limits;
use crate::projection::Kernel;
use crate::query::Query;
use crate::search::Scored;
use crate::shape::Size;
use crate::text::counted;

/// The first paper's number of directions in a subspace.
pub const DEFAULT_RANK: usize = 6;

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

/// How to identify.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// The way of scoring.
    pub method: Method,
    /// How many matches to return.
    pub top: usize,
    /// The share of strangers that may be given a name.
    pub false_accept: f64,
    /// Score every identity in full, even in a gallery large enough for a shortlist.
    pub exhaustive: bool,
    /// Papers' methods: how the queries were shrunk.
    pub kernel: Kernel,
    /// Papers' methods: the most directions on either side. `None` fits [`DEFAULT_RANK`] and keeps
    /// given bases and collection matrices whole.
    pub rank: Option<usize>,
    /// Papers' methods: subtract each set's mean before fitting.
    pub center: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            top: 5,
            false_accept: 0.05,
            exhaustive: false,
            kernel: Kernel::Bicubic,
            rank: None,
            center: false,
        }
    }
}

impl Options {
    /// Checks that every option is in its range.
    pub fn check(&self) -> Result<()> {
        if self.top == 0 {
            return Err(Error::invalid("top", 0, "at least 1"));
        }
        if !(0.0..=1.0).contains(&self.false_accept) {
            return Err(Error::invalid("the false-accept rate", self.false_accept, "from 0 to 1"));
        }
        match self.rank {
            Some(rank) if !(1..=limits::RANK).contains(&rank) => {
                Err(Error::invalid("the rank", rank, format!("from 1 to {}", limits::RANK)))
            }
            _ => Ok(()),
        }
    }
}

/// Something worth knowing about an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Note {
    /// The ranks were lowered to `rank`, as they added up to more than the query's `values`.
    RanksCapped { rank: usize, values: usize },
    /// So many identities are far smaller than the rest, and were enlarged to `size`.
    Enlarged { enlarged: usize, size: Size },
    /// So many identities are grey, so all were compared in grey.
    ComparedInGrey { grey: usize },
    /// Single frames clearly show different identities.
    FramesDisagree,
}

impl Note {
    /// The option that would answer it, if there is one.
    pub fn advice(&self) -> Option<Advice> {
        matches!(self, Self::FramesDisagree).then_some(Advice::AskEach)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RanksCapped { rank, values } => {
                write!(
                    f,
                    "ranks were capped at {rank}: with only {values} values to compare, any query would match perfectly"
                )
            }
            Self::Enlarged { enlarged, size } => {
                write!(
                    f,
                    "enlarged {} to the {size} of the rest; this method is unlikely to name so small a one",
                    counted(*enlarged, "identity")
                )
            }
            Self::ComparedInGrey { grey } => {
                write!(
                    f,
                    "colour was not used, as this method needs it in all identities, and it is missing in {grey}"
                )
            }
            Self::FramesDisagree => {
                write!(f, "the frames seem to show different things")
            }
        }
    }
}

impl serde::Serialize for Note {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A method's verdict on one query.
#[derive(Debug)]
pub(crate) struct Ranking {
    /// At least `top` identities where there are so many, best first.
    pub matches: Vec<Scored>,
    pub confidence: f64,
    pub note: Option<Note>,
}

/// Ranks usable queries. A fault of the gallery fails the call; a fault of one query fails only that one.
pub(crate) fn rank(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
) -> Result<Vec<Result<Ranking>>> {
    if let Some(index) = catalog.roster.first_basis.filter(|_| !options.method.is_cross_scale()) {
        return Err(
            Error::NeedsPictures(options.method.name()).in_identity(&catalog.entry(index).label)
        );
    }
    match options.method {
        Method::Auto => auto::rank(catalog, queries, options),
        _ => papers::rank(catalog, queries, options),
    }
}
