//! A second look, between identities that the score can hardly tell apart.
//!
//! The cues ignore exposure, see colour only in a frame that has it, and are too coarse for a small
//! mark. Between twins, whichever of these they differ in is measured on the frame itself.

mod kinship;
mod mark;
mod portrait;
pub(crate) mod tiles;
mod traits;

use kinship::{Album, Kinship, Relation};
use portrait::{Portrait, SIDE, shrunk};
use traits::{Findings, Seen};

use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::frame::{Frame, recoloured};
use crate::projection::{Kernel, Projection};
use crate::search::Scored;
use crate::shape::Size;
use crate::stage::describe::form::{Form, LADDER};
use crate::stage::fit::{Pose, cut};
use crate::stage::model::turns::Sector;

/// The most twins that one identity is held against.
pub(crate) const MOST: usize = 32;
/// A rival that is behind by more than this, plus this share of the score, has been told apart by it.
/// The share allows for a near-perfect fit, where the least difference makes a wide gap.
const CLOSE: f64 = 1.0;
const CLOSE_SHARE: f64 = 0.25;
/// The log odds for each unit of gap, between twins that differ in shape. Between others, a gap is chance.
const GAP: f64 = 8.0;
/// Log odds that are taken off a twin's score, to put it behind.
const SCORE_STEP: f64 = 0.01;

/// Where and how a query's best match was seen.
pub(crate) struct Sighted<'a> {
    pub frame: &'a Frame,
    /// The richest form that the frame can fill.
    pub form: Form,
    pub pose: Pose,
    pub sector: Sector,
    pub angle: f32,
}

/// The leading identity and its twins.
pub(crate) struct Settled {
    /// How many they are.
    pub count: usize,
    /// The log odds that the query is the first of them.
    pub certainty: f64,
}

/// Puts the leader and its twins in the order of the second look. `leaders` are best first.
/// `may_be_related` spares reading the pictures of rivals that are plainly not.
pub(crate) fn settle(
    catalog: Catalog<'_>,
    leaders: &mut [Scored],
    sighted: &Sighted<'_>,
    may_be_related: impl Fn(usize) -> Result<bool>,
) -> Result<Settled> {
    let top = leaders[0];
    let relation = |rival: Option<&Scored>| match rival {
        Some(rival)
            if top.score - rival.score < CLOSE + CLOSE_SHARE * top.score
                && may_be_related(rival.index)? =>
        {
            Ok::<_, Error>(Kinship::of(catalog, [top.index, rival.index])?.relation)
        }
        _ => Ok(Relation::Unrelated),
    };
    let mut count = 1;
    while count < MOST && relation(leaders.get(count))? == Relation::Twins {
        count += 1;
    }
    let mut certainty = f64::MAX;
    if count > 1 {
        certainty = order(catalog, &mut leaders[..count], sighted, &sighted.seen(sighted.pose))?;
    }
    let is_strange = (count > 1 || relation(leaders.get(1))? == Relation::Siblings)
        && sighted.is_strange(catalog, [leaders[0].index, leaders[1].index])?;
    Ok(Settled { count, certainty: if is_strange { certainty.min(0.0) } else { certainty } })
}

/// Returns the log odds that the query is the one that it puts first.
fn order(
    catalog: Catalog<'_>,
    twins: &mut [Scored],
    sighted: &Sighted<'_>,
    seen: &Seen,
) -> Result<f64> {
    let duel = |first: &Scored, second: &Scored| -> Result<f64> {
        let Findings { log_odds, mark } =
            sighted.look(catalog, seen, [first.index, second.index])?;
        let by_shape = mark.map_or(0.0, |mark| {
            f64::from(mark.log_odds()) + GAP * mark.visibility * (first.score - second.score)
        });
        Ok(f64::from(log_odds) + by_shape)
    };
    let mut winner = twins[0];
    for twin in &twins[1..] {
        if duel(&winner, twin)? < 0.0 {
            winner = *twin;
        }
    }
    let others = twins.iter().filter(|twin| twin.index != winner.index);
    let mut behind =
        others.map(|twin| Ok((duel(&winner, twin)?, twin.index))).collect::<Result<Vec<_>>>()?;
    behind.sort_by(|a, b| a.0.total_cmp(&b.0));
    twins[0].index = winner.index;
    for (place, &(odds, index)) in twins[1..].iter_mut().zip(&behind) {
        *place = Scored { index, score: place.score - SCORE_STEP * odds.max(0.0) };
    }
    Ok(-behind.iter().map(|(odds, _)| (-odds).exp()).sum::<f64>().ln())
}

impl Sighted<'_> {
    /// Whether the frame shows a third relative of two identities, and not the first. The fit will have
    /// bent such a frame towards the first, so it is also looked at as it was given.
    fn is_strange(&self, catalog: Catalog<'_>, pair: [usize; 2]) -> Result<bool> {
        let mut marks = Vec::new();
        for pose in [self.pose, Pose::default()] {
            marks.extend(self.look(catalog, &self.seen(pose), pair)?.mark);
        }
        let best_aligned =
            marks.iter().min_by(|a, b| a.noise_in_common.total_cmp(&b.noise_in_common));
        Ok(best_aligned.is_some_and(|mark| mark.strangeness > 1.0))
    }

    fn seen(&self, pose: Pose) -> Seen {
        let Self { frame, form, .. } = *self;
        let is_sharp = form == Form::of(frame.shape()) || form.side == LADDER[LADDER.len() - 1];
        let side =
            if is_sharp { frame.size().short_side().clamp(form.side, SIDE) } else { form.side };
        let wanted = Form::new(side, frame.shape().channels);
        let values =
            if pose == Pose::default() { wanted.frame(frame) } else { cut(frame, wanted, &pose) };
        let white = frame.white();
        let native = frame.native_size();
        let rounding = [native.width, native.height].map(|side| (side as f32).powi(-2) / 6.0);
        Seen {
            side,
            values: recoloured(values, wanted.channels, 3)
                .iter()
                .map(|value| value / white)
                .collect(),
            aspect: [frame.aspect(), rounding[0] + rounding[1]],
            can_show_colour: frame.sensor.has_colour,
            is_grey: wanted.channels == 1,
            is_stroke: form.is_stroke,
        }
    }

    /// Goes by the two identities' pair of related samples that is most like the frame.
    fn look(&self, catalog: Catalog<'_>, seen: &Seen, pair: [usize; 2]) -> Result<Findings> {
        let portrait = |side: usize, sample: usize| -> Result<Portrait> {
            let identity = catalog.identity(pair[side], sample + 1)?;
            Ok(Portrait::new(&identity.samples()[sample], self.sector, self.angle))
        };
        let kinship = Kinship::of(catalog, pair)?;
        let pairs = kinship.samples.iter().map(|samples| {
            let twins = [portrait(0, samples[0])?, portrait(1, samples[1])?];
            Ok((seen.likeness(&twins[0]), twins))
        });
        let nearest =
            pairs.collect::<Result<Vec<_>>>()?.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let (first, second) = (Album::of(catalog, pair[0])?, Album::of(catalog, pair[1])?);
        let scatter = [0, 1].map(|of| (first.scatter[of] + second.scatter[of]) / 2.0);
        Ok(traits::look(seen, &nearest.expect("a kinship has a pair of samples").1, scatter))
    }
}

impl Seen {
    /// Its correlation with a portrait, times a factor that is the same for all portraits.
    fn likeness(&self, portrait: &Portrait) -> f32 {
        let own = shrunk(&portrait.laid_on([0.5; 3]), self.side);
        let mean = own.iter().sum::<f32>() / own.len() as f32;
        let product: f32 =
            own.iter().zip(&self.values).map(|(own, seen)| (own - mean) * seen).sum();
        product / (own.iter().map(|own| (own - mean).powi(2)).sum::<f32>() + 1e-12).sqrt()
    }
}

fn pooling(from: usize, to: usize) -> Projection {
    Projection::new(Kernel::Area, Size::new(from, from), Size::new(to, to))
}
