//! Asking a gallery, and what it answers.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::Gallery;
use crate::algebra::rounded;
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::frame::{Frame, Picture, Region};
use crate::method::{self, Note, Ranking, Sighting};
use crate::options::{Method, Options};
use crate::query::{Content, Query, Reason};
use crate::search::Scored;
use crate::shape::Size;
use crate::stage::decide::Decision;
use crate::stage::decide::calibration::Bar;
use crate::stage::decide::terms::Terms;

/// A query is taken inverted only if it then scores this much higher. Short of that, which way round
/// it came may be all that tells two identities apart.
const INVERTED_BY: f64 = 0.5;
/// A high score is the log of a tiny residual, and differs far more by chance: by 2 at a score of 10. So the
/// margin is at least this times the square of the score as given.
const INVERTED_BY_SQUARE: f64 = 0.03;

/// One identity, and how well it fits a query.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The identity's name.
    pub label: String,
    /// Higher is better. Scores compare within one answer; across answers, use the confidence.
    pub score: f64,
}

impl Match {
    pub(crate) fn all(catalog: Catalog<'_>, scored: &[Scored]) -> Vec<Self> {
        scored
            .iter()
            .map(|scored| Self {
                label: catalog.entry(scored.index).label.clone(),
                score: scored.score,
            })
            .collect()
    }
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
    /// One minus the estimated chance that a stranger would match this well, or that the next best
    /// identity is the right one, whichever is greater.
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
    #[serde(skip)]
    pub(crate) terms: Option<Box<Terms>>,
}

impl Answer {
    /// For a thing of this size, of which nothing has been seen.
    pub(crate) fn unknown(size: Size) -> Self {
        Self {
            label: None,
            reason: Some(Reason::NoCloseMatch),
            confidence: 0.0,
            frames: 0,
            frames_used: 0,
            width: size.width,
            height: size.height,
            matches: Vec::new(),
            note: None,
            region: None,
            angle: None,
            best_frame: None,
            found: None,
            terms: None,
        }
    }

    /// What the default method's confidence was made of, for `scripts/fit_prior.py`.
    #[doc(hidden)]
    pub fn terms(&self) -> &[(&'static str, f32)] {
        self.terms.as_deref().map_or(&[], |terms| terms)
    }
}

impl Gallery {
    /// Says what some pictures of one thing show.
    ///
    /// ```
    /// # use subspan::{Gallery, Options};
    /// # let [ring, cross] = include!("../../examples/shapes/drawn.rs");
    /// # let mut gallery = Gallery::new();
    /// # gallery.enroll("ring", &[ring(48)])?;
    /// # gallery.enroll("cross", &[cross(48)])?;
    /// let answer = gallery.identify(&[cross(16), cross(24)], &Options::default())?;
    /// // The label is `None` if the thing is unknown or ambiguous. The matches are always there.
    /// assert_eq!(answer.label.as_deref(), Some("cross"));
    /// assert_eq!(answer.matches[1].label, "ring");
    /// # Ok::<(), subspan::Error>(())
    /// ```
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
    ///
    /// ```
    /// # use subspan::{Gallery, Options};
    /// # let [ring, cross] = include!("../../examples/shapes/drawn.rs");
    /// # let mut gallery = Gallery::new();
    /// # gallery.enroll("ring", &[ring(48)])?;
    /// # gallery.enroll("cross", &[cross(48)])?;
    /// let queries = [gallery.query(&[ring(12)]), gallery.query(&[cross(24)])];
    /// let answers = gallery.identify_many(&queries, &Options::default())?;
    /// for (answer, label) in answers.into_iter().zip(["ring", "cross"]) {
    ///     assert_eq!(answer?.label.as_deref(), Some(label));
    /// }
    /// # Ok::<(), subspan::Error>(())
    /// ```
    pub fn identify_many(
        &self,
        queries: &[Query],
        options: &Options,
    ) -> Result<Vec<Result<Answer>>> {
        options.check()?;
        self.read(|catalog| answers(catalog, queries, options))
    }

    /// The default options, with the false-accept rate that [`calibrate`](Self::calibrate) saved, if it did.
    pub fn options(&self) -> Result<Options> {
        let usual = Options::default();
        let saved = self.calibration()?.and_then(|calibration| calibration.false_accept);
        Ok(Options { false_accept: saved.unwrap_or(usual.false_accept), ..usual })
    }
}

pub(crate) fn answers(
    catalog: Catalog<'_>,
    queries: &[Query],
    options: &Options,
) -> Result<Vec<Result<Answer>>> {
    let rankings = rank(catalog, queries, options)?.into_iter().zip(queries);
    let answer = |(ranking, query): (Result<Option<Ranking>>, &Query)| {
        Ok(ranking?
            .map_or_else(|| unusable(query), |ranking| answer(catalog, query, ranking, options)))
    };
    Ok(rankings.map(answer).collect())
}

/// Each query's ranking; `None` for one that is blank or too small.
pub(crate) fn rank(
    catalog: Catalog<'_>,
    queries: &[Query],
    options: &Options,
) -> Result<Vec<Result<Option<Ranking>>>> {
    if catalog.len() == 0 {
        return Err(Error::EmptyGallery);
    }
    let mut choices: Vec<_> =
        queries.iter().filter_map(|query| query.choice.among.as_ref()).collect();
    choices.dedup_by_key(|among| Arc::as_ptr(&among.0));
    if let Some(label) = choices
        .iter()
        .flat_map(|among| among.0.iter())
        .find(|label| catalog.roster.place(label).is_none())
    {
        return Err(Error::UnknownLabel(label.clone()));
    }
    let queries: Vec<Cow<'_, Query>> =
        queries.iter().map(|query| query.conformed(&catalog.settings)).collect();
    let is_usable = |query: &Query| match query.content {
        Content::Unusable(_) => false,
        _ => query.flaw.is_none() || options.method == Method::Auto,
    };
    let usable: Vec<&Query> =
        queries.iter().map(|query| &**query).filter(|query| is_usable(query)).collect();
    let mut rankings = method::rank(catalog, &usable, options)?;
    if catalog.settings.either_polarity {
        prefer_inverted(catalog, &usable, options, &mut rankings)?;
    }
    let mut rankings = rankings.into_iter();
    let own = |query: &Cow<'_, Query>| {
        let ranking =
            is_usable(query).then(|| rankings.next().expect("one ranking for each usable query"));
        Ok(ranking.transpose()?.filter(|ranking| !ranking.matches.is_empty()))
    };
    Ok(queries.iter().map(own).collect())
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
            let [given, inverted] = [&*ranking, &other].map(|ranking| ranking.best_score);
            let margin = if options.method == Method::Auto {
                INVERTED_BY.max(INVERTED_BY_SQUARE * given.max(0.0).powi(2))
            } else {
                0.0
            };
            if inverted > given + margin {
                *ranking = other;
            }
            ranking.evidence = ranking.evidence.after_tries(2);
        }
    }
    Ok(())
}

fn unusable(query: &Query) -> Answer {
    let reason = match query.content {
        Content::Unusable(reason) => reason,
        _ => query.flaw.unwrap_or(Reason::NoCloseMatch),
    };
    Answer { reason: Some(reason), frames: query.frames_read, ..Answer::unknown(query.size) }
}

fn answer(catalog: Catalog<'_>, query: &Query, ranking: Ranking, options: &Options) -> Answer {
    let matches = Match::all(catalog, &ranking.matches);
    let bar = Bar::of(catalog.records.calibration(), options.method, query);
    let evidence = query.choice.earlier_tries.map_or(ranking.evidence, |earlier| {
        ranking.evidence.among_tries(earlier, query.frames_read)
    });
    let Decision { confidence, reason } = evidence.decide(bar, options.false_accept);
    Answer {
        label: reason.is_none().then(|| matches[0].label.clone()),
        reason,
        confidence,
        matches,
        frames_used: query.frames().len(),
        note: ranking.note,
        region: ranking.found.as_ref().map(|found| found.region.tidied()),
        angle: ranking.found.as_ref().map(|found| rounded(found.angle, 10.0)),
        best_frame: ranking.found.as_ref().and_then(|found| query.number(found.frame)),
        found: ranking.found,
        terms: ranking.terms,
        ..unusable(query)
    }
}
