//! A video or an image sequence with a tracker's boxes: one query for each track.

use std::collections::HashMap;
use std::path::Path;

use super::batch::{Asked, Batch};
use super::splitting::Parts;
use crate::error::{Error, FileFault, Result};
use crate::gallery::{Answer, Gallery};
use crate::input::cuts::Piece;
use crate::input::tracked::{Footage, Tracked};
use crate::input::{Detection, Reader};
use crate::options::{Method, Options};
use crate::query::Query;
use crate::watch::is_gone;
use crate::watch::switch::Splitter;

/// A frame with more boxes is taken in several goes, to bound memory.
const PIECES_AT_ONCE: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Track(i64),
    /// A detection with no track, by its tag.
    Lone(usize),
}

#[derive(Default)]
struct OpenTrack {
    parts: Parts,
    /// The first box that could not be cut.
    fault: Option<Error>,
    /// The first box that has left the picture. That is no fault: trackers coast on after a thing has gone.
    gone: Option<Error>,
}

/// Gathers each track's frames as they are cut, and has it answered when its last box is in.
struct Follower<'a> {
    reader: &'a Reader,
    video: &'a Path,
    tracked: &'a Tracked,
    boxes_left: HashMap<Key, usize>,
    open: HashMap<Key, OpenTrack>,
    batch: Batch<'a>,
    gallery: &'a Gallery,
    /// The options of the looks that split tracks, if they may be split.
    looking: Option<Options>,
    /// The pieces of one frame, whose looks are taken together.
    waiting: Vec<(usize, Piece)>,
}

impl Reader {
    /// Answers each track of a tracker's `boxes`, in the order in which the tracks end. One whose id
    /// jumps to another thing is split there, as a [`Watch`](crate::Watch) would, and each part is answered.
    ///
    /// `video` may also be a folder of frames, or a sequence with an `img1` folder. `first_frame` is
    /// the number that the boxes give the first frame or picture, where the usual rules would not find it.
    pub fn ask_tracks(
        &self,
        gallery: &Gallery,
        (video, boxes): (&Path, &Path),
        first_frame: Option<usize>,
        options: &Options,
        each: &mut dyn FnMut(Asked) -> Result<()>,
    ) -> Result<()> {
        let (tracked, footage) = self.tracked(video, boxes, first_frame)?;
        let each = &mut |_, asked| each(asked);
        let mut follower = Follower {
            reader: self,
            video,
            tracked: &tracked,
            boxes_left: HashMap::new(),
            open: HashMap::new(),
            batch: Batch::new(self, gallery, options, each),
            gallery,
            looking: (options.method == Method::Auto && !self.options.whole_tracks)
                .then(|| Splitter::options(options)),
            waiting: Vec::new(),
        };
        for tag in 0..tracked.detections.len() {
            *follower.boxes_left.entry(follower.key(tag)).or_default() += 1;
        }
        let purpose = follower.batch.purpose();
        match footage {
            Footage::Video(mut reel) => {
                self.cut_stream(&mut reel, purpose, &mut |tag, piece| follower.take(tag, piece))?
            }
            Footage::Pictures(mut reels, missing) => {
                // Boxes with no picture take their turn among the others, so that tracks end in order.
                let mut missing = missing.into_iter().peekable();
                self.cut_all(&mut reels, purpose, &mut |tag, piece| {
                    while let Some((earlier, error)) = missing.next_if(|(other, _)| *other < tag) {
                        follower.miss(earlier, error)?;
                    }
                    follower.take(tag, piece)
                })?;
                missing.try_for_each(|(tag, error)| follower.miss(tag, error))?;
            }
        }
        follower.flush()?;
        follower.batch.finish()
    }
}

impl Follower<'_> {
    fn key(&self, tag: usize) -> Key {
        match self.tracked.detections[tag].id {
            id @ 0.. => Key::Track(id),
            _ => Key::Lone(tag),
        }
    }

    fn miss(&mut self, tag: usize, error: Error) -> Result<()> {
        self.take(tag, Piece::BadBox(error))?;
        self.take(tag, Piece::End)
    }

    fn take(&mut self, tag: usize, piece: Piece) -> Result<()> {
        let frame = |tag: usize| self.tracked.detections[tag].frame;
        if self.waiting.len() >= PIECES_AT_ONCE
            || self.waiting.last().is_some_and(|last| frame(last.0) != frame(tag))
        {
            self.flush()?;
        }
        self.waiting.push((tag, piece));
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let pieces = std::mem::take(&mut self.waiting);
        let mut looks = self.looks(&pieces)?;
        pieces.into_iter().try_for_each(|(tag, piece)| self.follow(tag, piece, looks.remove(&tag)))
    }

    /// The answers of those frames that need a look, by their tags.
    fn looks(&mut self, pieces: &[(usize, Piece)]) -> Result<HashMap<usize, Answer>> {
        let (mut tags, mut queries) = (Vec::new(), Vec::new());
        for (tag, piece) in pieces.iter().filter(|_| self.looking.is_some()) {
            if let (key @ Key::Track(_), Piece::Frame(cut, _, size)) = (self.key(*tag), piece)
                && self.open.entry(key).or_default().parts.wants_look(
                    self.tracked.detections[*tag].frame,
                    cut,
                    self.tracked.region(*tag, *size),
                    *size,
                )
            {
                tags.push(*tag);
                queries.push(Query::from_iter([cut.clone()]));
            }
        }
        let Some(options) = self.looking.filter(|_| !queries.is_empty()) else {
            return Ok(HashMap::new());
        };
        let answers = self.gallery.identify_many(&queries, &options)?;
        tags.into_iter().zip(answers).map(|(tag, answer)| Ok((tag, answer?))).collect()
    }

    fn follow(&mut self, tag: usize, piece: Piece, look: Option<Answer>) -> Result<()> {
        let key = self.key(tag);
        let Detection { frame, region, .. } = self.tracked.detections[tag];
        let open = self.open.entry(key).or_default();
        let (slot, error) = match piece {
            Piece::Frame(cut, ..) if self.looking.is_none() => {
                open.parts.add_whole(frame, cut);
                return Ok(());
            }
            Piece::Frame(cut, ..) => {
                let ended = open.parts.add(frame, cut, look);
                let part = open.parts.ended;
                return ended.map_or(Ok(()), |track| self.ask(key, part, Ok(track.finish())));
            }
            Piece::End => return self.end_box(key),
            Piece::BadBox(error) if is_gone(region, &error) => {
                (&mut open.gone, self.tracked.about(tag, error))
            }
            Piece::BadBox(error) => (&mut open.fault, self.tracked.about(tag, error)),
            Piece::PastEnd(frames) => (
                &mut open.fault,
                self.tracked.about(tag, FileFault::BoxPastEnd { wanted: frame, frames }.into()),
            ),
            Piece::BadFile(error) => (&mut open.fault, error),
        };
        slot.get_or_insert(error);
        Ok(())
    }

    fn end_box(&mut self, key: Key) -> Result<()> {
        if *self.boxes_left.entry(key).and_modify(|left| *left -= 1).or_default() > 0 {
            return Ok(());
        }
        let OpenTrack { parts, fault, gone } = self.open.remove(&key).unwrap_or_default();
        let part = parts.ended + 1;
        let track = parts.into_last();
        let query = if track.is_empty() {
            Err(fault.or(gone).unwrap_or(Error::NoPictures))
        } else {
            self.reader.log().failures.extend(fault);
            Ok(track.finish())
        };
        self.ask(key, part, query)
    }

    /// `part` counts from 1.
    fn ask(&mut self, key: Key, part: usize, query: Result<Query>) -> Result<()> {
        let name = match key {
            Key::Track(id) if part > 1 => format!("{id}-{part}"),
            Key::Track(id) => id.to_string(),
            Key::Lone(tag) => self.tracked.row_name(tag),
        };
        self.batch.push(0, format!("{}#{name}", self.video.display()), query)
    }
}
