//! Says where the known things are in a whole picture.
//!
//! 1. [`propose`] gives boxes, best first.
//! 2. Each gets a glance: the fit and the score, at a small size. That goes on for as long as things turn up.
//! 3. Those that may be things are cut again at their fitted boxes, and identified as any query is.
//! 4. The decision says how many wrong finds as good the picture would have. Of overlapping finds, the surest stays.

mod options;

pub use options::{Finding, Sizes};
use serde::Serialize;

use crate::algebra::rounded;
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::frame::{Frame, Picture, Region};
use crate::gallery::{Gallery, Match, rank};
use crate::method::{Ranking, Sighting, check_pictures};
use crate::options::{Method, Options};
use crate::parallel;
use crate::query::{Query, Reason};
use crate::search::Scored;
use crate::stage::decide::Decision;
use crate::stage::decide::calibration::Bar;
use crate::stage::decide::search::{Candidate, Search};
use crate::stage::describe::form::Form;
use crate::stage::model::index::sector_of;
use crate::stage::propose::{Proposal, Proposals, propose};

/// The smallest things that are looked for, unless sizes are given.
const USUAL_SMALLEST: f64 = 10.0;
/// A find may be this factor outside the sizes that were asked for.
const SIZE_TOLERANCE: f64 = 1.25;
/// A turned thing's box is up to this factor shorter or longer than the thing.
const TURNED_BOX: f64 = 1.3;
/// A proposal that overlaps a better one by this much shows the same thing.
const SAME_PLACE: f64 = 0.5;
/// Of two finds, one goes if this share of the smaller lies in the other.
const COVERED: f64 = 0.6;
/// Glances go on until so many in a row have shown nothing. That grows with the things that were seen,
/// and with the root of the windows over this many.
const PATIENCE: usize = 8;
const PATIENCE_A_THING: usize = 2;
const WINDOWS_A_GLANCE: f64 = 12_000.0;

/// A known thing in a picture.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// What it is; `None` if it is ambiguous.
    pub label: Option<String>,
    /// [`Reason::Ambiguous`], if there is no label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// `1 / (1 + n)`, where a picture like this would have `n` wrong finds that are as good.
    pub confidence: f64,
    /// Where it lies, before it is tilted about its centre by up to some 15°.
    #[serde(rename = "box")]
    pub region: Region,
    /// How far it is turned from how it was enrolled, in degrees anticlockwise from −180 to 180.
    pub angle: f64,
    /// The identities that an ambiguous find may be. A named one has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<Match>,
    /// What was scored, at up to 24 pixels.
    #[serde(skip)]
    pub crop: Frame,
}

impl Found {
    /// Its label; or for an ambiguous find, those that it may have.
    pub fn caption(&self) -> String {
        let labels = || {
            self.matches.iter().map(|found| found.label.as_str()).collect::<Vec<_>>().join(" or ")
        };
        self.label.clone().unwrap_or_else(|| format!("({}?)", labels()))
    }
}

/// A box that has been identified.
struct Looked {
    candidate: Candidate,
    matches: Vec<Scored>,
    sighting: Sighting,
}

impl Gallery {
    /// The known things in a picture, surest first.
    ///
    /// ```
    /// # use subspan::{Channels, Finding, Gallery, Picture, Size};
    /// // A ring with a dot, around a centre.
    /// let draw = |side: usize, [x, y]: [f32; 2]| {
    ///     let ink = |at: usize| {
    ///         let (across, down) = ((at % side) as f32 + 0.5 - x, (at / side) as f32 + 0.5 - y);
    ///         let is_inked = (across.hypot(down) - 11.0).abs() < 2.5 || (across - 3.0).hypot(down) < 3.5;
    ///         if is_inked { 30u8 } else { 220 }
    ///     };
    ///     Picture::new(Size::new(side, side), Channels::Grey, (0..side * side).map(ink).collect::<Vec<_>>())
    /// };
    /// let mut gallery = Gallery::new();
    /// gallery.enroll("ring", &[draw(32, [16.0, 16.0])?])?;
    /// let found = gallery.find(&draw(200, [140.0, 60.0])?, &Finding::default())?;
    /// assert_eq!(found[0].label.as_deref(), Some("ring"));
    /// assert!((found[0].region.left - 124.0).abs() < 2.0);
    /// # Ok::<(), subspan::Error>(())
    /// ```
    pub fn find(&self, picture: &Picture<'_>, finding: &Finding) -> Result<Vec<Found>> {
        Ok(self.find_many(std::slice::from_ref(picture), finding)?.remove(0))
    }

    /// Searches each picture as [`find`](Self::find) would, on all cores.
    pub fn find_many(
        &self,
        pictures: &[Picture<'_>],
        finding: &Finding,
    ) -> Result<Vec<Vec<Found>>> {
        finding.check()?;
        self.read(|catalog| {
            if catalog.len() == 0 {
                return Err(Error::EmptyGallery);
            }
            check_pictures(catalog, Method::Auto)?;
            parallel::map("searching", pictures, |picture| find(catalog, picture, finding))
        })
    }
}

fn find(catalog: Catalog<'_>, picture: &Picture<'_>, finding: &Finding) -> Result<Vec<Found>> {
    let room = if sector_of(catalog, 0).width > 0.0 { TURNED_BOX } else { 1.0 };
    let sizes = finding.sizes.map_or(USUAL_SMALLEST..=f64::INFINITY, |sizes| {
        sizes.least as f64 / room..=sizes.most as f64 * room
    });
    let Proposals { best_first, windows } = propose(catalog, picture, sizes.clone())?;
    let mut things =
        look(catalog, picture, &glance(catalog, picture, best_first, windows)?, false)?;
    things.retain(|Looked { sighting: Sighting { region, .. }, .. }| {
        (sizes.start() / SIZE_TOLERANCE..=sizes.end() * SIZE_TOLERANCE)
            .contains(&region.width.max(region.height))
    });
    let things = apart(things);
    let candidates: Vec<Candidate> = things.iter().map(|thing| thing.candidate).collect();
    let decisions = Search { windows, false_finds: finding.false_finds }.decide(&candidates);
    let mut found: Vec<Found> = things
        .into_iter()
        .zip(decisions)
        .filter_map(|(thing, decision)| thing.found(catalog, decision))
        .collect();
    found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    Ok(found)
}

/// Of boxes that cover each other, the one that is most surely a thing.
fn apart(mut things: Vec<Looked>) -> Vec<Looked> {
    things.sort_by(|a, b| b.candidate.is_thing().total_cmp(&a.candidate.is_thing()));
    let cover = |a: Region, b: Region| a.common_area(b) > COVERED * a.area().min(b.area());
    let mut kept: Vec<Looked> = Vec::new();
    for thing in things {
        if !kept.iter().any(|other| cover(thing.sighting.region, other.sighting.region)) {
            kept.push(thing);
        }
    }
    kept
}

/// The proposals that may be things, at their fitted boxes.
fn glance(
    catalog: Catalog<'_>,
    picture: &Picture<'_>,
    best_first: Vec<Proposal>,
    windows: f64,
) -> Result<Vec<Proposal>> {
    let (mut tried, mut things): (Vec<Region>, Vec<Proposal>) = Default::default();
    let (mut waiting, mut seen, mut in_vain) = (best_first.into_iter(), 0, 0);
    loop {
        let patience =
            PATIENCE + (windows / WINDOWS_A_GLANCE).sqrt() as usize + PATIENCE_A_THING * seen;
        let is_new = |proposal: &Proposal| {
            let is_new = tried.iter().all(|other| proposal.region.overlap(*other) < SAME_PLACE);
            tried.extend(is_new.then_some(proposal.region));
            is_new
        };
        let round: Vec<Proposal> =
            waiting.by_ref().filter(is_new).take(patience.saturating_sub(in_vain)).collect();
        if round.is_empty() {
            return Ok(things);
        }
        in_vain += round.len();
        for Looked { candidate, sighting, .. } in look(catalog, picture, &round, true)? {
            let score = candidate.standing_out as f32;
            if candidate.is_worth_a_look() {
                things.push(Proposal { region: sighting.region, score });
            }
            if candidate.is_thing() > 0.0 {
                seen += 1;
                in_vain = in_vain.min(round.iter().filter(|later| later.score < score).count());
            }
        }
    }
}

impl Looked {
    /// `None` if it is not known.
    fn found(
        self,
        catalog: Catalog<'_>,
        Decision { confidence, reason }: Decision,
    ) -> Option<Found> {
        let mut matches = Match::all(catalog, &self.matches);
        let label = match reason {
            None => Some(std::mem::take(&mut matches).swap_remove(0).label),
            Some(Reason::Ambiguous) => None,
            Some(_) => return None,
        };
        let Sighting { region, angle, crop, .. } = self.sighting;
        Some(Found {
            label,
            reason,
            confidence,
            region: region.tidied(),
            angle: rounded(angle, 10.0),
            matches,
            crop,
        })
    }
}

/// Identifies each box. Those that are blank are left out.
fn look(
    catalog: Catalog<'_>,
    picture: &Picture<'_>,
    boxes: &[Proposal],
    is_glance: bool,
) -> Result<Vec<Looked>> {
    let queries = parallel::map("reading", boxes, |proposal| {
        let boxed = picture.borrowed().with_box(proposal.region).ok();
        let mut query: Query = boxed.iter().map(|boxed| catalog.settings.frame(boxed)).collect();
        query.choice.is_glance = is_glance;
        Ok(query)
    })?;
    let options = Options { top: 2, ..Options::default() };
    let mut looked = Vec::new();
    for ((ranking, query), proposal) in
        rank(catalog, &queries, &options)?.into_iter().zip(&queries).zip(boxes)
    {
        if let Some(Ranking { matches, evidence, found: Some(sighting), .. }) = ranking? {
            let side = Form::of(query.frames()[0].shape()).side;
            let candidate = Candidate {
                standing_out: proposal.score.into(),
                edges: sighting.edges.into(),
                side,
                evidence,
                bar: Bar::of(catalog.records.calibration(), Method::Auto, query),
            };
            looked.push(Looked { candidate, matches, sighting });
        }
    }
    Ok(looked)
}
