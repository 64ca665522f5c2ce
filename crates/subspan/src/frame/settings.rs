//! How pictures become frames. A gallery stores this, so that its queries are read like its samples.

use std::fmt;
use std::str::FromStr;

use super::picture::{Picture, Region, Values, with_values};
use super::{Frame, Mask, Sensor, range, transparency, trim, without_hot_pixels};
use crate::algebra::lanes::vectorised;
use crate::choices::{choices, textual};
use crate::error::{Error, Result};
use crate::limits;
use crate::projection::{Kernel, Projection};
use crate::shape::Size;

/// Trimming looks at the picture this large, so that small content in a wide border keeps its detail.
const TRIM_SIDE: f64 = 512.0;
/// Channels that differ by less than this share of a picture's range are grey saved as colour.
const GREY_TOLERANCE: f32 = 0.015;

/// What shows through a transparent picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Background {
    /// White, or black for a picture that would vanish on white.
    #[default]
    Auto,
    /// This red, green and blue.
    Colour([u8; 3]),
}

textual!(Background, []);

choices! {
    /// A gallery's way of reading pictures, fixed when it is created. Make it with
    /// `Settings { trim: true, ..Settings::default() }`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Settings {
        /// The most pixels kept along each axis
        detail: usize = 64, "PIXELS";
        /// What shows through transparency: white, black or #rrggbb; with auto, anything may
        background: Background = Background::Auto, "COLOUR";
        /// Remove a flat border around the content, of enrolled pictures and queries alike
        trim: bool = false, "";
        /// Let light on dark match dark on light
        either_polarity: bool = false, "";
    }
}

impl Settings {
    /// Settings that keep as much of a picture as any method can use.
    pub fn full_size() -> Self {
        Self { detail: limits::DETAIL, ..Self::default() }
    }

    /// Checks that `detail` is in its range.
    pub fn check(&self) -> Result<()> {
        if !(5..=limits::DETAIL).contains(&self.detail) {
            return Err(Error::invalid(
                "detail",
                self.detail,
                format!("from 5 to {}", limits::DETAIL),
            ));
        }
        Ok(())
    }

    /// Makes a picture opaque, grey or RGB, and at most `detail` pixels along each axis.
    pub fn frame(&self, picture: &Picture<'_>) -> Frame {
        let sensor = Sensor { bits: picture.depth(), has_colour: picture.channels.has_colour() };
        let frame = match transparency::flattened(picture, self.background) {
            Some((opaque, mask)) => self.reduced(&opaque, mask),
            None => self.reduced(picture, None),
        };
        Frame { sensor, ..picture.orientation.upright(frame) }
    }

    /// The frame of one box in a picture.
    pub fn frame_in(&self, picture: &Picture<'_>, region: Region) -> Result<Frame> {
        Ok(self.frame(&picture.cropped(region)?))
    }

    fn reduced(&self, picture: &Picture<'_>, mask: Option<Mask>) -> Frame {
        let shrunk_to = |size: Size| {
            let unit = unit_of(picture);
            let mask = mask.map(|mask| Mask {
                white: mask.white / unit,
                backdrop: mask.backdrop / unit,
                ..mask.resized(picture.size, size)
            });
            Frame { mask, ..shrunk(picture, size) }
        };
        if !self.trim {
            return shrunk_to(picture.size.capped(Size::new(self.detail, self.detail)));
        }
        let long_side = picture.size.height.max(picture.size.width) as f64;
        let size = picture.size.scaled((TRIM_SIDE.max(self.detail as f64) / long_side).min(1.0));
        trim::trimmed(shrunk_to(size)).capped(self.detail, Kernel::Bicubic)
    }

    /// A hash of those settings that change what becomes of a picture.
    #[cfg(feature = "input")]
    pub(crate) fn recipe(&self) -> u64 {
        let reading = Self { either_polarity: false, ..*self };
        xxhash_rust::xxh3::xxh3_64(reading.to_string().as_bytes())
    }
}

/// The picture's value that becomes 1 in a frame.
fn unit_of(picture: &Picture<'_>) -> f32 {
    if matches!(picture.values, Values::U16(_)) { 257.0 } else { 1.0 }
}

fn shrunk(picture: &Picture<'_>, size: Size) -> Frame {
    let channels = picture.channels.count();
    let mut values =
        with_values!(&picture.values, values => resample(values, picture.size, channels, size));
    let unit = unit_of(picture);
    if unit != 1.0 {
        values.iter_mut().for_each(|value| *value /= unit);
    }
    if picture.channels.is_blue_first() {
        values.chunks_exact_mut(3).for_each(<[f32]>::reverse);
    }
    if channels == 3 {
        let (low, high) = range(&without_hot_pixels(&values, picture.depth() > 8));
        let near = |a: f32, b: f32| (a - b).abs() <= GREY_TOLERANCE * (high - low);
        let pixels = values.as_chunks::<3>().0;
        if pixels.iter().all(|&[r, g, b]| near(r, g) && near(b, g)) {
            return Frame::from_parts(
                size.with_channels(1),
                picture.size,
                pixels.iter().map(|pixel| pixel[1]).collect(),
            );
        }
    }
    Frame::from_parts(size.with_channels(channels), picture.size, values)
}

fn resample<T: Copy + PartialOrd + Into<f32>>(
    values: &[T],
    from: Size,
    channels: usize,
    to: Size,
) -> Vec<f32> {
    if from == to {
        return vectorised(
            #[inline(always)]
            || values.iter().map(|&value| value.into()).collect(),
        );
    }
    // Cubic weights overshoot, and a black background must stay black.
    let (low, high) = range(values);
    let mut shrunk = Projection::new(Kernel::Bicubic, from, to).apply(values, channels);
    shrunk.iter_mut().for_each(|value| *value = value.clamp(low, high));
    shrunk
}

impl FromStr for Background {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim_start_matches('#');
        match (
            text.to_ascii_lowercase().as_str(),
            u32::from_str_radix(digits, 16).map(u32::to_be_bytes),
        ) {
            ("auto", _) => Ok(Self::Auto),
            ("white", _) => Ok(Self::Colour([255; 3])),
            ("black", _) => Ok(Self::Colour([0; 3])),
            (_, Ok([_, r, g, b])) if digits.len() == 6 => Ok(Self::Colour([r, g, b])),
            _ => Err(Error::invalid(
                "the background",
                format!("{text:?}"),
                "auto, white, black or a colour such as #1e90ff",
            )),
        }
    }
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => write!(f, "auto"),
            Self::Colour([r, g, b]) => write!(f, "#{r:02x}{g:02x}{b:02x}"),
        }
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trim = if self.trim { ", trim" } else { "" };
        let polarity = if self.either_polarity { ", either polarity" } else { "" };
        write!(f, "detail {}, background {}{trim}{polarity}", self.detail, self.background)
    }
}
