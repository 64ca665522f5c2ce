//! Finds pictures that are cut unlike the rest: by their margins and proportions, or by how much better
//! their own identity fits another box.

use std::collections::BTreeMap;

use super::survey::{Note, SIDE, Survey};
use super::trial::Trial;
use super::{Doubt, DoubtKind, Place};

use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::{Channels, Frame, Picture, Region, Settings, Turn, range};
use crate::gallery::Answer;
use crate::options::Options;
use crate::parallel;
use crate::projection::Kernel;
use crate::query::Query;

/// A pixel is margin if it is within this share of the picture's range of the corners' colour.
const MARGIN_TOLERANCE: f32 = 0.12;
/// With fewer pictures than this, an identity's are held against the whole gallery's.
const FEWEST_FELLOWS: usize = 4;
/// A log of size or of proportions is odd if it lies this far outside the range that holds all but this
/// share at either end, and the width of that range further. A thing seen from all sides has a wide one.
const ODD_LOG: f32 = 0.33;
const TAIL: f32 = 0.1;
/// Boxes that are tried, as shares of the picture's sides. The fit covers what lies between them.
const ZOOMS: [f64; 4] = [1.35, 1.0, 0.72, 0.52];
const SLACK: f64 = 0.22;
/// The long side that a picture is given before boxes are cut from it, so that each fills the same form.
const WORKING_SIDE: f64 = 64.0;
/// Another box counts if it raises the score by this factor, and differs by so much in size or place.
const BETTER_FIT: f64 = 1.35;
const NOTABLE_SIZE: f64 = 0.2;
const NOTABLE_SHIFT: f64 = 0.12;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The log of the share of the picture's side that is not a plain margin, on its fuller axis.
    fill: f32,
    aspect: f32,
}

impl Layout {
    /// `frame` has at most [`SIDE`] pixels along each axis.
    pub fn of(frame: &Frame) -> Self {
        let (size, channels) = (frame.size(), frame.shape().channels);
        let (low, high) = range(frame.values());
        let corner = &frame.values()[..channels];
        let (mut rows, mut columns) = ([false; SIDE], [false; SIDE]);
        for (at, pixel) in frame.values().chunks_exact(channels).enumerate() {
            if pixel
                .iter()
                .zip(corner)
                .any(|(a, b)| (a - b).abs() > MARGIN_TOLERANCE * (high - low))
            {
                (rows[at / size.width], columns[at % size.width]) = (true, true);
            }
        }
        let share = |lines: [bool; SIDE], count: usize| {
            let span =
                lines.iter().rposition(|&line| line).zip(lines.iter().position(|&line| line));
            span.map_or(1.0, |(last, first)| (last + 1 - first) as f32 / count as f32)
        };
        Self {
            fill: share(rows, size.height).max(share(columns, size.width)).ln(),
            aspect: frame.aspect(),
        }
    }
}

/// The usual values of a measure: the low end, the middle and the high end.
#[derive(Clone, Copy)]
struct Norm([f32; 3]);

impl Norm {
    fn of(notes: &[Note], measure: fn(Layout) -> f32) -> Self {
        let mut values = Vec::from_iter(notes.iter().map(|note| measure(note.layout)));
        values.sort_by(f32::total_cmp);
        let last = values.len() - 1;
        let tail = ((TAIL * values.len() as f32).ceil() as usize).min(last / 2);
        Self([tail, last / 2, last - tail].map(|place| values[place]))
    }

    /// The ratio of a value to the usual one, if that is odd.
    fn oddness(self, value: f32) -> Option<f32> {
        let [low, usual, high] = self.0;
        ((low - value).max(value - high) > ODD_LOG + high - low).then(|| (value - usual).exp())
    }
}

/// The pictures whose margins or proportions stand out.
pub(super) fn doubts(catalog: Catalog<'_>, survey: &Survey) -> Result<Vec<Doubt>> {
    let fill_of_all = Norm::of(&survey.notes, |layout| layout.fill);
    let may_be_turned = !matches!(catalog.settings.turn, Turn::Degrees(..=Turn::TILT));
    let mut doubts = Vec::new();
    for own in survey.by_identity() {
        let has_fellows = own.len() >= FEWEST_FELLOWS;
        let fill = if has_fellows { Norm::of(own, |layout| layout.fill) } else { fill_of_all };
        let aspect = (has_fellows && !may_be_turned).then(|| Norm::of(own, |layout| layout.aspect));
        for Note { place, layout, .. } in own {
            let detail = match (
                fill.oddness(layout.fill),
                aspect.and_then(|norm| norm.oddness(layout.aspect)),
            ) {
                (Some(ratio), _) => size_detail(ratio.into()),
                (_, Some(ratio)) => {
                    format!("is {ratio:.1} times as wide for its height as the rest")
                }
                _ => continue,
            };
            let entry = super::entry(catalog, *place, &super::sample(catalog, *place)?);
            doubts.push(Doubt::of_sample(DoubtKind::Framing, entry, detail));
        }
    }
    Ok(doubts)
}

fn size_detail(ratio: f64) -> String {
    let cut = if ratio < 1.0 { "wider" } else { "tighter" };
    format!("is cut {cut} than the rest: the thing is {ratio:.1} times its usual size")
}

/// Of some pictures that `trial` lacks, those that show their own identity in another box, and how.
pub(super) fn refitted(trial: &Trial<'_>, places: &[Place]) -> Result<BTreeMap<Place, String>> {
    /// Pictures whose boxes are held at once.
    const AT_ONCE: usize = 256;
    let mut found = BTreeMap::new();
    for places in places.chunks(AT_ONCE) {
        let frames = parallel::map("shrinking", places, |&place| {
            let frame = trial.sample(place).frame();
            let native = frame.native_size();
            let size = native.scaled(WORKING_SIDE / native.height.max(native.width) as f64);
            Ok(frame.resized(size, Kernel::Bicubic))
        })?;
        let ask = |zoom: f64, slack: f64| {
            let queries = parallel::map("cutting boxes", &frames, |frame| {
                boxed(frame, zoom, &trial.settings())
            })?;
            trial.answer(&queries, &Options { slack, ..Options::default() })
        };
        let as_cut = ask(1.0, 0.0)?;
        let zoomed = ZOOMS.iter().map(|&zoom| ask(zoom, SLACK)).collect::<Result<Vec<_>>>()?;
        for (number, (&place, frame)) in places.iter().zip(&frames).enumerate() {
            let first = |answer: &Answer| trial.matches(answer).next();
            let tried = zoomed
                .iter()
                .filter_map(|answers| Some((first(&answers[number])?, answers[number].region?)));
            if let Some(((identity, score), region)) = tried.max_by(|a, b| a.0.1.total_cmp(&b.0.1))
                && identity == place.identity
                && first(&as_cut[number]).is_some_and(|(_, before)| score > BETTER_FIT * before)
            {
                found.extend(
                    box_detail(region, Region::of(frame.size())).map(|detail| (place, detail)),
                );
            }
        }
    }
    Ok(found)
}

/// A query of the middle of a frame, or of more than the whole.
fn boxed(frame: &Frame, zoom: f64, settings: &Settings) -> Result<Query> {
    let whole = Region::of(frame.size());
    let region = Region::around(
        [whole.width / 2.0, whole.height / 2.0],
        [whole.width * zoom, whole.height * zoom],
    );
    let channels = if frame.shape().channels == 1 { Channels::Grey } else { Channels::Rgb };
    let picture = Picture::new(frame.size(), channels, frame.values())?.with_box(region)?;
    let mut query = Query::from_iter([settings.frame(&picture)]);
    query.choice.is_glance = true;
    Ok(query)
}

fn box_detail(thing: Region, whole: Region) -> Option<String> {
    let ratio = (thing.area() / whole.area()).sqrt();
    let across = (thing.left + thing.width / 2.0) / whole.width - 0.5;
    let down = (thing.top + thing.height / 2.0) / whole.height - 0.5;
    let shift = across.hypot(down);
    if ratio.ln().abs() >= NOTABLE_SIZE {
        return Some(size_detail(ratio));
    }
    (shift >= NOTABLE_SHIFT).then(|| format!("is off centre by {:.0}% of its side", 100.0 * shift))
}
