//! Pixels as a decoder or an array holds them, borrowed where possible.

use std::borrow::Cow;

use super::orientation::Orientation;
use super::range;
use crate::error::{Error, FileFault, Result};
use crate::limits;
use crate::shape::Size;

/// A box of so few pixels costs nothing to pad, however small its picture.
const SMALL_BOX: usize = 64 * 64;

/// What the values of one pixel mean, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Channels {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    /// OpenCV's order.
    Bgr,
    Bgra,
}

impl Channels {
    /// Values in one pixel.
    pub fn count(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb | Self::Bgr => 3,
            Self::Rgba | Self::Bgra => 4,
        }
    }

    pub(super) fn has_colour(self) -> bool {
        self.count() >= 3
    }

    pub(super) fn is_blue_first(self) -> bool {
        matches!(self, Self::Bgr | Self::Bgra)
    }
}

/// Interleaved pixel values. Make them with `into()`, from a slice or a vector.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Values<'a> {
    U8(Cow<'a, [u8]>),
    U16(Cow<'a, [u16]>),
    F32(Cow<'a, [f32]>),
}

macro_rules! values_from {
    ($($variant:ident $type:ty),+) => {$(
        impl<'a> From<&'a [$type]> for Values<'a> {
            fn from(values: &'a [$type]) -> Self {
                Self::$variant(Cow::Borrowed(values))
            }
        }

        impl From<Vec<$type>> for Values<'_> {
            fn from(values: Vec<$type>) -> Self {
                Self::$variant(Cow::Owned(values))
            }
        }
    )+};
}
values_from!(U8 u8, U16 u16, F32 f32);

/// Magnitudes whose squares and sums stay well inside f32.
const ORDINARY: std::ops::Range<f64> = 1e-12..1e12;

impl From<&[f64]> for Values<'_> {
    /// Narrows to f32. Values of an extreme magnitude are rescaled, as only their ratios matter.
    fn from(values: &[f64]) -> Self {
        let peak = values.iter().fold(0.0, |peak: f64, value| peak.max(value.abs()));
        let unit = if peak == 0.0 || ORDINARY.contains(&peak) { 1.0 } else { peak };
        values.iter().map(|value| (value / unit) as f32).collect::<Vec<_>>().into()
    }
}

/// Runs the same generic code on whichever type the values have.
macro_rules! with_values {
    ($values:expr, $name:ident => $body:expr) => {
        match $values {
            Values::U8($name) => $body,
            Values::U16($name) => $body,
            Values::F32($name) => $body,
        }
    };
}
pub(crate) use with_values;

/// A box in pixels, from the picture's top left corner. It may leave the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Region {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Region {
    /// A box in fractions of a picture's sides, in that picture's pixels.
    #[cfg(feature = "input")]
    pub(crate) fn of_fractions(self, size: Size) -> Self {
        let width = size.width as f64;
        let height = size.height as f64;
        Self {
            left: self.left * width,
            top: self.top * height,
            width: self.width * width,
            height: self.height * height,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        let numbers = [self.left, self.top, self.width, self.height];
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(Error::NotFinite);
        }
        if self.width <= 0.0 || self.height <= 0.0 {
            let size = format!("{}×{}", self.width, self.height);
            return Err(Error::invalid("the box's size", size, "positive"));
        }
        Ok(())
    }
}

/// A picture of any size, depth and channel order, row after row.
#[derive(Clone, Debug)]
pub struct Picture<'a> {
    /// The size as stored, before `orientation`.
    pub(super) size: Size,
    pub(super) channels: Channels,
    pub(super) values: Values<'a>,
    /// Applied only to the shrunk frame, where turning is cheap.
    pub(super) orientation: Orientation,
}

impl<'a> Picture<'a> {
    /// Wraps `height × width × channels` values, on any brightness scale.
    pub fn new(size: Size, channels: Channels, values: impl Into<Values<'a>>) -> Result<Self> {
        size.check()?;
        let mut values = values.into();
        let (found, expected) =
            (with_values!(&values, values => values.len()), size.pixels() * channels.count());
        if found != expected {
            return Err(Error::invalid(
                "the number of values",
                found,
                format!("{expected} for {size} pixels"),
            ));
        }
        if let Values::F32(floats) = &values {
            if !floats.iter().fold(true, |finite, value| finite & value.is_finite()) {
                return Err(Error::NotFinite);
            }
            let (low, high) = range(floats);
            if !ORDINARY.contains(&high.max(-low).into()) {
                values = floats
                    .iter()
                    .map(|&value| f64::from(value))
                    .collect::<Vec<_>>()
                    .as_slice()
                    .into();
            }
        }
        Ok(Self { size, channels, values, orientation: Orientation::default() })
    }

    /// Says how the stored pixels are turned, by EXIF's codes 1 to 8. Other codes mean upright.
    pub fn with_orientation(self, code: u8) -> Self {
        Self { orientation: Orientation::from_exif(code), ..self }
    }

    /// Height and width, when upright.
    pub fn size(&self) -> Size {
        self.orientation.size(self.size)
    }

    /// Bits in one value: 8, 16 or 32.
    pub fn depth(&self) -> usize {
        with_values!(&self.values, values => 8 * size_of_val(&values[0]))
    }

    /// The pixels nearest to `region`. Outside the picture its edge is repeated, since clipping the
    /// box would misalign what it shows.
    pub fn cropped(&self, region: Region) -> Result<Picture<'static>> {
        region.check()?;
        let span = |start: f64, length: f64| {
            let first = start.round();
            (first as i64, ((start + length).round() - first).max(1.0) as usize)
        };
        let ((top, height), (left, width)) =
            (span(region.top, region.height), span(region.left, region.width));
        let size = Size::new(height, width);
        if size.pixels()
            > limits::BOX_OVER_PICTURE.saturating_mul(self.size.pixels()).max(SMALL_BOX)
        {
            return Err(FileFault::BoxTooLarge { size, picture: self.size() }.into());
        }
        size.check()?;
        let misses = |start: i64, length: usize, side: usize| {
            start >= side as i64 || start <= -(length as i64)
        };
        if misses(top, height, self.size().height) || misses(left, width, self.size().width) {
            return Err(FileFault::BoxOutside(self.size()).into());
        }
        let (corner, size) = self.orientation.stored_box(self.size, (top, left), size);
        let values = with_values!(&self.values, values => crop(values, self.size, self.channels.count(), corner, size).into());
        Ok(Picture { size, channels: self.channels, values, orientation: self.orientation })
    }
}

fn crop<T: Copy>(
    values: &[T],
    from: Size,
    channels: usize,
    (top, left): (i64, i64),
    to: Size,
) -> Vec<T> {
    let inside = |at: i64, side: usize| at.clamp(0, side as i64 - 1) as usize;
    let before = (-left).clamp(0, to.width as i64) as usize;
    let first = inside(left, from.width);
    let within = (from.width - first).min(to.width - before);
    let mut out = Vec::with_capacity(to.pixels() * channels);
    for y in 0..to.height as i64 {
        let row = &values[inside(top + y, from.height) * from.width * channels..]
            [..from.width * channels];
        out.extend(row[..channels].iter().cycle().take(before * channels));
        out.extend_from_slice(&row[first * channels..][..within * channels]);
        out.extend(
            row[row.len() - channels..]
                .iter()
                .cycle()
                .take((to.width - before - within) * channels),
        );
    }
    out
}
