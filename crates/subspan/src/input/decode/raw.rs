//! Video in the decoder's own pixel format, for a watch. Raw frames have no header, so their size and
//! format come from ffmpeg's description of its output.

use std::io::Read;
use std::sync::mpsc;

use super::complaints::Complaint;
use super::damaged;
use super::planes::{Conversion, Planes};
use super::video::{FORMATS, Input, picture_of, run};
use crate::error::{Error, Result};
use crate::frame::{Channels, Frame, Picture, Purpose, Region, Settings};
use crate::shape::Size;
use crate::watch::scene::Scene;

/// A live frame should not wait while ffmpeg measures the frame rate, nor in its output's buffer.
const BEFORE: &str = "-v repeat+level+info -fpsprobesize 0";
const AFTER: &str = "-map_metadata -1 -flush_packets 1 -avioflags direct -f rawvideo";

/// One whole frame.
pub(crate) enum Decoded {
    Planes(Planes),
    Picture(Picture<'static>),
}

#[derive(Clone, Copy)]
enum PixelFormat {
    Planar(Conversion),
    /// With whether it has 16 bits.
    Packed(Channels, bool),
}

/// Passes on each frame, and returns what ffmpeg complained of, where it could carry on.
pub(crate) fn decode(
    input: Input<'_>,
    sink: &mut dyn FnMut(Decoded) -> Result<()>,
) -> Result<Option<Complaint>> {
    let (tell, told) = mpsc::channel();
    let (mut tell, mut is_about_output) = (Some(tell), false);
    let hear = move |line: &str| {
        is_about_output |= line.starts_with("[info] Output #0");
        if is_about_output && let Some((_, stream)) = line.split_once(" Video: rawvideo") {
            tell.take().map(|tell| tell.send(described(stream)));
        }
    };
    let after = format!("-vf format=yuv420p|yuvj420p|{FORMATS} {AFTER}");
    run(input, [BEFORE, &after], hear, |mut frames| {
        // If it never got that far, its complaints say why.
        let Ok(description) = told.recv() else {
            return Ok(());
        };
        let (size, format) =
            description.ok_or_else(|| damaged("video", "ffmpeg sent frames of an unknown kind"))?;
        size.check()?;
        let length = match format {
            PixelFormat::Planar(_) => Planes::bytes_for(size),
            PixelFormat::Packed(channels, is_deep) => {
                size.pixels() * channels.count() * (1 + usize::from(is_deep))
            }
        };
        loop {
            let mut bytes = Vec::with_capacity(length);
            if frames.by_ref().take(length as u64).read_to_end(&mut bytes)? < length {
                return Ok::<_, Error>(());
            }
            sink(match format {
                PixelFormat::Planar(conversion) => {
                    Decoded::Planes(Planes { size, conversion, bytes })
                }
                PixelFormat::Packed(channels, false) => {
                    Decoded::Picture(Picture::new(size, channels, bytes)?)
                }
                PixelFormat::Packed(channels, true) => {
                    Decoded::Picture(picture_of(&bytes, size, channels, true)?.into_owned())
                }
            })?;
        }
    })
}

/// Reads the likes of ` (I420 / 0x30323449), yuv420p(tv, bt709/unknown/unknown, progressive), 640x360 [SAR 1:1]`.
fn described(stream: &str) -> Option<(Size, PixelFormat)> {
    let words: Vec<&str> = stream.split([' ', ',', '(', ')']).collect();
    let size = words.iter().filter(|word| !word.starts_with("0x")).find_map(|word| {
        let (width, height) = word.split_once('x')?;
        Some(Size::new(height.parse().ok()?, width.parse().ok()?))
    })?;
    // Where the space, the primaries and the curve differ, all three are named, in that order.
    let mut spaces = words.iter().filter_map(|word| word.split('/').next());
    let space = spaces.find(|word| word.starts_with("bt") || word.starts_with("smpte"));
    let format = words.iter().find_map(|&word| {
        Some(match word {
            "yuv420p" | "yuvj420p" => {
                let is_full_range = word == "yuvj420p" || words.contains(&"pc");
                PixelFormat::Planar(Conversion::new(space.unwrap_or_default(), is_full_range))
            }
            "gray" | "gray16be" => PixelFormat::Packed(Channels::Grey, word != "gray"),
            "rgb24" | "rgb48be" => PixelFormat::Packed(Channels::Rgb, word != "rgb24"),
            "rgba" | "rgba64be" => PixelFormat::Packed(Channels::Rgba, word != "rgba"),
            _ => return None,
        })
    })?;
    Some((size, format))
}

impl Decoded {
    pub fn picture(&self) -> Result<Picture<'_>> {
        match self {
            Self::Planes(planes) => planes.part(Region::of(planes.size)),
            Self::Picture(picture) => Ok(picture.borrowed()),
        }
    }
}

impl Scene for Decoded {
    fn size(&self) -> Size {
        match self {
            Self::Planes(planes) => planes.size,
            Self::Picture(picture) => picture.size(),
        }
    }

    #[inline]
    fn colour(&self, row: usize, column: usize) -> [f32; 3] {
        match self {
            Self::Planes(planes) => planes.colour(row, column),
            Self::Picture(picture) => picture.colour(row, column),
        }
    }

    fn read(&self, region: Region, settings: &Settings, purpose: Purpose) -> Result<Frame> {
        match self {
            Self::Picture(picture) => picture.read(region, settings, purpose),
            Self::Planes(planes) => {
                let region = region.pixels_in(planes.size)?;
                let around = region.with_surroundings(planes.size);
                Ok(settings.read_in_part(&planes.part(around)?, around, region, purpose))
            }
        }
    }
}
