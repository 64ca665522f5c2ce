//! One file to its pictures or its basis.

mod complaints;
mod format;
mod jpeg;
mod npy;
mod planes;
pub(crate) mod png;
mod raster;
pub(crate) mod raw;
mod tiff;
mod tiff_labels;
pub(crate) mod video;

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use complaints::Complaint;
pub(crate) use format::{Format, has_picture_extension, has_still_extension};
pub(crate) use npy::write_basis;
pub use npy::{BasisLayout, PixelOrder, parse_basis, read_basis, read_matrix};

use crate::error::{Error, FileFault, Result};
use crate::frame::Picture;
use crate::limits;
use crate::shape::Size;

/// Takes each frame of a file in turn.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Picture<'_>) -> Result<()>;

/// Enough to tell the format, and the whole of most tiny images.
const HEAD_BYTES: usize = 1 << 15;
/// Pictures that take more than this are decoded one at a time, however many threads there are.
const HUGE_BYTES: usize = 1 << 27;

/// The path that means standard input.
pub(super) const STANDARD_INPUT: &str = "-";

/// A file whose first bytes have been read.
pub(crate) struct Opened<'a> {
    path: &'a Path,
    rest: Box<dyn Read + Send>,
    /// `None` for a pipe.
    length: Option<u64>,
    head: Vec<u8>,
    pub format: Format,
}

/// Whether `path` can be read only once.
pub(crate) fn is_pipe(path: &Path) -> bool {
    path == Path::new(STANDARD_INPUT)
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub(super) fn open(path: &Path) -> Result<(Box<dyn Read + Send>, Option<u64>)> {
    if path == Path::new(STANDARD_INPUT) {
        return Ok((Box::new(std::io::stdin()), None));
    }
    let file = File::open(path)?;
    let found = file.metadata()?;
    Ok((Box::new(file), found.is_file().then_some(found.len())))
}

impl<'a> Opened<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        let (mut rest, length) = open(path)?;
        let mut head = Vec::with_capacity(HEAD_BYTES);
        rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        let format = match Format::of(&head, path) {
            // A pipe has no name to tell a camera's stream from a single JPEG, and ffmpeg reads both.
            Format::Raster(image::ImageFormat::Jpeg) if length.is_none() => Format::Video,
            format => format,
        };
        Ok(Self { path, rest, length, head, format })
    }

    /// Passes each frame to `sink`, upright. Returns what was wrong with a video that could be read.
    pub fn decode(mut self, sink: Sink<'_>) -> Result<Option<Complaint>> {
        let mut frames = 0;
        let mut pixels = 0;
        let is_video = self.format == Format::Video;
        let counted: Sink<'_> = &mut |picture| {
            frames += 1;
            pixels += if is_video { 0 } else { picture.size().pixels() as u64 };
            limits::check("the number of frames", frames, limits::FRAMES)?;
            limits::check_wide(
                "the number of pixels in all frames",
                pixels,
                limits::ANIMATION_PIXELS,
            )?;
            crate::parallel::checkpoint("reading frames", frames, 0)?;
            sink(picture)
        };
        let mut complaint = None;
        match self.format {
            Format::Video => complaint = self.decode_video(counted)?,
            Format::Raster(format) => self.guarded(format.extensions_str()[0], |bytes| {
                raster::decode(bytes, format, counted)
            })?,
            Format::Tiff => self.guarded("TIFF", |bytes| tiff::decode(bytes, counted))?,
            Format::Unsupported(name) => return Err(FileFault::Unsupported(name.to_owned()).into()),
            Format::Basis => return Err(Error::BasisNotAlone),
            Format::Other if self.head.is_empty() => return Err(FileFault::Empty.into()),
            Format::Other => return Err(FileFault::NotAnImage.into()),
        }
        if frames == 0 { Err(Error::NoPictures) } else { Ok(complaint) }
    }

    fn decode_video(self, sink: Sink<'_>) -> Result<Option<Complaint>> {
        let Some(length) = self.length else {
            return video::decode(
                video::Input::Stream(Box::new(Cursor::new(self.head).chain(self.rest))),
                sink,
            );
        };
        let complaint = video::decode(video::Input::File(self.path), sink)?;
        // Bare JPEG frames have no container to say that the last one is incomplete.
        if complaint.is_some()
            && self.head.starts_with(b"\xff\xd8")
            && !ends_like_a_jpeg(self.path)?
        {
            return Err(FileFault::CutShort(length as usize).into());
        }
        Ok(complaint)
    }

    /// The whole file.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        if self.head.len() == HEAD_BYTES {
            read_rest(&mut self.rest, self.length, &mut self.head)?;
        }
        Ok(&mut self.head)
    }

    /// Runs a decoder on the whole file. One that panics on a damaged file fails only that file.
    fn guarded(
        &mut self,
        format: &'static str,
        decode: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let bytes = self.bytes()?;
        catch_unwind(AssertUnwindSafe(|| decode(bytes)))
            .unwrap_or_else(|_| Err(damaged(format, "its decoder gave up")))
    }
}

fn ends_like_a_jpeg(path: &Path) -> Result<bool> {
    /// Webcams pad their frames.
    const PADDING: i64 = 64;
    let mut file = File::open(path)?;
    let mut tail = Vec::new();
    file.seek(SeekFrom::End(-PADDING))?;
    file.read_to_end(&mut tail)?;
    Ok(tail.ends_with(&[0; 8]) || memchr::memmem::find(&tail, b"\xff\xd9").is_some())
}

/// Reads a whole table or basis.
pub(crate) fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let (mut file, length) = open(path)?;
    let mut bytes = Vec::new();
    read_rest(&mut file, length, &mut bytes)?;
    Ok(bytes)
}

fn read_rest(file: &mut dyn Read, length: Option<u64>, bytes: &mut Vec<u8>) -> Result<()> {
    const WHAT: &str = "the file's size in bytes";
    limits::check_wide(WHAT, length.unwrap_or(0), limits::BYTES as u64)?;
    bytes.reserve((length.unwrap_or(0) as usize).saturating_sub(bytes.len()));
    file.take(limits::BYTES as u64 + 1).read_to_end(bytes)?;
    limits::check(WHAT, bytes.len(), limits::BYTES)
}

/// Checks a header's claims before anything is allocated. Hold the result while decoding.
fn admit(size: Size, bytes_a_pixel: usize) -> Result<Option<MutexGuard<'static, ()>>> {
    static HUGE: Mutex<()> = Mutex::new(());
    size.check()?;
    let bytes = size.pixels().saturating_mul(bytes_a_pixel);
    limits::check("the decoded size in bytes", bytes, limits::BYTES)?;
    Ok((bytes > HUGE_BYTES).then(|| HUGE.lock().unwrap_or_else(PoisonError::into_inner)))
}

pub(crate) fn damaged(format: &'static str, detail: impl ToString) -> Error {
    FileFault::Damaged { format, detail: detail.to_string() }.into()
}
