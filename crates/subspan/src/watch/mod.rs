//! Names a tracker's tracks while they run, and counts them.
//!
//! Each box gets a [`glimpse`], from which [`pace`] picks the few that get a full look. The looks
//! show where an id jumps to another thing ([`switch`]), and each [`part`] between such jumps is
//! named from a few of its looks.

mod count;
pub(crate) mod edge;
mod event;
pub(crate) mod glimpse;
pub(crate) mod pace;
mod part;
pub(crate) mod scene;
pub(crate) mod switch;
mod trail;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use count::Counts;
use count::Ledger;
use edge::View;
pub use event::{Event, Happening};
use part::{Crop, Part};
use scene::Scene;
use switch::Splitter;
use trail::Trail;

use crate::catalog::Catalog;
use crate::error::{Error, FileFault, Result};
use crate::frame::{Picture, Region};
use crate::gallery::{Answer, Gallery, answers};
use crate::options::{Method, Options};
use crate::parallel;
use crate::query::{Among, Choice, Query};
use crate::stage::fit::FitMemo;

/// A track ends when it has had no box for more than so many frames, unless a watch is told otherwise.
pub const USUAL_PATIENCE: usize = 30;

/// The state of some live tracks. It holds no gallery, so that one may change while it runs.
///
/// ```
/// # use subspan::{Channels, Gallery, Options, Picture, Region, Size};
/// # let ring = |at: usize| ((at % 40) as f32 - 19.5).hypot((at / 40) as f32 - 19.5).sin();
/// # let picture = Picture::new(Size::new(40, 40), Channels::Grey, Vec::from_iter((0..1600).map(ring)))?;
/// # let mut gallery = Gallery::new();
/// # gallery.enroll("washer", &[picture.clone()])?;
/// # let video = vec![(picture, [(7, Region::new(0.0, 0.0, 40.0, 40.0))]); 10];
/// let mut watch = gallery.watch(&Options::default())?;
/// for (picture, boxes) in &video {
///     for event in watch.update(&gallery, picture, boxes)? {
///         println!("track {} is {:?}", event.track, event.label);
///     }
/// }
/// watch.finish(&gallery)?;
/// assert_eq!(watch.counts().named["washer"], 1);
/// # Ok::<(), subspan::Error>(())
/// ```
pub struct Watch {
    options: Options,
    among: Option<Among>,
    patience: usize,
    frame: usize,
    /// That of the gallery when it was last asked.
    fingerprint: u64,
    trails: BTreeMap<i64, Trail>,
    /// Parts that are over, and have yet to be judged for the last time.
    ending: Vec<Ending>,
    ledger: Ledger,
}

struct Ending {
    track: i64,
    part: Part,
    memo: FitMemo,
    /// False if the track goes on with another part.
    is_lost: bool,
}

impl Gallery {
    /// Starts to follow live tracks. Only the default method can.
    pub fn watch(&self, options: &Options) -> Result<Watch> {
        options.check()?;
        if options.method != Method::Auto {
            return Err(Error::invalid("the method", options.method, "auto, to watch tracks"));
        }
        // An empty gallery should fail now, and not when the first thing comes by.
        let fingerprint = self
            .read(|catalog| answers(catalog, &[], options).map(|_| catalog.roster.fingerprint))?;
        Ok(Watch {
            options: *options,
            among: None,
            patience: USUAL_PATIENCE,
            frame: 0,
            fingerprint,
            trails: BTreeMap::new(),
            ending: Vec::new(),
            ledger: Ledger::default(),
        })
    }
}

impl Watch {
    /// Gives tracks only these labels, as [`Query::among`] does. The gallery must have them.
    pub fn among(self, gallery: &Gallery, labels: &Among) -> Result<Self> {
        let nothing = Query::from_iter([]).among(labels);
        gallery.identify_many(&[nothing], &self.options)?;
        Ok(Self { among: Some(labels.clone()), ..self })
    }

    /// Ends a track when it has had no box for more than so many frames.
    pub fn with_patience(self, frames: usize) -> Self {
        Self { patience: frames, ..self }
    }

    /// Takes the next frame, with each track's id and box. Frames are counted from 1.
    ///
    /// A box that has left the picture, or has no area, counts as missing: trackers coast on after a
    /// thing has gone. Any other bad box fails the call, and changes nothing.
    pub fn update(
        &mut self,
        gallery: &Gallery,
        picture: &Picture<'_>,
        boxes: &[(i64, Region)],
    ) -> Result<Vec<Event>> {
        let mut shown = BTreeMap::new();
        for &(track, region) in boxes {
            if is_shown(region, picture)? && shown.insert(track, region).is_some() {
                return Err(two_boxes(track));
            }
        }
        self.advance(gallery, self.frame + 1, picture, &shown)
    }

    /// Ends every open track.
    pub fn finish(&mut self, gallery: &Gallery) -> Result<Vec<Event>> {
        self.lose(|_| true);
        gallery.read(|catalog| self.notice_changes(catalog).and_then(|()| self.judge(catalog)))
    }

    /// What an open track seems to be, so far.
    pub fn answer(&self, track: i64) -> Option<&Answer> {
        self.trails.get(&track).map(|trail| &trail.part.answer)
    }

    /// The [preview](Query::preview) of the frames that gave that answer, for a report.
    pub fn preview(&self, track: i64) -> Option<Arc<Query>> {
        self.trails.get(&track).map(|trail| trail.part.preview.clone())
    }

    /// The things that have been seen, with the open tracks as they now stand.
    pub fn counts(&self) -> Counts {
        let open = self.trails.iter().map(|(&track, trail)| (track, &trail.part));
        let all = self.ending.iter().map(|ending| (ending.track, &ending.part)).chain(open);
        let labels =
            all.filter(|(_, part)| part.counts()).map(|(track, part)| (track, &part.answer));
        self.ledger.with_open(labels, self.patience)
    }

    /// Takes frame `number`, whose `boxes` are all [shown](is_shown).
    pub(crate) fn advance(
        &mut self,
        gallery: &Gallery,
        number: usize,
        scene: &impl Scene,
        boxes: &BTreeMap<i64, Region>,
    ) -> Result<Vec<Event>> {
        self.frame = number;
        let patience = self.patience;
        self.lose(|(track, trail)| {
            let elapsed = number.checked_sub(trail.part.last_frame + 1);
            // Numbers start again with another video.
            elapsed
                .is_none_or(|elapsed| elapsed + usize::from(!boxes.contains_key(track)) > patience)
        });
        let mut wanted = Vec::new();
        for (&track, &region) in boxes {
            let trail = self.trails.entry(track).or_insert_with(|| Trail::new(number, region));
            wanted.extend(trail.see(number, scene, region).map(|view| (track, region, view)));
        }
        if wanted.is_empty() && self.ending.is_empty() {
            return Ok(Vec::new());
        }
        gallery.read(|catalog| {
            self.notice_changes(catalog)?;
            self.look(catalog, scene, wanted)?;
            self.judge(catalog)
        })
    }

    fn lose(&mut self, is_lost: impl Fn((&i64, &Trail)) -> bool) {
        for (track, trail) in self.trails.extract_if(.., |track, trail| is_lost((track, trail))) {
            let memo = trail.memo.clone();
            self.ending.push(Ending { track, part: trail.end(), memo, is_lost: true });
        }
    }

    fn notice_changes(&mut self, catalog: Catalog<'_>) -> Result<()> {
        if self.fingerprint == catalog.roster.fingerprint {
            return Ok(());
        }
        let latest =
            self.trails.values().map(|trail| Query::from_iter(trail.part.last_crop().cloned()));
        let answered =
            answers(catalog, &Vec::from_iter(latest), &Splitter::options(&self.options))?;
        self.trails
            .values_mut()
            .zip(answered)
            .for_each(|(trail, answer)| trail.start_afresh(answer.ok()));
        for ending in &mut self.ending {
            ending.memo = FitMemo::default();
            ending.part.forget_answer();
        }
        self.fingerprint = catalog.roster.fingerprint;
        Ok(())
    }

    /// Reads some boxes, and has each answered on its own.
    fn look(
        &mut self,
        catalog: Catalog<'_>,
        scene: &impl Scene,
        wanted: Vec<(i64, Region, View)>,
    ) -> Result<()> {
        let frames = parallel::map("cutting boxes", &wanted, |&(_, region, _)| {
            scene.read(region, &catalog.settings, self.options.purpose())
        })?;
        let (mut looks, mut queries) = (Vec::new(), Vec::new());
        for ((track, region, view), frame) in wanted.into_iter().zip(frames) {
            let trail = self.trails.get_mut(&track).expect("it has just been seen");
            let crop = Crop::new(self.frame, view, frame);
            if view == View::Partial {
                trail.keep_in_reserve(crop, region.common_area(Region::of(scene.size())));
                continue;
            }
            let query = queries.push_mut(Query::from_iter([crop.frame.clone()]));
            query.choice.memo = Some(trail.memo.clone());
            looks.push((track, crop));
        }
        let answered = answers(catalog, &queries, &Splitter::options(&self.options))?;
        for ((track, crop), answer) in looks.into_iter().zip(answered) {
            let trail = self.trails.get_mut(&track).expect("it has just been seen");
            if let Some(part) = trail.add(crop, answer?) {
                self.ending.push(Ending { track, part, memo: trail.memo.clone(), is_lost: false });
            }
        }
        Ok(())
    }

    /// Answers the parts that have enough new looks, and says what has come of it.
    fn judge(&mut self, catalog: Catalog<'_>) -> Result<Vec<Event>> {
        // A label may have left the gallery since. If all have, no confidence is enough for a name.
        let enrolled = |among: &Among| {
            Among::new(among.0.iter().filter(|label| catalog.roster.place(label).is_some())).ok()
        };
        let among = self.among.as_ref().and_then(enrolled);
        let names_none = self.among.is_some() && among.is_none();
        let options =
            if names_none { Options { false_accept: 0.0, ..self.options } } else { self.options };
        let ending = self.ending.iter_mut().map(|each| (&mut each.part, &each.memo, true));
        let open = self.trails.values_mut().map(|each| (&mut each.part, &each.memo, false));
        let due: Vec<_> = ending.chain(open).filter(|(part, _, ends)| part.is_due(*ends)).collect();
        let queries = Vec::from_iter(due.iter().map(|&(ref part, memo, _)| {
            part.query(Choice {
                among: among.clone(),
                memo: Some(memo.clone()),
                ..Choice::default()
            })
        }));
        let answered = answers(catalog, &queries, &options)?;
        for (((part, ..), query), answer) in due.into_iter().zip(queries).zip(answered) {
            part.judge(query, answer?);
        }
        Ok(self.events())
    }

    fn events(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for Ending { track, mut part, is_lost, .. } in self.ending.drain(..) {
            let id = (track, self.ledger.part_number(track));
            events.extend(part.news().map(|news| Event::of(news, self.frame, id, &part)));
            let ended = events.push_mut(Event::of(Happening::Ended, self.frame, id, &part));
            if part.counts() {
                self.ledger.end_part(track, &part.answer, self.patience);
                ended
                    .crops
                    .extend(ended.label.is_none().then(|| part.into_crops()).into_iter().flatten());
            }
            if is_lost {
                self.ledger.lose(track, |track| self.trails.contains_key(&track));
            }
        }
        for (&track, Trail { part, .. }) in &mut self.trails {
            let id = (track, self.ledger.part_number(track));
            events.extend(part.news().map(|news| Event::of(news, self.frame, id, part)));
        }
        events
    }
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch")
            .field("frame", &self.frame)
            .field("tracks", &self.trails.keys())
            .finish_non_exhaustive()
    }
}

/// Whether a tracker's box has any pixels in the scene. It fails for one that makes no sense.
pub(crate) fn is_shown(region: Region, scene: &impl Scene) -> Result<bool> {
    match region.pixels_in(scene.size()) {
        Err(error) if is_gone(region, &error) => Ok(false),
        other => other.map(|_| true),
    }
}

/// Whether a box failed only because its thing has left. Some trackers clip such a box to nothing.
pub(crate) fn is_gone(region: Region, error: &Error) -> bool {
    matches!(error, Error::File(FileFault::BoxOutside(_))) || region.width.min(region.height) == 0.0
}

pub(crate) fn two_boxes(track: i64) -> Error {
    Error::invalid(
        "the track",
        format!("{track}, for two boxes on one frame"),
        "different for each",
    )
}
