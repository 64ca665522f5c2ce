//! A recorded track's frames, sorted into parts wherever a watch would split it.

use std::collections::VecDeque;

use crate::frame::{Frame, Region};
use crate::gallery::Answer;
use crate::query::Track;
use crate::shape::Size;
use crate::watch::edge::{EdgeWatch, View};
use crate::watch::glimpse::Glimpse;
use crate::watch::pace::Need;
use crate::watch::switch::{LONGEST_DELAY, Splitter, Switch};

#[derive(Default)]
pub(super) struct Parts {
    edge: EdgeWatch,
    splitter: Splitter,
    /// Frames that may belong to the next part, with their numbers.
    undecided: VecDeque<(usize, Frame)>,
    open: Track,
    /// How many parts have ended.
    pub ended: usize,
}

impl Parts {
    /// Whether the next frame, which was cut from `region` of a picture of this `size`, needs a look.
    pub fn wants_look(&mut self, number: usize, frame: &Frame, region: Region, size: Size) -> bool {
        let (own, channels) = (frame.size(), frame.shape().channels);
        let colour = |row: usize, column: usize| {
            let pixel = &frame.values()[(row * own.width + column) * channels..][..channels];
            [0, 1, 2].map(|channel| pixel[channel % channels])
        };
        self.edge.view(region, size) != View::Partial
            && self.splitter.wants_look(
                number,
                Glimpse::of(Region::of(own), own, colour),
                Need::Low,
            )
    }

    /// Takes a frame, and its look if it needed one. Returns the part that this ends, if any.
    pub fn add(&mut self, number: usize, frame: Frame, look: Option<Answer>) -> Option<Track> {
        self.undecided.push_back((number, frame));
        let switch = look.and_then(|look| self.splitter.add(look));
        let ended = switch.filter(|switch| !switch.is_early).map(|Switch { start, .. }| {
            self.release(start);
            self.ended += 1;
            std::mem::take(&mut self.open)
        });
        self.release(self.splitter.undecided_from());
        // Partial views get no look, however many come.
        if let Some(&(number, _)) = self.undecided.iter().nth_back(LONGEST_DELAY) {
            self.release(number + 1);
        }
        ended
    }

    /// Takes a frame of a track that is never split.
    pub fn add_whole(&mut self, number: usize, frame: Frame) {
        self.open.insert((number, 0), frame);
    }

    pub fn into_last(mut self) -> Track {
        self.release(usize::MAX);
        self.open
    }

    fn release(&mut self, before: usize) {
        while let Some((number, frame)) =
            self.undecided.pop_front_if(|(number, _)| *number < before)
        {
            self.add_whole(number, frame);
        }
    }
}
