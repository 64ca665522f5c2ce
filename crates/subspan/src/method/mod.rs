//! The ways of scoring queries against identities.

mod auto;
pub mod cross_scale;
pub mod morphing;
mod papers;
mod similarity;

use std::fmt;

use crate::advice::Advice;
use crate::catalog::{Catalog, Derived, Records};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::frame::{Frame, Region};
use crate::options::{Method, Options};
use crate::query::Query;
use crate::search::Scored;
use crate::shape::Size;
use crate::stage::decide::Evidence;
use crate::stage::decide::terms::Terms;
use crate::text::counted;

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
    /// The `top` identities that may be named, best first.
    pub matches: Vec<Scored>,
    /// The best score of all identities, including those that may not be named.
    pub best_score: f64,
    pub evidence: Evidence,
    pub note: Option<Note>,
    pub found: Option<Sighting>,
    /// What the prior made the strength of, if nothing else had a part in it.
    pub terms: Option<Box<Terms>>,
    /// Whether the winner had to be told from its twins.
    pub has_twins: bool,
}

impl Ranking {
    /// For a query that is of no use after all.
    fn none() -> Self {
        let evidence =
            Evidence { strength: f64::MIN, fit: None, certainty: 0.0, strength_alone: None };
        Self {
            matches: Vec::new(),
            best_score: f64::MIN,
            evidence,
            note: None,
            found: None,
            terms: None,
            has_twins: false,
        }
    }
}

/// Where a query's best match lies, in the frame that shows it best.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sighting {
    /// The frame's place among the query's, and where it lies in its picture.
    pub frame: usize,
    pub given: Region,
    pub region: Region,
    /// Degrees anticlockwise, from −180 to 180.
    pub angle: f64,
    /// The score of its edges, plain and folded.
    pub edges: f32,
    /// What was scored.
    pub crop: Frame,
}

/// How a method meets a gallery. No method knows of another.
trait Ranker {
    /// Ranks usable queries.
    fn rank(
        &self,
        catalog: Catalog<'_>,
        queries: &[&Query],
        options: &Options,
    ) -> Result<Vec<Result<Ranking>>>;

    /// Brings what it keeps in a gallery's file in line with the identities.
    fn derive(&self, _: Catalog<'_>, _: &dyn Derived) -> Result<()> {
        Ok(())
    }

    /// Copies what it keeps of one identity from another gallery, which spares deriving it again.
    fn inherit(&self, _: &dyn Records, _: Digest, _: &dyn Derived) -> Result<()> {
        Ok(())
    }
}

fn ranker(method: Method) -> &'static dyn Ranker {
    match method {
        Method::Auto => &auto::Auto,
        Method::Morphing => &papers::Paper(morphing::similarities),
        Method::Hallucinate | Method::Naive | Method::Msm => {
            &papers::Paper(cross_scale::similarities)
        }
    }
}

pub(crate) fn derive(catalog: Catalog<'_>, store: &dyn Derived) -> Result<()> {
    Method::ALL.iter().try_for_each(|&method| ranker(method).derive(catalog, store))
}

pub(crate) fn inherit(source: &dyn Records, identity: Digest, store: &dyn Derived) -> Result<()> {
    Method::ALL.iter().try_for_each(|&method| ranker(method).inherit(source, identity, store))
}

/// Ranks usable queries. A fault of the gallery fails the call; a fault of one query fails only that one.
pub(crate) fn rank(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
) -> Result<Vec<Result<Ranking>>> {
    check_pictures(catalog, options.method)?;
    ranker(options.method).rank(catalog, queries, options)
}

/// Fails if the method needs pictures, and some identity has none.
pub(crate) fn check_pictures(catalog: Catalog<'_>, method: Method) -> Result<()> {
    match catalog.roster.first_basis.filter(|_| !method.is_cross_scale()) {
        Some(index) => {
            Err(Error::NeedsPictures(method.name()).in_identity(&catalog.entry(index).label))
        }
        None => Ok(()),
    }
}
