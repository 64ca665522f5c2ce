//! A video and its tracker's boxes, frame by frame as they arrive. Either may be a pipe.

mod boxes;
mod frames;

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use boxes::Boxes;
use frames::{Arrival, Frames};

use super::decode::raw::Decoded;
use super::decode::{STANDARD_INPUT, is_pipe};
use super::table::Line;
use super::tracked::Numbers;
use super::{Detection, Reader, Remark};
use crate::error::{Error, FileFault, Result, TableFault};
use crate::frame::Region;
use crate::parallel;
use crate::watch::scene::Scene;
use crate::watch::{is_shown, two_boxes};

/// How often a wait for a pipe looks whether it should stop.
const WAKING: Duration = Duration::from_millis(50);
/// A run may go on for days, so only its first faults are kept.
const FAULTS_KEPT: usize = 20;

/// A video and a tracker's boxes on it.
#[derive(Clone, Copy, Debug)]
pub struct Tracking<'a> {
    /// A video, or a folder of frames. `-` is standard input.
    pub video: &'a Path,
    /// A box file, or a folder of YOLO labels. `-` is standard input.
    pub boxes: &'a Path,
    /// The number that the boxes give the first frame or picture, where the usual rules would not find it.
    pub first_frame: Option<usize>,
}

/// One frame, and the box of each track that shows in it.
pub(crate) struct Moment {
    pub number: usize,
    pub scene: Decoded,
    pub boxes: BTreeMap<i64, Region>,
}

pub(crate) struct Feed<'a> {
    reader: &'a Reader,
    tracking: Tracking<'a>,
    stop: &'a AtomicBool,
    boxes: Boxes,
    lines: VecDeque<Line>,
    frames: Frames,
    /// What to add to a frame's place to get its number.
    offset: isize,
    frames_read: usize,
    /// The frame of the latest line, and whether its boxes are known to be complete.
    latest: (usize, bool),
    has_remarked: bool,
    has_tracks: bool,
    has_lone_boxes: bool,
    has_shown_a_box: bool,
    /// The fault of the first box that was outside its picture. It matters only if all are.
    first_outside: Option<Error>,
    faults: usize,
}

impl Reader {
    /// Setting `stop` makes any wait end with [`Error::Interrupted`].
    pub(crate) fn feed<'a>(
        &'a self,
        tracking: Tracking<'a>,
        stop: &'a AtomicBool,
    ) -> Result<Feed<'a>> {
        let Tracking { video, boxes: path, first_frame } = tracking;
        if video == path && path == Path::new(STANDARD_INPUT) {
            let allowed = "only one of them; use a named pipe for the other";
            return Err(Error::invalid("standard input", "both the video and the boxes", allowed));
        }
        let mut boxes = self.live_boxes(video, path)?;
        let sequence = video
            .is_dir()
            .then(|| boxes.sequence.take().map_or_else(|| self.sequence(video), Ok))
            .transpose()?;
        let frames = match &sequence {
            Some(sequence) => frames::of_folder(sequence.clone()),
            None => frames::of_video(video.to_owned(), is_pipe(path)),
        };
        let mut feed = Feed {
            reader: self,
            tracking,
            stop,
            boxes,
            lines: VecDeque::new(),
            frames,
            offset: 0,
            frames_read: 0,
            latest: (0, false),
            has_remarked: false,
            has_tracks: false,
            has_lone_boxes: false,
            has_shown_a_box: false,
            first_outside: None,
            faults: 0,
        };
        let numbers = feed.numbers(first_frame)?;
        let first = self.first_frame(path, &numbers)?;
        feed.offset = sequence
            .map_or(first as isize, |sequence| -self.shift(video, &sequence, first, &numbers));
        Ok(feed)
    }
}

impl Feed<'_> {
    /// Waits for the next frame and all its boxes. `None` at the end of the video.
    pub fn next(&mut self) -> Result<Option<Moment>> {
        loop {
            match self.wait(&self.frames.arrivals)?.unwrap_or(Arrival::End(Ok(None))) {
                Arrival::Frame(place, scene) => {
                    self.frames_read += 1;
                    if let Some(number) = place.checked_add_signed(self.offset) {
                        let boxes = self.boxes_on(number, &scene)?;
                        return Ok(Some(Moment { number, scene, boxes }));
                    }
                }
                Arrival::BadPicture(error) => self.fault(error),
                Arrival::End(complaint) => {
                    let video = self.tracking.video;
                    if let Some(complaint) = complaint? {
                        match complaint.miscount() {
                            Some(fault) => self.fault(fault.in_file(video)),
                            None => self.reader.log().complaint(video, complaint),
                        }
                    }
                    return self.end().map(|()| None);
                }
            }
        }
    }

    /// Whether no box is still to come.
    pub fn is_past_boxes(&mut self) -> Result<bool> {
        Ok(self.lines.is_empty() && self.receive()?.is_none())
    }

    fn numbers(&mut self, given: Option<usize>) -> Result<Numbers> {
        if let Some(survey) = &mut self.boxes.survey {
            let (settled, range) = (survey.last.first_frame, survey.range);
            let remarks = std::mem::take(&mut survey.last.remarks);
            self.remark(remarks);
            return Ok(Numbers { given, settled: settled.or(from_zero(range)), range });
        }
        let settled = self.receive()?.flatten();
        let range = self.lines.front().map(|line| [line.frame(), usize::MAX]);
        Ok(Numbers { given, settled: settled.or(from_zero(range)), range })
    }

    fn wait<T>(&self, receiver: &Receiver<T>) -> Result<Option<T>> {
        loop {
            parallel::checkpoint("watching frame", self.frames_read, 0)?;
            let received = receiver.recv_timeout(WAKING);
            match received {
                // Ctrl-C also stops what feeds the pipes, and that is no fault of theirs.
                _ if self.stop.load(Relaxed) => return Err(Error::Interrupted),
                // A program that can no longer write the video may never write its boxes.
                Err(RecvTimeoutError::Timeout) if self.frames.has_failed.load(Relaxed) => {
                    return Ok(receiver.recv_timeout(WAKING).ok());
                }
                Err(RecvTimeoutError::Timeout) => {}
                other => return Ok(other.ok()),
            }
        }
    }

    /// Waits for more lines, and returns the first frame's number if they settle it. `None` at their end.
    fn receive(&mut self) -> Result<Option<Option<usize>>> {
        while let Some(batch) = self.wait(&self.boxes.batches)? {
            let mut batch = batch.map_err(|error| error.in_file(self.tracking.boxes))?;
            // Any remark after the first is about marks, which a pipe's boxes are not left out for.
            batch.remarks.truncate(usize::from(self.boxes.survey.is_none()));
            self.remark(batch.remarks);
            if !batch.lines.is_empty() {
                self.lines.extend(batch.lines);
                return Ok(Some(batch.first_frame));
            }
        }
        Ok(None)
    }

    fn remark(&mut self, remarks: Vec<Remark>) {
        if !self.has_remarked {
            self.has_remarked = !remarks.is_empty();
            remarks
                .into_iter()
                .for_each(|remark| self.reader.log().remark(self.tracking.boxes, remark));
        }
    }

    fn boxes_on(&mut self, number: usize, scene: &Decoded) -> Result<BTreeMap<i64, Region>> {
        let mut boxes = BTreeMap::new();
        while let Some(detection) = self.next_box(number)? {
            let Detection { frame, id, mut region, .. } = detection;
            if !self.boxes.label_files.is_empty() {
                region = region.of_fractions(scene.size());
            }
            let fault = match is_shown(region, scene) {
                _ if frame < number => FileFault::NoPictureFor(frame).into(),
                Ok(true) if boxes.contains_key(&id) => two_boxes(id),
                Ok(true) => {
                    self.has_shown_a_box = true;
                    boxes.insert(id, region);
                    continue;
                }
                Ok(false) => {
                    if !self.has_shown_a_box && self.first_outside.is_none() {
                        self.first_outside = region
                            .pixels_in(scene.size())
                            .err()
                            .map(|error| self.about(detection, error));
                    }
                    continue;
                }
                Err(error) => error,
            };
            self.fault(self.about(detection, fault));
        }
        Ok(boxes)
    }

    /// The next box of a track on this frame or an earlier one, if there is one to come.
    fn next_box(&mut self, number: usize) -> Result<Option<Detection>> {
        let leaves_out_marked =
            self.boxes.survey.as_ref().is_some_and(|survey| survey.last.is_ground_truth);
        while self.latest < (number, true) && !self.is_past_boxes()? {
            match self.lines.pop_front_if(|line| line.frame() <= number) {
                None => break,
                Some(Line::EndOfFrame(frame)) => self.latest = self.latest.max((frame, true)),
                Some(Line::Box(detection, _)) if (detection.frame, false) < self.latest => {
                    let fault =
                        TableFault::OutOfOrder { frame: detection.frame, after: self.latest.0 };
                    return Err(self.about(detection, fault.into()));
                }
                Some(Line::Box(detection, is_marked)) => {
                    self.latest = (detection.frame, false);
                    self.has_tracks |= detection.id >= 0;
                    self.has_lone_boxes |= detection.id < 0;
                    if detection.id >= 0 && !(is_marked && leaves_out_marked) {
                        return Ok(Some(detection));
                    }
                }
            }
        }
        Ok(None)
    }

    fn end(&mut self) -> Result<()> {
        // A pipe may stay open for ever, so only what has come is looked at.
        if self.boxes.survey.is_some() {
            self.is_past_boxes()?;
        }
        let late = self.lines.iter().find_map(|line| match line {
            Line::Box(detection, _) => Some(*detection),
            Line::EndOfFrame(_) => None,
        });
        if let Some(detection) = late {
            let fault = FileFault::BoxPastEnd { wanted: detection.frame, frames: self.frames_read };
            self.fault(self.about(detection, fault.into()));
        }
        if let Some(error) = self.first_outside.take().filter(|_| !self.has_shown_a_box) {
            self.fault(error);
        }
        match (self.has_lone_boxes, self.has_tracks) {
            (true, false) => {
                return Err(Error::from(TableFault::NoTracks).in_file(self.tracking.boxes));
            }
            (true, true) => {
                let text = "boxes with no track id were passed over".to_owned();
                self.reader.log().remark(self.tracking.boxes, Remark::new(text, None));
            }
            _ => {}
        }
        Ok(())
    }

    fn about(&self, Detection { frame, line, .. }: Detection, error: Error) -> Error {
        let file = self.boxes.label_files.get(&frame).map_or(self.tracking.boxes, |file| file);
        error.on_line(line).in_file(file)
    }

    fn fault(&mut self, error: Error) {
        self.faults += 1;
        if self.faults <= FAULTS_KEPT {
            self.reader.log().failures.push(error);
        }
    }
}

fn from_zero(range: Option<[usize; 2]>) -> Option<usize> {
    range.map(|[first, _]| first).filter(|&first| first == 0)
}
