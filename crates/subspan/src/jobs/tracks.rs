//! A video or an image sequence with a tracker's boxes: one query for each track.

use std::collections::HashMap;
use std::path::Path;

use super::batch::{Asked, Batch};
use crate::error::{Error, FileFault, Result};
use crate::gallery::Gallery;
use crate::input::cuts::Piece;
use crate::input::tracked::{Footage, Tracked};
use crate::input::{Detection, Reader};
use crate::options::Options;
use crate::query::Track;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Track(i64),
    /// A detection with no track, by its tag.
    Lone(usize),
}

#[derive(Default)]
struct OpenTrack {
    track: Track,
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
}

impl Reader {
    /// Answers each track of a tracker's `boxes`, in the order in which the tracks end.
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
        let key = self.key(tag);
        let Detection { frame, region, .. } = self.tracked.detections[tag];
        // Some trackers clip such a box to nothing.
        let is_gone = |error: &Error| {
            matches!(error, Error::File(FileFault::BoxOutside(_)))
                || region.width.min(region.height) == 0.0
        };
        let open = self.open.entry(key).or_default();
        let (slot, error) = match piece {
            Piece::Frame(cut, _) => {
                open.track.insert((frame, 0), cut);
                return Ok(());
            }
            Piece::End => return self.end_box(key),
            Piece::BadBox(error) if is_gone(&error) => {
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
        let OpenTrack { track, fault, gone } = self.open.remove(&key).unwrap_or_default();
        let query = if track.is_empty() {
            Err(fault.or(gone).unwrap_or(Error::NoPictures))
        } else {
            self.reader.log().failures.extend(fault);
            Ok(track.finish())
        };
        let name = match key {
            Key::Track(id) => id.to_string(),
            Key::Lone(tag) => self.tracked.row_name(tag),
        };
        self.batch.push(0, format!("{}#{name}", self.video.display()), query)
    }
}
