//! What is asked about: one frame, a track of frames, or a bare subspace.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::catalog::Catalog;
use crate::error::{Error, Result, named};
use crate::frame::{Frame, Purpose, Settings, THUMBNAIL_SIDE};
use crate::identity::canonical_label;
use crate::shape::Size;
use crate::stage::fit::FitMemo;
use crate::subspace::Subspace;

/// A longer track is judged on this many frames, so that its memory and time stay bounded.
pub const FRAMES_USED: usize = 256;
const SHORTEST_SIDE: usize = 3;
const FEWEST_PIXELS: usize = 16;
/// A preview's frames, and the values in all of them: 21 KB.
const PREVIEW_FRAMES: usize = 6;
const PREVIEW_VALUES: usize = 5_200;

/// Why a query has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// No identity matches well enough.
    NoCloseMatch,
    /// Every frame has under 16 pixels, or a side under 3.
    TooSmall,
    /// Every frame is one flat colour.
    Blank,
    /// Two or more identities fit, and the query cannot tell them apart.
    Ambiguous,
}

named!(
    Reason,
    "the reason",
    NoCloseMatch = "no_close_match",
    TooSmall = "too_small",
    Blank = "blank",
    Ambiguous = "ambiguous"
);

/// One thing to identify. Collect it from frames, or make it from a [`Subspace`].
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) content: Content,
    pub(crate) frames_read: usize,
    pub(crate) size: Size,
    /// Set if all its frames are blank or too small as pictures. They may still be strokes or tiles.
    pub(crate) flaw: Option<Reason>,
    pub(crate) choice: Choice,
}

/// The labels that a query may be given. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Among(pub(crate) Arc<BTreeSet<String>>);

/// Which of a gallery's identities a query may be, and how closely it is compared with them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub among: Option<Among>,
    /// An identity that is taken not to be enrolled, which makes a stranger of its own query.
    pub without: Option<usize>,
    /// Whether a first look at a small size is enough.
    pub is_glance: bool,
    /// For a live track: how often it has been judged already, and the fits of its frames.
    pub earlier_tries: Option<usize>,
    pub memo: Option<FitMemo>,
}

impl Among {
    /// At least one label.
    pub fn new(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let labels = labels
            .into_iter()
            .map(|label| canonical_label(label.as_ref()))
            .collect::<Result<BTreeSet<_>>>()?;
        if labels.is_empty() {
            return Err(Error::invalid("the number of labels to choose among", 0, "at least 1"));
        }
        Ok(Self(Arc::new(labels)))
    }
}

impl Choice {
    pub fn allows(&self, label: &str) -> bool {
        self.among.as_ref().is_none_or(|among| among.0.contains(label))
    }

    /// Those that may be named, unless all may.
    pub fn identities(&self, catalog: Catalog<'_>) -> Option<impl Iterator<Item = usize>> {
        Some(self.among.as_ref()?.0.iter().filter_map(move |label| catalog.roster.place(label)))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    /// Distinct frames; and for each, how many frames it stands for, and its number in the track.
    Frames {
        frames: Vec<Frame>,
        votes: Vec<f32>,
        numbers: Vec<usize>,
    },
    Basis(Subspace),
    Unusable(Reason),
}

impl Content {
    /// Frames with one vote each.
    pub fn frames(frames: Vec<Frame>) -> Self {
        Self::Frames {
            votes: vec![1.0; frames.len()],
            numbers: (0..frames.len()).collect(),
            frames,
        }
    }
}

impl Query {
    /// The frames that are judged: distinct, not blank unless all are, and at most [`FRAMES_USED`].
    pub fn frames(&self) -> &[Frame] {
        match &self.content {
            Content::Frames { frames, .. } => frames,
            _ => &[],
        }
    }

    /// The query, to be given only one of these labels. The other identities still count as rivals,
    /// so one label asks "is this that one?".
    pub fn among(mut self, labels: &Among) -> Self {
        self.choice.among = Some(labels.clone());
        self
    }

    /// For each of [`frames`](Self::frames), how many frames of the track it stands for.
    pub(crate) fn votes(&self) -> &[f32] {
        match &self.content {
            Content::Frames { votes, .. } => votes,
            _ => &[],
        }
    }

    /// The number in the track of one of [`frames`](Self::frames).
    pub(crate) fn number(&self, frame: usize) -> Option<usize> {
        match &self.content {
            Content::Frames { numbers, .. } => numbers.get(frame).copied(),
            _ => None,
        }
    }

    /// The query as `settings` would have read it.
    pub(crate) fn conformed(&self, settings: &Settings) -> Cow<'_, Self> {
        let read = |frame: &Frame| settings.conformed(frame, Purpose::Query);
        if self.frames().iter().all(|frame| settings.has_read(frame, Purpose::Query)) {
            return Cow::Borrowed(self);
        }
        Cow::Owned(self.with_frames(|frame| read(frame).unwrap_or_else(|| frame.clone())))
    }

    /// Each frame about as often as it was seen, for methods that cannot weigh frames.
    pub(crate) fn repeated_frames(&self) -> Cow<'_, [Frame]> {
        let votes = self.votes();
        if votes.iter().all(|&other| other == votes[0]) {
            return self.frames().into();
        }
        let scale = (FRAMES_USED as f32 / votes.iter().sum::<f32>()).min(1.0);
        let copies = |votes: &f32| ((votes * scale).round() as usize).max(1);
        let repeated = self.frames().iter().zip(votes);
        repeated.flat_map(|(frame, votes)| vec![frame.clone(); copies(votes)]).collect()
    }

    /// The same track, with every frame changed.
    pub(crate) fn with_frames(&self, change: impl Fn(&Frame) -> Frame) -> Self {
        let content = match &self.content {
            Content::Frames { frames, votes, numbers } => Content::Frames {
                numbers: numbers.clone(),
                frames: frames.iter().map(change).collect(),
                votes: votes.clone(),
            },
            other => other.clone(),
        };
        Self { content, choice: self.choice.clone(), ..*self }
    }

    /// The query with at most `frames` frames, from all along its track.
    pub fn thinned(mut self, frames: usize) -> Self {
        let count = self.frames().len();
        let wanted = frames.max(1);
        if count > wanted {
            let chosen = (0..wanted).map(|i| self.frames()[i * count / wanted].clone());
            self.content = Content::frames(chosen.collect());
        }
        self
    }

    /// A few small frames of it, which are enough for a report and cheap to keep.
    pub fn preview(self) -> Self {
        let cap = Size::new(THUMBNAIL_SIDE, THUMBNAIL_SIDE);
        let values = |frame: &Frame| frame.size().capped(cap).pixels() * frame.shape().channels;
        let largest = self.frames().iter().map(values).max().unwrap_or(1);
        let thinned = self.thinned(PREVIEW_FRAMES.min(PREVIEW_VALUES / largest));
        let is_small = |frame: &Frame| {
            frame.size().capped(cap) == frame.size() && frame.surroundings.is_none()
        };
        if thinned.frames().iter().all(is_small) {
            thinned
        } else {
            thinned.with_frames(Frame::thumbnail)
        }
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
        Self {
            size: subspace.shape().size,
            frames_read: 0,
            flaw: None,
            choice: Choice::default(),
            content: Content::Basis(subspace),
        }
    }
}

impl FromIterator<Frame> for Query {
    fn from_iter<I: IntoIterator<Item = Frame>>(frames: I) -> Self {
        let mut track = Track::default();
        frames.into_iter().for_each(|frame| track.push(frame));
        track.finish()
    }
}

/// Why a frame is of no use as a picture.
fn flaw(frame: &Frame) -> Option<Reason> {
    let size = frame.native_size();
    match () {
        () if size.short_side() < SHORTEST_SIDE || size.pixels() < FEWEST_PIXELS => {
            Some(Reason::TooSmall)
        }
        () => frame.is_flat().then_some(Reason::Blank),
    }
}

/// Gathers a query frame by frame. It holds at most [`FRAMES_USED`] frames, and a count of the rest.
///
/// Equal frames are kept once, with a vote for each time that they were seen. Of too many distinct
/// frames it keeps those with the lowest `hash / count`, which is a priority sample (Duffield, Lund
/// and Thorup, 2007): fair, sure to hold a frame that is often repeated, and the same in any order.
#[derive(Debug, Default)]
pub struct Track {
    counts: HashMap<u64, u64>,
    /// By priority and content hash.
    kept: BTreeMap<(u64, u64), (Arrival, Frame)>,
    read: usize,
    unusable: Option<(Reason, Size)>,
}

/// A frame's place in its track: its source's number, and its own number in that source.
pub(crate) type Arrival = (usize, usize);

impl Track {
    /// Adds the next frame.
    pub fn push(&mut self, frame: Frame) {
        self.insert((self.read, 0), frame);
    }

    /// Adds a frame that may have been read out of turn.
    pub(crate) fn insert(&mut self, arrival: Arrival, frame: Frame) {
        self.insert_with_votes(arrival, frame, 1);
    }

    /// Adds a frame that stands for so many.
    pub(crate) fn insert_with_votes(&mut self, arrival: Arrival, frame: Frame, votes: u64) {
        self.read += 1;
        let size = frame.native_size();
        match flaw(&frame).filter(|&reason| reason == Reason::TooSmall && !frame.is_stroke()) {
            Some(reason) => drop(self.unusable.get_or_insert((reason, size))),
            None => {
                let hash =
                    xxh3_64_with_seed(bytemuck::cast_slice(frame.values()), size.width as u64);
                self.count(hash, votes, Some((arrival, frame)));
            }
        }
    }

    /// Adds the frames of a later part of the track.
    pub fn append(&mut self, mut later: Self) {
        let mut counts: Vec<(u64, u64)> = later.counts.into_iter().collect();
        counts.sort_unstable();
        for (hash, count) in counts {
            let frame = later.kept.remove(&(hash / count, hash));
            let start = self.read;
            self.count(
                hash,
                count,
                frame.map(|((source, own), frame)| ((start + source, own), frame)),
            );
        }
        self.read += later.read;
        self.unusable = self.unusable.or(later.unusable);
    }

    /// Whether no frame has been added.
    pub fn is_empty(&self) -> bool {
        self.read == 0
    }

    fn count(&mut self, hash: u64, more: u64, frame: Option<(Arrival, Frame)>) {
        let count = self.counts.entry(hash).or_default();
        let known =
            hash.checked_div(*count).and_then(|priority| self.kept.remove(&(priority, hash)));
        *count += more;
        if let Some(earliest) = known.into_iter().chain(frame).min_by_key(|(arrival, _)| *arrival) {
            self.kept.insert((hash / *count, hash), earliest);
        }
        // The one frame too many sets the votes of the others.
        if self.kept.len() > FRAMES_USED + 1 {
            self.kept.pop_last();
        }
    }

    /// The query that the frames make.
    pub fn finish(mut self) -> Query {
        let left_out = (self.kept.len() > FRAMES_USED).then(|| self.kept.pop_last()).flatten();
        let least_votes =
            left_out.map_or(1.0, |((priority, _), _)| u64::MAX as f32 / priority as f32);
        let mut kept: Vec<_> = self.kept.into_iter().collect();
        kept.sort_by_key(|(_, (arrival, _))| *arrival);
        // Among real pictures, a flat or tiny one is a failure, whatever its proportions.
        let common_flaw =
            kept.iter().map(|(_, (_, frame))| flaw(frame)).reduce(|a, b| b.and(a)).flatten();
        kept.retain(|(_, (_, frame))| common_flaw.is_some() || flaw(frame).is_none());
        let numbers = kept.iter().map(|(_, ((source, own), _))| source + own).collect();
        let (votes, frames): (Vec<f32>, Vec<Frame>) = kept
            .into_iter()
            .map(|((_, hash), (_, frame))| ((self.counts[&hash] as f32).max(least_votes), frame))
            .unzip();
        let (content, size) = if frames.is_empty() {
            let (reason, size) = self.unusable.unwrap_or((Reason::Blank, Size::default()));
            (Content::Unusable(reason), size)
        } else {
            let size = Size::typical(frames.iter().map(Frame::native_size));
            // Only the proportions count, so that repeating a whole track changes no bit.
            let fewest = votes.iter().copied().fold(f32::MAX, f32::min);
            let votes = votes.iter().map(|votes| votes / fewest).collect();
            (Content::Frames { frames, votes, numbers }, size)
        };
        Query {
            content,
            frames_read: self.read,
            size,
            flaw: common_flaw,
            choice: Choice::default(),
        }
    }
}
