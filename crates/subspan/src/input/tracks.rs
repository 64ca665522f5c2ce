//! A video or an image sequence with a tracker's boxes: one query for each track.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use super::Reader;
use super::ask::{Asked, Batch};
use super::decode::{Opened, read_bounded};
use super::table::{Detection, parse_boxes};
use crate::error::{Error, FileFault, Result};
use crate::frame::{Frame, Picture};
use crate::gallery::Gallery;
use crate::method::Options;
use crate::parallel;
use crate::query::Track;

const IMAGES_AT_ONCE: usize = 64;

/// A track's id; or for a lone detection, −1 and its line.
type TrackKey = (i64, u64);

fn key(detection: &Detection) -> TrackKey {
    if detection.id < 0 { (-1, detection.line) } else { (detection.id, 0) }
}

/// Cuts each track's frames as the video passes, and answers the track when its last box is in.
struct Follower<'a> {
    reader: &'a Reader,
    video: &'a Path,
    boxes: &'a Path,
    boxes_left: HashMap<TrackKey, usize>,
    open: HashMap<TrackKey, (Track, Option<Error>)>,
    batch: Batch,
    answer: &'a mut dyn FnMut(&mut Batch) -> Result<()>,
}

/// The boxes of each frame that has any, with the frame's place in the video.
type ByFrame<'a> = VecDeque<(usize, &'a [Detection])>;

impl Reader {
    /// Answers each track of a MOTChallenge box file, in the order in which the tracks end.
    ///
    /// `video` may also be a folder of frames, or a sequence with an `img1` folder. `first_frame` is
    /// the number that the file gives the first frame: by default 0 if any box has it, and else 1.
    pub fn ask_tracks(
        &self,
        gallery: &Gallery,
        (video, boxes): (&Path, &Path),
        first_frame: Option<usize>,
        options: &Options,
        each: &mut dyn FnMut(Asked) -> Result<()>,
    ) -> Result<()> {
        let mut detections = read_bounded(boxes)
            .and_then(|bytes| parse_boxes(&bytes))
            .map_err(|error| error.in_file(boxes))?;
        detections.sort_by_key(|detection| (detection.frame, key(detection)));
        let lowest = detections.first().map_or(1, |detection| detection.frame);
        let first = first_frame.unwrap_or(lowest.min(1));
        if first > lowest {
            return Err(Error::invalid(
                "the first frame's number",
                first,
                format!("at most {lowest}, the first with a box"),
            ));
        }
        let answer = &mut |batch: &mut Batch| batch.answer(gallery, options, each);
        let mut follower = Follower {
            reader: self,
            video,
            boxes,
            boxes_left: HashMap::new(),
            open: HashMap::new(),
            batch: Batch::default(),
            answer,
        };
        detections
            .iter()
            .for_each(|detection| *follower.boxes_left.entry(key(detection)).or_default() += 1);
        let mut pending: ByFrame<'_> = detections
            .chunk_by(|a, b| a.frame == b.frame)
            .map(|on_frame| (on_frame[0].frame - first, on_frame))
            .collect();
        let frames = if video.is_dir() {
            follower.follow_images(&mut pending)?
        } else {
            follower.follow_video(&mut pending)?
        };
        for (_, on_frame) in pending {
            let past_end = |detection: &Detection| {
                Err(on_line(
                    boxes,
                    detection,
                    FileFault::BoxPastEnd { wanted: detection.frame, frames }.into(),
                ))
            };
            follower.take(on_frame, on_frame.iter().map(past_end).collect())?;
        }
        (follower.answer)(&mut follower.batch)
    }

    fn cut(
        &self,
        picture: &Picture<'_>,
        detections: &[Detection],
        boxes: &Path,
    ) -> Vec<Result<Frame>> {
        let crop = |detection: &Detection| {
            picture.cropped(detection.region).map_err(|error| on_line(boxes, detection, error))
        };
        detections.iter().map(|detection| Ok(self.settings.frame(&crop(detection)?))).collect()
    }
}

impl Follower<'_> {
    /// Decodes only the images that have boxes. Returns how many images there are.
    fn follow_images(&mut self, pending: &mut ByFrame<'_>) -> Result<usize> {
        let (reader, boxes) = (self.reader, self.boxes);
        let sequence = Some(self.video.join("img1"))
            .filter(|inner| inner.is_dir())
            .unwrap_or(self.video.to_owned());
        let images = reader.content_files(&sequence)?;
        let wanted: Vec<_> =
            pending.drain(..pending.partition_point(|(place, _)| *place < images.len())).collect();
        for wanted in wanted.chunks(IMAGES_AT_ONCE) {
            let cuts = parallel::map("reading", wanted, |&(place, on_frame)| {
                let path = &images[place].path;
                let mut frames =
                    on_frame.iter().map(|_| Err(Error::NoPictures.in_file(path))).collect();
                let mut cut = |picture: Picture<'_>| {
                    frames = reader.cut(&picture, on_frame, boxes);
                    Ok(())
                };
                reader.tolerate(
                    Opened::new(path)
                        .and_then(|opened| opened.decode(&mut cut))
                        .map_err(|error| error.in_file(path)),
                )?;
                Ok(frames)
            })?;
            wanted
                .iter()
                .zip(cuts)
                .try_for_each(|((_, on_frame), frames)| self.take(on_frame, frames))?;
        }
        Ok(images.len())
    }

    /// Returns how many frames were decoded.
    fn follow_video(&mut self, pending: &mut ByFrame<'_>) -> Result<usize> {
        let (video, mut frames, mut answered) = (self.video, 0, Ok(()));
        let mut take = |picture: Picture<'_>| {
            if let Some(&(_, on_frame)) = pending.front().filter(|(place, _)| *place == frames) {
                pending.pop_front();
                answered = self.take(on_frame, self.reader.cut(&picture, on_frame, self.boxes));
            }
            frames += 1;
            // A fault of the gallery or the output stops the video, but is not the video's.
            if answered.is_ok() { Ok(()) } else { Err(Error::Interrupted) }
        };
        let decoded = Opened::new(video)
            .and_then(|opened| opened.decode(&mut take))
            .map_err(|error| error.in_file(video));
        answered?;
        match decoded {
            Err(error) if frames == 0 => Err(error),
            decoded => self.reader.tolerate(decoded).map(|_| frames),
        }
    }

    fn take(&mut self, detections: &[Detection], frames: Vec<Result<Frame>>) -> Result<()> {
        for (detection, frame) in detections.iter().zip(frames) {
            let key = key(detection);
            let (track, fault) = self.open.entry(key).or_default();
            match frame {
                Ok(frame) => track.push(frame),
                Err(error) => drop(fault.get_or_insert(error)),
            }
            if *self.boxes_left.entry(key).and_modify(|left| *left -= 1).or_default() == 0 {
                self.close(key);
            }
        }
        if self.batch.is_full() { (self.answer)(&mut self.batch) } else { Ok(()) }
    }

    fn close(&mut self, key @ (id, line): TrackKey) {
        let query = match self.open.remove(&key).unwrap_or_default() {
            (track, Some(fault)) if track.is_empty() => Err(fault),
            (track, fault) => {
                // A box outside the picture is no fault here: trackers coast on after a thing has left.
                self.reader.log().failures.extend(fault.filter(|fault| {
                    matches!(fault.cause(), Error::File(FileFault::BoxPastEnd { .. }))
                }));
                Ok(track.finish())
            }
        };
        let video = self.video.display();
        self.batch.push(
            if id < 0 { format!("{video}#line{line}") } else { format!("{video}#{id}") },
            query,
        );
    }
}

fn on_line(boxes: &Path, detection: &Detection, error: Error) -> Error {
    Error::OnLine { line: detection.line, cause: Box::new(error) }.in_file(boxes)
}
