//! All that a watch holds of one open track. None of it grows with the track's length.

use std::collections::VecDeque;

use super::edge::{EdgeWatch, View};
use super::glimpse::Glimpse;
use super::pace::Need;
use super::part::{Crop, Part};
use super::scene::Scene;
use super::switch::{LONGEST_DELAY, Splitter, Switch};
use crate::frame::Region;
use crate::gallery::Answer;
use crate::stage::fit::FitMemo;

/// A partial view replaces the one in reserve if it has this many times its area.
const FULLER: f64 = 1.5;

pub(super) struct Trail {
    pub part: Part,
    pub memo: FitMemo,
    edge: EdgeWatch,
    splitter: Splitter,
    /// Looks that may belong to the next part.
    undecided: VecDeque<Crop>,
    /// The fullest partial view and its area, for a thing that is never seen whole.
    reserve: Option<(Crop, f64)>,
    recent_frames: VecDeque<usize>,
}

impl Trail {
    pub fn new(frame: usize, region: Region) -> Self {
        Self {
            part: Part::new(frame, region.size()),
            memo: FitMemo::default(),
            edge: EdgeWatch::default(),
            splitter: Splitter::default(),
            undecided: VecDeque::new(),
            reserve: None,
            recent_frames: VecDeque::new(),
        }
    }

    /// Takes the track's next box, and returns its view if it should be read.
    pub fn see(&mut self, frame: usize, scene: &impl Scene, region: Region) -> Option<View> {
        self.part.last_frame = frame;
        self.part.answer.frames += 1;
        self.recent_frames.push_front(frame);
        self.recent_frames.truncate(LONGEST_DELAY);
        let view = self.edge.view(region, scene.size());
        let is_wanted = if view == View::Partial {
            let area = region.common_area(Region::of(scene.size()));
            !self.part.has_crops() && self.reserve.as_ref().is_none_or(|old| area >= FULLER * old.1)
        } else {
            let need = if self.part.is_settled() { Need::Low } else { Need::Evidence };
            let glimpse =
                Glimpse::of(region, scene.size(), |row, column| scene.colour(row, column));
            self.splitter.wants_look(frame, glimpse, need)
        };
        is_wanted.then_some(view)
    }

    pub fn keep_in_reserve(&mut self, crop: Crop, area: f64) {
        self.reserve = Some((crop, area));
    }

    /// Takes a look and its own answer. If that splits the track, returns the part that has ended.
    pub fn add(&mut self, crop: Crop, answer: Answer) -> Option<Part> {
        self.reserve = None;
        let size = crop.frame.native_size();
        self.undecided.push_back(crop);
        self.part.hear(&answer);
        let ended = self.splitter.add(answer).and_then(|Switch { start, is_early }| {
            self.release(start);
            if is_early {
                self.part.forget_crops();
                return None;
            }
            let mut next = Part::new(start, size);
            next.follows_split = true;
            next.last_frame = self.part.last_frame;
            next.answer.frames = self.recent_frames.partition_point(|&frame| frame >= start);
            let earlier = self.recent_frames.get(next.answer.frames);
            self.part.last_frame = earlier.copied().unwrap_or(self.part.first_frame);
            self.part.answer.frames -= next.answer.frames;
            Some(std::mem::replace(&mut self.part, next))
        });
        self.release(self.splitter.undecided_from());
        ended
    }

    /// Gives the part the looks before this frame.
    fn release(&mut self, frame: usize) {
        while let Some(crop) = self.undecided.pop_front_if(|crop| crop.number < frame) {
            self.part.add(crop);
        }
    }

    /// Scores from before a change of the gallery do not compare with those after it.
    /// `latest` is the new answer for the part's last crop.
    pub fn start_afresh(&mut self, latest: Option<Answer>) {
        self.undecided.clear();
        self.splitter.start_afresh(latest);
        self.memo = FitMemo::default();
        self.part.forget_answer();
    }

    /// The last part. Looks that are still in doubt are left out of it.
    pub fn end(mut self) -> Part {
        if let Some((crop, _)) = self.reserve {
            self.part.add(crop);
        }
        self.part
    }
}
