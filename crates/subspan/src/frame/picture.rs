//! Pixels as a decoder or an array holds them, borrowed where possible.

use std::borrow::Cow;

use super::orientation::Orientation;
use super::range;
use crate::algebra::rounded;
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
    /// The box `[x, y, width, height]`.
    pub const fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { left, top, width, height }
    }

    /// `[x, y, width, height]`.
    pub fn to_array(self) -> [f64; 4] {
        [self.left, self.top, self.width, self.height]
    }

    /// A whole picture.
    pub(crate) fn of(size: Size) -> Self {
        Self::new(0.0, 0.0, size.width as f64, size.height as f64)
    }

    /// The part of this box that `inner` is of a picture of this `size`.
    pub(crate) fn part(self, inner: Self, size: Size) -> Self {
        let across = self.width / size.width as f64;
        let down = self.height / size.height as f64;
        Self::new(
            self.left + inner.left * across,
            self.top + inner.top * down,
            inner.width * across,
            inner.height * down,
        )
    }

    /// A box of this size around a centre.
    pub(crate) fn around([x, y]: [f64; 2], [width, height]: [f64; 2]) -> Self {
        Self::new(x - width / 2.0, y - height / 2.0, width, height)
    }

    pub(crate) fn area(self) -> f64 {
        self.width * self.height
    }

    /// The area that it has in common with another.
    pub(crate) fn common_area(self, other: Self) -> f64 {
        let across =
            (self.left + self.width).min(other.left + other.width) - self.left.max(other.left);
        let down = (self.top + self.height).min(other.top + other.height) - self.top.max(other.top);
        across.max(0.0) * down.max(0.0)
    }

    /// That area over the area that either covers.
    pub(crate) fn overlap(self, other: Self) -> f64 {
        let common = self.common_area(other);
        common / (self.area() + other.area() - common)
    }

    /// The box to a hundredth of a pixel.
    pub(crate) fn tidied(self) -> Self {
        let [left, top, width, height] = self.to_array().map(|number| rounded(number, 100.0));
        Self { left, top, width, height }
    }

    /// The box of the pixels nearest to this one.
    pub(super) fn rounded(self) -> Self {
        let length = |start: f64, length: f64| ((start + length).round() - start.round()).max(1.0);
        Self::new(
            self.left.round(),
            self.top.round(),
            length(self.left, self.width),
            length(self.top, self.height),
        )
    }

    /// Its size, to the nearest pixel.
    pub(crate) fn size(self) -> Size {
        Size::new((self.height.round() as usize).max(1), (self.width.round() as usize).max(1))
    }

    /// A box in fractions of a picture's sides, in that picture's pixels.
    #[cfg(feature = "input")]
    pub(crate) fn of_fractions(self, size: Size) -> Self {
        Self::of(size).part(self, Size::new(1, 1))
    }

    /// The whole pixels nearest to it, if it makes sense as a box in a picture of this size.
    pub(crate) fn pixels_in(self, picture: Size) -> Result<Self> {
        self.check()?;
        let region = self.rounded();
        let size = region.size();
        if size.pixels() > limits::BOX_OVER_PICTURE.saturating_mul(picture.pixels()).max(SMALL_BOX)
        {
            return Err(FileFault::BoxTooLarge { size, picture }.into());
        }
        size.check()?;
        let misses =
            |start: f64, length: f64, side: usize| start >= side as f64 || start <= -length;
        if misses(region.top, region.height, picture.height)
            || misses(region.left, region.width, picture.width)
        {
            return Err(FileFault::BoxOutside(picture).into());
        }
        Ok(region)
    }

    pub(crate) fn check(self) -> Result<()> {
        if !self.to_array().iter().all(|number| number.is_finite()) {
            return Err(Error::NotFinite);
        }
        if self.width <= 0.0 || self.height <= 0.0 {
            let size = format!("{}×{}", self.width, self.height);
            return Err(Error::invalid("the box's size", size, "positive"));
        }
        Ok(())
    }
}

impl serde::Serialize for Region {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_array().serialize(serializer)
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
    /// The whole pixels that show the thing, if not all do.
    pub(super) focus: Option<Region>,
}

impl<'a> Picture<'a> {
    /// Wraps `height × width × channels` values, on any brightness scale.
    ///
    /// ```
    /// use subspan::{Channels, Picture, Size};
    ///
    /// let pixels = vec![0u8; 8 * 8];
    /// assert!(Picture::new(Size::new(8, 8), Channels::Grey, pixels.clone()).is_ok());
    /// assert!(Picture::new(Size::new(8, 8), Channels::Rgb, pixels).is_err());
    /// ```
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
        Ok(Self { size, channels, values, orientation: Orientation::default(), focus: None })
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

    /// Says that the thing is in this box. Unlike a crop, this lets `identify` look just outside the
    /// box, if it turns out to be a little off.
    pub fn with_box(self, region: Region) -> Result<Self> {
        Ok(Self { focus: Some(region.pixels_in(self.size())?), ..self })
    }

    /// The same picture, sharing its pixels.
    pub fn borrowed(&self) -> Picture<'_> {
        let values = with_values!(&self.values, values => Values::from(&values[..]));
        Picture { values, ..*self }
    }

    /// The same picture, with its own pixels.
    pub fn into_owned(self) -> Picture<'static> {
        let values = with_values!(self.values, values => Values::from(values.into_owned()));
        Picture {
            values,
            size: self.size,
            channels: self.channels,
            orientation: self.orientation,
            focus: self.focus,
        }
    }

    /// The pixels nearest to `region`. Outside the picture its edge is repeated, since clipping the
    /// box would misalign what it shows.
    pub fn cropped(&self, region: Region) -> Result<Picture<'static>> {
        Ok(self.cut(region.pixels_in(self.size())?))
    }

    /// Its values, if they are upright 8-bit RGB already.
    #[cfg(feature = "input")]
    pub(crate) fn rgb_bytes(&self) -> Option<&[u8]> {
        let is_plain = self.channels == Channels::Rgb && self.orientation == Orientation::default();
        match &self.values {
            Values::U8(bytes) if is_plain => Some(bytes),
            _ => None,
        }
    }

    /// One pixel's colours, in the order and on the scale that they are stored in.
    #[inline]
    pub(crate) fn pixel(&self, row: usize, column: usize) -> [f32; 3] {
        let ((row, column), _) =
            self.orientation.stored_box(self.size, (row as i64, column as i64), Size::new(1, 1));
        let first = (row as usize * self.size.width + column as usize) * self.channels.count();
        let step = usize::from(self.channels.has_colour());
        with_values!(&self.values, values => [0, 1, 2].map(|channel| Into::into(values[first + channel * step])))
    }

    /// `region` is in whole pixels, and meets the picture.
    pub(crate) fn cut(&self, region: Region) -> Picture<'static> {
        let corner = (region.top as i64, region.left as i64);
        let (corner, size) = self.orientation.stored_box(self.size, corner, region.size());
        let count = self.channels.count();
        let values = with_values!(&self.values, values => crop(values, self.size, count, corner, size).into());
        Picture { size, values, focus: None, ..*self }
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
