//! One file to its pictures or its basis.

mod format;
mod jpeg;
mod npy;
mod raster;
mod tiff;
mod video;

use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) use format::{Format, has_picture_extension};
pub(super) use npy::write_basis;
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

/// A file whose first bytes have been read.
pub(super) struct Opened<'a> {
    path: &'a Path,
    file: File,
    head: Vec<u8>,
    pub format: Format,
}

impl<'a> Opened<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        let (mut file, mut head) = (File::open(path)?, Vec::with_capacity(HEAD_BYTES));
        file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        Ok(Self { path, file, format: Format::of(&head, path), head })
    }

    /// Passes each frame to `sink`, upright.
    pub fn decode(mut self, sink: Sink<'_>) -> Result<()> {
        let (mut frames, mut pixels) = (0, 0);
        let is_video = self.format == Format::Video;
        let counted: Sink<'_> = &mut |picture| {
            (frames, pixels) =
                (frames + 1, pixels + if is_video { 0 } else { picture.size().pixels() });
            limits::check("the number of frames", frames, limits::FRAMES)?;
            limits::check("the number of pixels in all frames", pixels, limits::ANIMATION_PIXELS)?;
            crate::parallel::checkpoint("reading frames", frames, 0)?;
            sink(picture)
        };
        match self.format {
            Format::Video => video::decode(self.path, counted)?,
            Format::Raster(format) => self.guarded(format.extensions_str()[0], |bytes| {
                raster::decode(bytes, format, counted)
            })?,
            Format::Tiff => self.guarded("TIFF", |bytes| tiff::decode(bytes, counted))?,
            Format::Unsupported(name) => return Err(FileFault::Unsupported(name.to_owned()).into()),
            Format::Basis => return Err(Error::BasisNotAlone),
            Format::Other if self.head.is_empty() => return Err(FileFault::Empty.into()),
            Format::Other => return Err(FileFault::NotAnImage.into()),
        }
        if frames == 0 { Err(Error::NoPictures) } else { Ok(()) }
    }

    /// Runs a decoder on the whole file. One that panics on a damaged file fails only that file.
    fn guarded(
        &mut self,
        format: &'static str,
        decode: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        if self.head.len() == HEAD_BYTES {
            limits::check(
                "the file's size in bytes",
                self.file.metadata()?.len() as usize,
                limits::BYTES,
            )?;
            self.file.read_to_end(&mut self.head)?;
        }
        catch_unwind(AssertUnwindSafe(|| decode(&mut self.head)))
            .unwrap_or_else(|_| Err(damaged(format, "its decoder gave up")))
    }
}

/// Reads a whole table or basis.
pub(super) fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    limits::check("the file's size in bytes", file.metadata()?.len() as usize, limits::BYTES)?;
    let mut bytes = Vec::new();
    file.take(limits::BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Checks a header's claims before anything is allocated. Hold the result while decoding.
fn admit(size: Size, bytes_a_pixel: usize) -> Result<Option<MutexGuard<'static, ()>>> {
    static HUGE: Mutex<()> = Mutex::new(());
    size.check()?;
    let bytes = size.pixels().saturating_mul(bytes_a_pixel);
    limits::check("the decoded size in bytes", bytes, limits::BYTES)?;
    Ok((bytes > HUGE_BYTES).then(|| HUGE.lock().unwrap_or_else(PoisonError::into_inner)))
}

fn damaged(format: &'static str, detail: impl ToString) -> Error {
    FileFault::Damaged { format, detail: detail.to_string() }.into()
}
