//! What is asked about: one frame, a track of frames, or a bare subspace.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::named;
use crate::frame::Frame;
use crate::shape::Size;
use crate::subspace::Subspace;

/// A longer track is judged on this many frames, so that its memory and time stay bounded.
pub const FRAMES_USED: usize = 256;
const SHORTEST_SIDE: usize = 3;
const FEWEST_PIXELS: usize = 16;

/// Why a query has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No identity matches well enough.
    NoCloseMatch,
    /// Every frame has under 16 pixels, or a side under 3.
    TooSmall,
    /// Every frame is one flat colour.
    Blank,
}

named!(
    Reason,
    "the reason",
    NoCloseMatch = "no_close_match",
    TooSmall = "too_small",
    Blank = "blank"
);

/// One thing to identify. Collect it from frames, or make it from a [`Subspace`].
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) content: Content,
    pub(crate) frames_read: usize,
    pub(crate) size: Size,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Frames(Vec<Frame>),
    Basis(Subspace),
    Unusable(Reason),
}

impl Query {
    /// The frames that are judged: distinct, not blank, and at most [`FRAMES_USED`].
    pub fn frames(&self) -> &[Frame] {
        match &self.content {
            Content::Frames(frames) => frames,
            _ => &[],
        }
    }

    /// The query with at most `frames` frames, from all along its track.
    pub fn thinned(mut self, frames: usize) -> Self {
        if let Content::Frames(all) = &mut self.content
            && all.len() > frames
        {
            *all = (0..frames.max(1)).map(|i| all[i * all.len() / frames.max(1)].clone()).collect();
        }
        self
    }

    /// The subspace, if the query is one.
    pub fn basis(&self) -> Option<&Subspace> {
        match &self.content {
            Content::Basis(subspace) => Some(subspace),
            _ => None,
        }
    }
}

impl From<Subspace> for Query {
    fn from(subspace: Subspace) -> Self {
        Self { size: subspace.shape().size, frames_read: 0, content: Content::Basis(subspace) }
    }
}

impl FromIterator<Frame> for Query {
    fn from_iter<I: IntoIterator<Item = Frame>>(frames: I) -> Self {
        let mut track = Track::default();
        frames.into_iter().for_each(|frame| track.push(frame));
        track.finish()
    }
}

/// Gathers a query frame by frame, in bounded memory.
#[derive(Debug, Default)]
pub struct Track {
    /// The frames with the lowest content hashes: a fair sample in which equal frames meet.
    kept: BTreeMap<u64, (usize, Frame)>,
    read: usize,
    unusable: Option<(Reason, Size)>,
}

impl Track {
    /// Adds the next frame.
    pub fn push(&mut self, frame: Frame) {
        self.read += 1;
        let size = frame.native_size();
        if size.short_side() < SHORTEST_SIDE || size.pixels() < FEWEST_PIXELS {
            self.unusable.get_or_insert((Reason::TooSmall, size));
        } else if frame.is_flat() {
            self.unusable.get_or_insert((Reason::Blank, size));
        } else {
            let hash = xxh3_64_with_seed(bytemuck::cast_slice(frame.values()), size.width as u64);
            self.keep(hash, self.read, frame);
        }
    }

    /// Adds the frames of a later part of the track.
    pub fn append(&mut self, later: Self) {
        for (hash, (arrival, frame)) in later.kept {
            self.keep(hash, self.read + arrival, frame);
        }
        self.read += later.read;
        self.unusable = self.unusable.or(later.unusable);
    }

    /// Whether no frame has been added.
    pub fn is_empty(&self) -> bool {
        self.read == 0
    }

    fn keep(&mut self, hash: u64, arrival: usize, frame: Frame) {
        self.kept.entry(hash).or_insert((arrival, frame));
        if self.kept.len() > FRAMES_USED {
            self.kept.pop_last();
        }
    }

    /// The query that the frames make.
    pub fn finish(self) -> Query {
        let mut kept: Vec<_> = self.kept.into_values().collect();
        kept.sort_by_key(|(arrival, _)| *arrival);
        let frames: Vec<Frame> = kept.into_iter().map(|(_, frame)| frame).collect();
        let (content, size) = if frames.is_empty() {
            let (reason, size) = self.unusable.unwrap_or((Reason::Blank, Size::default()));
            (Content::Unusable(reason), size)
        } else {
            let size = Size::typical(frames.iter().map(Frame::native_size));
            (Content::Frames(frames), size)
        };
        Query { content, frames_read: self.read, size }
    }
}
