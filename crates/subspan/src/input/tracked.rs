//! A tracker's output laid over its footage: what to cut from which file, for each box.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::cuts::{Area, Cut, Reel};
use super::decode::{has_still_extension, read_bounded};
use super::sequence::Sequence;
use super::table::{BoxFile, Detection, parse_labels};
use super::{Reader, Remark};
use crate::advice::Advice;
use crate::error::{Error, Result, TableFault};
use crate::frame::Region;
use crate::shape::Size;

/// Every box, in the order of frames and then of ids.
pub(crate) struct Tracked {
    /// A cut's tag is its place here.
    pub detections: Vec<Detection>,
    /// The file that each frame's boxes are in, where there is one for each frame.
    label_files: BTreeMap<usize, PathBuf>,
    boxes: PathBuf,
}

pub(crate) enum Footage {
    Video(Reel),
    /// The pictures that have boxes, and the boxes that have no picture.
    Pictures(Vec<Reel>, Vec<(usize, Error)>),
}

/// A tracker's output, before it has met the footage.
pub(super) struct Output {
    /// Its boxes are in the order of frames, and then of ids.
    pub file: BoxFile,
    pub label_files: BTreeMap<usize, PathBuf>,
    /// The pictures that the label files are named after, which number the frames by their order.
    pub sequence: Option<Sequence>,
}

/// What is known of how some boxes number their frames.
pub(super) struct Numbers {
    /// The first frame's, if the user says it; and if the boxes do.
    pub given: Option<usize>,
    pub settled: Option<usize>,
    /// The first and the last that have a box, if any has.
    pub range: Option<[usize; 2]>,
}

impl Tracked {
    /// Says which row an error is about.
    pub fn about(&self, tag: usize, error: Error) -> Error {
        let Detection { frame, line, .. } = self.detections[tag];
        error.on_line(line).in_file(self.label_files.get(&frame).unwrap_or(&self.boxes))
    }

    /// A box in the pixels of its picture, which has this `size`.
    pub fn region(&self, tag: usize, size: Size) -> Region {
        let region = self.detections[tag].region;
        if self.label_files.is_empty() { region } else { region.of_fractions(size) }
    }

    /// What tells a lone detection from the others.
    pub fn row_name(&self, tag: usize) -> String {
        let Detection { frame, line, .. } = self.detections[tag];
        match self.label_files.get(&frame).and_then(|file| file.file_stem()) {
            Some(stem) => format!("{}:line{line}", stem.display()),
            None => format!("line{line}"),
        }
    }
}

impl Reader {
    /// `first_frame` is the number that the boxes give the video's first frame, if the user says so.
    pub(crate) fn tracked(
        &self,
        video: &Path,
        boxes: &Path,
        first_frame: Option<usize>,
    ) -> Result<(Tracked, Footage)> {
        let Output { file, label_files, sequence } = self.output(video, boxes)?;
        let BoxFile { detections, first_frame: settled, remarks } = file;
        remarks.into_iter().for_each(|remark| self.log().remark(boxes, remark));
        let numbers = Numbers { given: first_frame, settled, range: range_of(&detections) };
        let first = self.first_frame(boxes, &numbers)?;
        let area = if label_files.is_empty() { Area::Pixels } else { Area::Fractions };
        let cuts = detections.iter().enumerate();
        let cuts = cuts.map(|(tag, found)| Cut {
            tag,
            frame: Some(found.frame - first),
            area: area(found.region),
        });
        let footage = if video.is_dir() {
            let sequence = sequence.map_or_else(|| self.sequence(video), Ok)?;
            let shift = self.shift(video, &sequence, first, &numbers);
            pictures(cuts, |tag| sequence.frame(detections[tag].frame, shift))
        } else {
            Footage::Video(Reel { path: video.to_owned(), cuts: cuts.collect() })
        };
        Ok((Tracked { detections, label_files, boxes: boxes.to_owned() }, footage))
    }

    /// The number that the boxes give the video's first frame.
    pub(super) fn first_frame(&self, boxes: &Path, numbers: &Numbers) -> Result<usize> {
        let known = numbers.given.or(numbers.settled);
        let first = known.unwrap_or(1);
        let (text, advice) = match numbers.range {
            None => ("there are no boxes", None),
            Some([earliest, _]) if earliest < first => {
                let allowed = format!("at most {earliest}, the first with a box");
                return Err(Error::invalid("the first frame's number", first, allowed));
            }
            Some(_) if known.is_none() => {
                ("frames are counted from 1, as no box is on frame 0", Some(Advice::Origin))
            }
            Some(_) => return Ok(first),
        };
        self.log().remark(boxes, Remark::new(text.to_owned(), advice));
        Ok(first)
    }

    /// What to add to a box's frame to get its picture's number.
    pub(super) fn shift(
        &self,
        folder: &Path,
        sequence: &Sequence,
        first: usize,
        numbers: &Numbers,
    ) -> isize {
        if numbers.given.is_some() {
            return sequence.first() as isize - first as isize;
        }
        let usual = sequence.usual_shift(first);
        // Boxes from 0 up to the last name: it is picture 0 that is missing.
        if usual == 0 || usual > 0 && numbers.range.is_none_or(|[_, last]| last == sequence.last())
        {
            return 0;
        }
        let text = format!("frame {first} is taken to be picture {}, the first", sequence.first());
        self.log().remark(folder, Remark::new(text, Some(Advice::FirstFrame)));
        usual
    }

    pub(super) fn output(&self, video: &Path, boxes: &Path) -> Result<Output> {
        let mut output =
            self.unsorted_output(video, boxes).map_err(|error| error.in_file(boxes))?;
        output.file.detections.sort_by_key(|detection| (detection.frame, detection.id));
        Ok(output)
    }

    fn unsorted_output(&self, video: &Path, boxes: &Path) -> Result<Output> {
        if boxes.is_dir() {
            // Ultralytics' folder for a run holds the labels in a folder of their own.
            let inner = boxes.join("labels");
            let mut files = self.list(if inner.is_dir() { &inner } else { boxes }, 0)?.files;
            files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
            return self.labels(video, files);
        }
        let bytes = read_bounded(boxes)?;
        match BoxFile::parse(&bytes, &self.options.columns, self.options.origin) {
            Ok(file) => Ok(Output { file, label_files: BTreeMap::new(), sequence: None }),
            Err(_) if parse_labels(&bytes, 0).is_ok() => self.labels(video, vec![boxes.to_owned()]),
            Err(error) => Err(error),
        }
    }

    /// Ultralytics' files: named after their pictures, or after their video and a frame from 1.
    fn labels(&self, video: &Path, files: Vec<PathBuf>) -> Result<Output> {
        let pictures = match () {
            () if video.is_dir() => self.frame_files(video)?,
            () if has_still_extension(video) => vec![video.to_owned()],
            () => Vec::new(),
        };
        let places: HashMap<_, usize> =
            pictures.iter().map(|picture| picture.file_stem()).zip(1..).collect();
        let mut label_files: BTreeMap<usize, PathBuf> = match &files[..] {
            [only] if !video.is_dir() && pictures.len() == 1 => [(1, only.clone())].into(),
            _ => files
                .iter()
                .filter_map(|file| Some((*places.get(&file.file_stem())?, file.clone())))
                .collect(),
        };
        let sequence = (!label_files.is_empty()).then(|| Sequence::in_order(pictures.clone()));
        if label_files.is_empty() {
            label_files = frames_of(video, &files);
        }
        if label_files.is_empty() && !files.is_empty() {
            return Err(TableFault::NoLabelFiles(video.display().to_string()).into());
        }
        let mut detections = Vec::new();
        for (&frame, file) in &label_files {
            let found = read_bounded(file).and_then(|bytes| parse_labels(&bytes, frame));
            detections.extend(found.map_err(|error| error.in_file(file))?);
        }
        let text =
            "each row is read as a class, then a box's centre and size in fractions of the picture";
        let remarks =
            Vec::from_iter((!detections.is_empty()).then(|| Remark::new(text.to_owned(), None)));
        let first_frame = match self.options.origin {
            Some(origin) if sequence.is_none() => origin as usize,
            _ => usize::from(!label_files.contains_key(&0)),
        };
        Ok(Output {
            file: BoxFile { detections, first_frame: Some(first_frame), remarks },
            label_files,
            sequence,
        })
    }
}

/// The first and the last frame of boxes that are in order.
pub(super) fn range_of(detections: &[Detection]) -> Option<[usize; 2]> {
    Some([detections.first()?.frame, detections.last()?.frame])
}

/// The files named `STEM_FRAME.txt`, where the stem is the video's, or the only one that there is.
fn frames_of(video: &Path, files: &[PathBuf]) -> BTreeMap<usize, PathBuf> {
    let mut by_stem: HashMap<&str, BTreeMap<usize, PathBuf>> = HashMap::new();
    for file in files.iter().filter(|file| file.file_stem() != video.file_stem()) {
        let parts = file.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('_'));
        if let Some((stem, Ok(frame))) = parts.map(|(stem, frame)| (stem, frame.parse())) {
            by_stem.entry(stem).or_default().insert(frame, file.clone());
        }
    }
    let own = video.file_stem().and_then(|stem| by_stem.remove(stem.to_str()?));
    own.or_else(|| (by_stem.len() == 1).then(|| by_stem.into_values().flatten().collect()))
        .unwrap_or_default()
}

fn pictures<'a>(
    cuts: impl Iterator<Item = Cut>,
    file_of: impl Fn(usize) -> Result<&'a Path>,
) -> Footage {
    let mut reels: Vec<Reel> = Vec::new();
    let mut missing = Vec::new();
    for cut in cuts.map(|cut| Cut { frame: Some(0), ..cut }) {
        match (file_of(cut.tag), reels.last_mut()) {
            (Ok(path), Some(reel)) if reel.path == path => reel.cuts.push(cut),
            (Ok(path), _) => reels.push(Reel { path: path.to_owned(), cuts: vec![cut] }),
            (Err(error), _) => missing.push((cut.tag, error)),
        }
    }
    Footage::Pictures(reels, missing)
}
