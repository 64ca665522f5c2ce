//! One thing's stretch of a track: a few of its frames, and the name that they add up to.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::edge::View;
use super::event::Happening;
use crate::frame::Frame;
use crate::gallery::Answer;
use crate::query::{Choice, Query, Track};
use crate::shape::Size;

/// A part is judged on its latest looks, which may be its best, and a fair sample of the earlier ones.
const LATEST: usize = 4;
const EARLIER: usize = 8;
/// It is judged again when its looks have grown by this share, or by this many. A name is in less of
/// a hurry to be confirmed.
const UNNAMED_GROWTH: (f64, usize) = (0.3, 8);
const NAMED_GROWTH: (f64, usize) = (2.0, 32);
/// A look votes for the frames up to the next look, but for no more than these. Otherwise something that
/// passes in front, and is looked at closely, would outvote a steady track.
const MOST_VOTES: usize = 8;
/// A name stays while its identity leads with this confidence, so that it does not flicker.
const HOLDS_FROM: f64 = 0.3;

/// A frame that was looked at.
pub(super) struct Crop {
    pub number: usize,
    pub view: View,
    pub frame: Frame,
    votes: usize,
}

impl Crop {
    pub fn new(number: usize, view: View, frame: Frame) -> Self {
        Self { number, view, frame, votes: 1 }
    }
}

pub(super) struct Part {
    pub first_frame: usize,
    pub last_frame: usize,
    /// Its `frames` are all that the part has had, looked at or not.
    pub answer: Answer,
    /// What the answer was made from, small.
    pub preview: Arc<Query>,
    pub follows_split: bool,
    /// The label that the user was last told, if anything.
    told: Option<Option<String>>,
    /// Oldest first.
    crops: Vec<Crop>,
    looks: usize,
    /// The looks that it had when it was last judged, and how often it has been.
    judged_looks: usize,
    tries: usize,
    /// Whether the answer rests on frames or identities that are gone.
    is_stale: bool,
    /// Whether a look since the answer has spoken against its name.
    is_contested: bool,
}

impl Part {
    pub fn new(first_frame: usize, size: Size) -> Self {
        Self {
            first_frame,
            last_frame: first_frame,
            answer: Answer::unknown(size),
            preview: Arc::new(Track::default().finish()),
            follows_split: false,
            told: None,
            crops: Vec::new(),
            looks: 0,
            judged_looks: 0,
            tries: 0,
            is_stale: false,
            is_contested: false,
        }
    }

    pub fn add(&mut self, crop: Crop) {
        // What seemed to be all of the thing may have been a slow entry.
        if crop.view == View::Inside && self.crops.iter().all(|old| old.view != View::Inside) {
            self.forget_crops();
        }
        if let Some(last) = self.crops.last_mut() {
            last.votes = crop.number.saturating_sub(last.number).clamp(1, MOST_VOTES);
        }
        self.crops.push(crop);
        self.looks += 1;
        if self.crops.len() > LATEST + EARLIER {
            let lot = |place: &usize| xxh3_64(&self.crops[*place].number.to_le_bytes());
            self.crops.remove((0..=EARLIER).max_by_key(lot).unwrap_or(0));
        }
    }

    pub fn forget_crops(&mut self) {
        self.crops.clear();
        self.is_stale = true;
    }

    pub fn last_crop(&self) -> Option<&Frame> {
        self.crops.last().map(|crop| &crop.frame)
    }

    /// Takes one frame's own answer.
    pub fn hear(&mut self, look: &Answer) {
        self.is_contested |= !self.is_backed_by(look);
    }

    /// Whether it has a name that nothing has spoken against.
    pub fn is_settled(&self) -> bool {
        self.answer.label.is_some() && !self.is_contested
    }

    fn is_backed_by(&self, answer: &Answer) -> bool {
        let leader = answer.matches.first().map(|first| &first.label);
        self.answer.label.as_ref() == leader && answer.confidence >= HOLDS_FROM
    }

    pub fn has_crops(&self) -> bool {
        !self.crops.is_empty()
    }

    /// A sliver at the picture's edge that cannot be named is most likely a piece of another track.
    pub fn counts(&self) -> bool {
        self.answer.label.is_some() || self.crops.iter().any(|crop| crop.view != View::Partial)
    }

    pub fn into_crops(self) -> Vec<Frame> {
        self.crops.into_iter().map(|crop| crop.frame).collect()
    }

    /// The gallery has changed.
    pub fn forget_answer(&mut self) {
        self.is_stale = self.has_crops();
    }

    pub fn is_due(&self, is_ending: bool) -> bool {
        let (share, most) = match (self.is_settled(), is_ending) {
            (true, _) => NAMED_GROWTH,
            (false, true) => (0.0, 1),
            (false, false) => UNNAMED_GROWTH,
        };
        let wanted = ((share * self.judged_looks as f64).ceil() as usize).clamp(1, most);
        self.is_stale || self.looks >= self.judged_looks + wanted
    }

    pub fn query(&self, choice: Choice) -> Query {
        let mut track = Track::default();
        for crop in &self.crops {
            track.insert_with_votes((crop.number, 0), crop.frame.clone(), crop.votes as u64);
        }
        let mut query = track.finish();
        query.choice = Choice { earlier_tries: Some(self.tries), ..choice };
        query
    }

    /// Takes the answer to its [`query`](Self::query).
    pub fn judge(&mut self, query: Query, answer: Answer) {
        let is_held = !self.is_stale
            && self.answer.label.is_some()
            && self.is_backed_by(&answer)
            && answer.confidence < self.answer.confidence;
        self.is_contested = false;
        self.judged_looks = self.looks;
        self.tries += 1;
        self.is_stale = false;
        if !is_held {
            self.answer = Answer { frames: self.answer.frames, ..answer };
            self.preview = Arc::new(Query { choice: Choice::default(), ..query.preview() });
        }
    }

    /// What the user has yet to be told.
    pub fn news(&mut self) -> Option<Happening> {
        let label = &self.answer.label;
        let news = match &self.told {
            None if self.follows_split => Happening::Changed,
            None | Some(None) if label.is_some() => Happening::Named,
            Some(told) if told != label => Happening::Changed,
            _ => return None,
        };
        self.told = Some(label.clone());
        Some(news)
    }
}
