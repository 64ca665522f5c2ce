//! Searches the pictures of files, folders and video, in order and in bounded memory.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::find::{Finding, Found};
use crate::frame::Picture;
use crate::gallery::Gallery;
use crate::input::decode::{Format, Opened, has_picture_extension, has_still_extension};
use crate::input::{Location, Reader, Source};
use crate::parallel;

/// Pictures wait to be searched together until they have so many pixels, or are so many.
const BATCH_PIXELS: usize = 12_000_000;
const BATCH_PICTURES: usize = 12;
/// Still files up to this size are decoded side by side. A larger one may hold a huge picture.
const SMALL_FILE: u64 = 1 << 20;
const FILES_AT_ONCE: usize = 4;

/// One picture or frame, and what was found in it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Searched<'a> {
    /// Its file; `None` for a picture in memory.
    pub file: Option<PathBuf>,
    /// Its place in a video or another file of several pictures, from 1.
    pub frame: Option<usize>,
    /// The picture and its finds, or why it could not be read.
    pub outcome: Result<(Picture<'a>, Vec<Found>)>,
}

impl Searched<'_> {
    /// Its file, as the user gave it.
    pub fn name(&self) -> String {
        self.file.as_ref().map_or(String::new(), |file| file.display().to_string())
    }

    /// Its name, and its frame if it has one.
    pub fn title(&self) -> String {
        self.frame.map_or_else(|| self.name(), |frame| format!("{}#{frame}", self.name()))
    }
}

type Each<'e> = &'e mut dyn FnMut(Searched<'_>) -> Result<()>;

/// Pictures that have been read, and wait to be searched.
struct Queue<'a, 'e> {
    gallery: &'a Gallery,
    finding: &'a Finding,
    each: Each<'e>,
    waiting: Vec<Searched<'a>>,
    /// An error of the gallery or of `each`, which ends the run. A decoder would take it for its own.
    fatal: Option<Error>,
}

impl Reader {
    /// Searches every picture and video frame of `sources`, and passes the results to `each` in order.
    /// A file that cannot be read is passed on with its error, and the rest go on.
    pub fn find(
        &self,
        gallery: &Gallery,
        sources: &[Source<'_>],
        finding: &Finding,
        each: &mut dyn FnMut(Searched<'_>) -> Result<()>,
    ) -> Result<()> {
        gallery.find_many(&[], finding)?;
        let mut queue = Queue { gallery, finding, each, waiting: Vec::new(), fatal: None };
        let mut files = Vec::new();
        for source in sources {
            let (file, picture) = match source {
                Source::Path(location) => match self.files(location) {
                    Ok(found) if !found.is_empty() => {
                        files.extend(found);
                        continue;
                    }
                    other => {
                        (Some(location.path.clone()), Err(other.err().unwrap_or(Error::NoPictures)))
                    }
                },
                Source::Picture(picture) => (None, Ok(picture.borrowed())),
                Source::Basis(_) => {
                    (None, Err(Error::invalid("what is searched", "a basis", "a picture")))
                }
            };
            self.search_files(&std::mem::take(&mut files), &mut queue)?;
            queue.push(file, None, picture)?;
        }
        self.search_files(&files, &mut queue)?;
        queue.search()
    }

    fn search_files(&self, files: &[Location], queue: &mut Queue<'_, '_>) -> Result<()> {
        for files in files.chunks(FILES_AT_ONCE) {
            let stills = parallel::map("reading", files, |file| Ok(small_still(file)))?;
            for (file, still) in files.iter().zip(stills) {
                match still {
                    Some(picture) => queue.push(Some(file.path.clone()), None, Ok(picture))?,
                    None => self.search_file(file, queue)?,
                }
            }
        }
        Ok(())
    }

    fn search_file(&self, file: &Location, queue: &mut Queue<'_, '_>) -> Result<()> {
        let (path, opened) = (&file.path, Opened::new(&file.path));
        let format = opened.as_ref().map(|opened| opened.format);
        if matches!(format, Ok(Format::Other | Format::Basis))
            && file.found
            && !has_picture_extension(path)
        {
            self.log().skipped.push(path.clone());
            return Ok(());
        }
        let (is_video, mut count) = (matches!(format, Ok(Format::Video)), 0);
        let decoded = opened.and_then(|opened| {
            opened.decode(&mut |picture| {
                count += 1;
                // That a file has several pictures shows only with the second.
                if let (2, Some(first)) = (count, queue.waiting.last_mut()) {
                    first.frame = Some(1);
                }
                let frame = (is_video || count > 1).then_some(count);
                let pushed = if picture.size().pixels() >= BATCH_PIXELS {
                    queue.search_alone(path.clone(), frame, picture)
                } else {
                    queue.push(Some(path.clone()), frame, Ok(picture.into_owned()))
                };
                pushed.map_err(|error| {
                    queue.fatal = Some(error);
                    Error::Interrupted
                })
            })
        });
        match decoded {
            Ok(complaint) => {
                complaint.into_iter().for_each(|complaint| self.log().complaint(path, complaint))
            }
            Err(Error::Interrupted) => {
                return Err(queue.fatal.take().unwrap_or(Error::Interrupted));
            }
            Err(error) => queue.push(Some(path.clone()), None, Err(error))?,
        }
        Ok(())
    }
}

/// The one picture of a small file. Anything else, faults included, is left to be read in its turn.
fn small_still(file: &Location) -> Option<Picture<'static>> {
    let is_small =
        file.path.metadata().is_ok_and(|found| found.is_file() && found.len() <= SMALL_FILE);
    let opened =
        Opened::new(Some(&file.path).filter(|path| is_small && has_still_extension(path))?).ok()?;
    let mut only = None;
    let keep = &mut |picture: Picture<'_>| match only {
        None if picture.size().pixels() < BATCH_PIXELS => {
            only = Some(picture.into_owned());
            Ok(())
        }
        _ => Err(Error::Interrupted),
    };
    opened.decode(keep).ok().and(only)
}

impl<'a> Queue<'a, '_> {
    /// The last picture always stays, so that its frame's number can still be set.
    fn push(
        &mut self,
        file: Option<PathBuf>,
        frame: Option<usize>,
        picture: Result<Picture<'a>>,
    ) -> Result<()> {
        let pixels: usize = self
            .waiting
            .iter()
            .flat_map(|searched| &searched.outcome)
            .map(|(picture, _)| picture.size().pixels())
            .sum();
        if pixels >= BATCH_PIXELS || self.waiting.len() >= BATCH_PICTURES {
            self.search()?;
        }
        let outcome = match (picture, &file) {
            (Err(error), Some(file)) => Err(error.in_file(file)),
            (picture, _) => picture.map(|picture| (picture, Vec::new())),
        };
        self.waiting.push(Searched { file, frame, outcome });
        Ok(())
    }

    /// A huge picture is not copied.
    fn search_alone(
        &mut self,
        file: PathBuf,
        frame: Option<usize>,
        picture: Picture<'_>,
    ) -> Result<()> {
        self.search()?;
        let found = self.gallery.find(&picture, self.finding)?;
        (self.each)(Searched { file: Some(file), frame, outcome: Ok((picture, found)) })
    }

    fn search(&mut self) -> Result<()> {
        let pictures: Vec<Picture<'_>> = self
            .waiting
            .iter()
            .flat_map(|searched| &searched.outcome)
            .map(|(picture, _)| picture.borrowed())
            .collect();
        let finds = self.gallery.find_many(&pictures, self.finding)?;
        for ((_, slot), found) in
            self.waiting.iter_mut().flat_map(|searched| &mut searched.outcome).zip(finds)
        {
            *slot = found;
        }
        self.waiting.drain(..).try_for_each(&mut *self.each)
    }
}
