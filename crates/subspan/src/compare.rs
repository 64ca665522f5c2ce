//! Two sets of images, or two bases, compared with no gallery.

use serde::Serialize;

use crate::error::{Degenerate, Error, Result};
use crate::frame::{Frame, Settings};
use crate::gallery::Gallery;
use crate::identity::Identity;
use crate::method::Note;
use crate::method::cross_scale::{Alignment, Shrinking, align};
use crate::options::{DEFAULT_RANK, Method, Options};
use crate::parallel;
use crate::query::Query;
use crate::shape::Shape;
use crate::subspace::Subspace;

/// One side of a comparison.
#[derive(Clone, Debug)]
pub enum Set {
    /// Pictures of one thing.
    Frames(Vec<Frame>),
    /// A subspace whose pictures are gone.
    Basis(Subspace),
}

/// How alike two sets are, by one method.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The method.
    pub method: Method,
    /// Higher is more alike. For the papers' methods it is at most 1.
    pub similarity: f64,
    /// `auto` only: one minus the chance that a stranger would do as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// Cross-scale methods only: every canonical correlation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub correlations: Vec<f64>,
    /// Something worth knowing about the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<Note>,
    /// Cross-scale methods only: the matched modes.
    #[serde(skip)]
    pub alignment: Option<Alignment>,
}

impl Set {
    /// The shape at which it is fitted.
    pub fn shape(&self) -> Shape {
        match self {
            Self::Frames(frames) => Frame::common_shape(frames),
            Self::Basis(basis) => basis.shape(),
        }
    }

    /// Its subspace, with the options' rank and centring.
    pub fn subspace(&self, options: &Options) -> Result<Subspace> {
        match self {
            Self::Frames(frames) if !frames.is_empty() && frames.iter().all(Frame::is_flat) => {
                Err(Degenerate::Blank.into())
            }
            Self::Frames(frames) => {
                Subspace::fit(frames, options.rank.unwrap_or(DEFAULT_RANK), options.center)
            }
            Self::Basis(basis) => Ok(basis.truncated(options.rank.unwrap_or(usize::MAX))),
        }
    }

    /// The two sets with the smaller first. Which is which does not depend on the order given.
    pub fn smaller_first<'a>(a: &'a Self, b: &'a Self) -> (&'a Self, &'a Self) {
        let key = |set: &Self| {
            let first = match set {
                Self::Frames(frames) => Identity::from_frames(&frames[..frames.len().min(1)]),
                Self::Basis(basis) => Identity::Basis(basis.truncated(1)),
            };
            (set.shape().size.pixels(), first.digest())
        };
        if key(a) <= key(b) { (a, b) } else { (b, a) }
    }
}

/// Compares two sets, in either order: the one with fewer pixels is the query.
///
/// `settings` are those that the frames were read with. `shrinking` takes the place of the options' kernel.
pub fn compare(
    a: &Set,
    b: &Set,
    settings: Settings,
    options: &Options,
    shrinking: &Shrinking,
) -> Result<Comparison> {
    options.check()?;
    let (low, high) = Set::smaller_first(a, b);
    let method = options.method;
    if method.is_cross_scale() {
        return aligned(&low.subspace(options)?, &high.subspace(options)?, method, shrinking);
    }
    let (Set::Frames(low), Set::Frames(high)) = (low, high) else {
        return Err(Error::NeedsPictures(method.name()));
    };
    let mut gallery = Gallery::with_settings(settings)?;
    gallery.enroll_many([("reference".to_owned(), Identity::from_frames(high))])?;
    let query: Query = low.iter().cloned().collect();
    let answer = gallery.identify_many(&[query], options)?.remove(0)?;
    let similarity = match (answer.matches.first(), answer.reason) {
        (Some(best), _) if !high.iter().all(Frame::is_flat) => best.score,
        (_, Some(crate::Reason::TooSmall)) => {
            return Err(Degenerate::TooFewPixels(low[0].size()).into());
        }
        _ => return Err(Degenerate::Blank.into()),
    };
    let confidence = (method == Method::Auto).then_some(answer.confidence);
    Ok(Comparison {
        method,
        similarity,
        confidence,
        correlations: Vec::new(),
        note: answer.note,
        alignment: None,
    })
}

fn aligned(
    low: &Subspace,
    high: &Subspace,
    method: Method,
    shrinking: &Shrinking,
) -> Result<Comparison> {
    let alignment = align(low, high, method, shrinking)?;
    let (correlations, note) = (alignment.correlations.clone(), alignment.note);
    Ok(Comparison {
        method,
        similarity: correlations[0],
        confidence: None,
        correlations,
        note,
        alignment: Some(alignment),
    })
}

/// Compares by `hallucinate`, then by every other method that applies to these sets.
pub fn compare_every_way(
    a: &Set,
    b: &Set,
    settings: Settings,
    options: &Options,
    shrinking: &Shrinking,
) -> Result<Vec<Comparison>> {
    options.check()?;
    let (low, high) = Set::smaller_first(a, b);
    let (low, high, mut found) = (low.subspace(options)?, high.subspace(options)?, Vec::new());
    let methods = [Method::Hallucinate, Method::Naive, Method::Msm, Method::Morphing, Method::Auto];
    let comparisons = parallel::map("comparing", methods, |method| {
        Ok(if method.is_cross_scale() {
            aligned(&low, &high, method, shrinking)
        } else {
            compare(a, b, settings, &Options { method, ..*options }, shrinking)
        })
    })?;
    for comparison in comparisons {
        match comparison {
            Err(Error::NeedsPictures(_) | Error::Degenerate(_)) if !found.is_empty() => {}
            comparison => found.push(comparison?),
        }
    }
    Ok(found)
}
