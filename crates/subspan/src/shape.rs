//! Sizes of pictures.

use std::fmt;

use crate::algebra::median;
use crate::error::{Error, Result};
use crate::limits;

/// A height and a width, in pixels. It prints as `width×height`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct Size {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
}

/// A size and a number of channels: 1 for grey, 3 for RGB. Values run channel first, then along a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct Shape {
    /// Height and width.
    #[serde(flatten)]
    pub size: Size,
    /// 1 or 3.
    pub channels: usize,
}

impl Size {
    /// Height first, as in an array's shape.
    pub const fn new(height: usize, width: usize) -> Self {
        Self { height, width }
    }

    /// Height times width.
    pub fn pixels(self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// This size with `channels` values a pixel.
    pub fn with_channels(self, channels: usize) -> Shape {
        Shape { size: self, channels }
    }

    /// The smaller extent along each axis.
    pub(crate) fn capped(self, cap: Self) -> Self {
        Self::new(self.height.min(cap.height), self.width.min(cap.width))
    }

    pub(crate) fn short_side(self) -> usize {
        self.height.min(self.width)
    }

    /// The log of its width over its height.
    pub(crate) fn aspect(self) -> f32 {
        (self.width as f32 / self.height as f32).ln()
    }

    /// Both axes times `factor`, and at least one pixel.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        let scale = |side: usize| ((side as f64 * factor).round() as usize).max(1);
        Self::new(scale(self.height), scale(self.width))
    }

    /// The median along each axis.
    pub(crate) fn typical(sizes: impl Iterator<Item = Self> + Clone) -> Self {
        let along = |axis: fn(Self) -> usize| median(sizes.clone().map(axis)).unwrap_or(0);
        Self::new(along(|size| size.height), along(|size| size.width))
    }

    pub(crate) fn check(self) -> Result<()> {
        if self.pixels() == 0 {
            return Err(Error::invalid("the size", self, "at least 1×1"));
        }
        limits::check("the number of pixels", self.pixels(), limits::PIXELS)?;
        limits::check("the longer side in pixels", self.height.max(self.width), limits::SIDE)
    }
}

impl Shape {
    /// Pixels times channels.
    pub fn values(self) -> usize {
        self.size.pixels().saturating_mul(self.channels)
    }

    /// The shape of an array that holds one picture: `(h, w)` or `(h, w, 3)`.
    pub fn axes(self) -> Vec<usize> {
        let colour = (self.channels > 1).then_some(self.channels);
        [self.size.height, self.size.width].into_iter().chain(colour).collect()
    }

    /// The inverse of [`Shape::axes`]; `(h, w, 1)` is grey too.
    pub fn from_axes(axes: &[usize]) -> Result<Self> {
        let shape = match *axes {
            [height, width] => Size::new(height, width).with_channels(1),
            [height, width, channels @ (1 | 3)] => Size::new(height, width).with_channels(channels),
            _ => {
                return Err(Error::invalid(
                    "a picture's shape",
                    format!("{axes:?}"),
                    "(height, width) or (height, width, 3)",
                ));
            }
        };
        shape.size.check()?;
        Ok(shape)
    }

    pub(crate) fn check(self, values: usize) -> Result<()> {
        Self::from_axes(&[self.size.height, self.size.width, self.channels])?;
        if values != self.values() {
            return Err(Error::invalid(
                "the number of values",
                values,
                format!("{} for {self}", self.values()),
            ));
        }
        Ok(())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}×{}", self.width, self.height))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.size, if self.channels == 1 { "grey" } else { "colour" })
    }
}
