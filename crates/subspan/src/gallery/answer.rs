//! Asking a gallery, and what it answers.

use std::borrow::Cow;

use serde::Serialize;

use super::Gallery;
use crate::algebra::rounded;
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::frame::{Frame, Picture, Region};
use crate::method::{self, Note, Ranking, Sighting};
use crate::options::{Method, Options};
use crate::query::{Content, Query, Reason};

use crate::sample::Sample;

/// A thing this much longer than wide may shrink to a stroke. People and bottles do not.
const THIN: f32 = 3.5;

/// One identity, and how well it fits a query.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The identity's name.
    pub label: String,
    /// Higher is better. Scores compare within one answer; across answers, use the confidence.
    pub score: f64,
}

/// What a gallery makes of one query.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The best match, if `confidence` is at least one minus the false-accept rate.
    pub label: Option<String>,
    /// Why there is no label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// One minus the estimated chance that a stranger would match this well.
    pub confidence: f64,
    /// Frames read.
    pub frames: usize,
    /// Frames judged: equal ones count as one, and blank ones as none.
    pub frames_used: usize,
    /// The frames' median width.
    pub width: usize,
    /// The frames' median height.
    pub height: usize,
    /// Best first; empty for a query that is blank or too small.
    pub matches: Vec<Match>,
    /// Something worth knowing about this answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<Note>,
    /// Where the best match lies in its best frame's picture, before it is tilted about its centre.
    /// The papers' methods have none, nor an angle.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// How far it is turned from how it was enrolled, in degrees anticlockwise from −180 to 180.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angle: Option<f64>,
    /// That frame: its place in the query from 0, or the number that a tracker's boxes give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_frame: Option<usize>,
    #[serde(skip)]
    pub(crate) found: Option<Sighting>,
}

impl Gallery {
    /// Says what some pictures of one thing show.
    pub fn identify(&self, pictures: &[Picture<'_>], options: &Options) -> Result<Answer> {
        if pictures.is_empty() {
            return Err(Error::NoPictures);
        }
        self.identify_many(&[self.query(pictures)], options)?.remove(0)
    }

    /// Pictures of one thing, read with this gallery's settings.
    pub fn query(&self, pictures: &[Picture<'_>]) -> Query {
        pictures.iter().map(|picture| self.settings.frame(picture)).collect()
    }

    /// Answers each query as it would be answered alone, only faster.
    ///
    /// A fault of the gallery or the options fails the call; a fault of one query fails only its answer.
    pub fn identify_many(
        &self,
        queries: &[Query],
        options: &Options,
    ) -> Result<Vec<Result<Answer>>> {
        options.check()?;
        self.read(|catalog| {
            if catalog.len() == 0 {
                return Err(Error::EmptyGallery);
            }
            let queries: Vec<Cow<'_, Query>> =
                queries.iter().map(|query| query.conformed(&self.settings)).collect();
            let flaw = |query: &Query| match query.content {
                Content::Unusable(reason) => Some(reason),
                _ => query.only_strokes.filter(|_| options.method != Method::Auto),
            };
            let usable: Vec<&Query> = queries
                .iter()
                .map(|query| &**query)
                .filter(|query| flaw(query).is_none())
                .collect();
            let mut rankings = method::rank(catalog, &usable, options)?;
            if self.settings.either_polarity {
                prefer_inverted(catalog, &usable, options, &mut rankings)?;
            }
            let mut rankings = rankings.into_iter();
            let answers = queries.iter().map(|query| match flaw(query) {
                Some(reason) => Ok(unknown(query, reason)),
                None => Ok(decide(
                    catalog,
                    query,
                    rankings.next().expect("one ranking for each usable query")?,
                    options,
                )),
            });
            Ok(answers.collect())
        })
    }
}

/// Asks again with light and dark exchanged, and keeps whichever way round matches better.
fn prefer_inverted(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
    rankings: &mut [Result<Ranking>],
) -> Result<()> {
    let inverted: Vec<Query> =
        queries.iter().map(|query| query.with_frames(Frame::inverted)).collect();
    // A pattern of hues alone can invert to a flat frame, which no method takes.
    let inverted: Vec<&Query> = inverted
        .iter()
        .zip(queries)
        .map(|(new, &old)| if new.frames().iter().all(Frame::is_flat) { old } else { new })
        .collect();
    for (ranking, other) in rankings.iter_mut().zip(method::rank(catalog, &inverted, options)?) {
        if let (Ok(ranking), Ok(other)) = (ranking, other) {
            if other.matches[0].score > ranking.matches[0].score {
                *ranking = other;
            }
            // A stranger has had two tries.
            ranking.confidence *= ranking.confidence;
        }
    }
    Ok(())
}

fn unknown(query: &Query, reason: Reason) -> Answer {
    Answer {
        label: None,
        reason: Some(reason),
        confidence: 0.0,
        frames: query.frames_read,
        frames_used: 0,
        width: query.size.width,
        height: query.size.height,
        matches: Vec::new(),
        note: None,
        region: None,
        angle: None,
        best_frame: None,
        found: None,
    }
}

fn decide(catalog: Catalog<'_>, query: &Query, ranking: Ranking, options: &Options) -> Answer {
    // A flat or tiny frame means something only beside an identity that is a stroke too.
    if let Some(reason) = query.only_strokes
        && !catalog
            .identity(ranking.matches[0].index, 1)
            .is_ok_and(|winner| winner.samples().first().is_some_and(is_thin))
    {
        return unknown(query, reason);
    }
    let best = ranking.matches.iter().take(options.top);
    let matches: Vec<Match> = best
        .map(|scored| Match {
            label: catalog.entry(scored.index).label.clone(),
            score: scored.score,
        })
        .collect();
    let label =
        (ranking.confidence >= 1.0 - options.false_accept).then(|| matches[0].label.clone());
    let reason = label.is_none().then_some(Reason::NoCloseMatch);
    Answer {
        label,
        reason,
        confidence: ranking.confidence,
        matches,
        frames_used: query.frames().len(),
        note: ranking.note,
        region: ranking.found.as_ref().map(|found| {
            let [left, top, width, height] =
                found.region.to_array().map(|number| rounded(number, 100.0));
            Region { left, top, width, height }
        }),
        angle: ranking.found.as_ref().map(|found| rounded(found.angle, 10.0)),
        best_frame: ranking.found.as_ref().and_then(|found| query.number(found.frame)),
        found: ranking.found,
        ..unknown(query, Reason::NoCloseMatch)
    }
}

/// Whether a sample would be a stroke if it were shrunk.
fn is_thin(sample: &Sample) -> bool {
    let frame = sample.frame();
    frame.is_stroke() || frame.aspect().abs() >= THIN.ln()
}
