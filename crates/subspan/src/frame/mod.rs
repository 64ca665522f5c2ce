//! Pixels in memory: a [`Picture`] as it arrives, and the [`Frame`] that the methods work on.

mod cut_out;
mod hot_pixels;
mod orientation;
mod picture;
mod reading;
mod settings;
mod transparency;
mod trim;

pub(crate) use hot_pixels::without_hot_pixels;
#[cfg(feature = "input")]
pub(crate) use picture::with_values;
pub use picture::{Channels, Picture, Region, Values};
pub(crate) use reading::Purpose;
pub use settings::{Background, Settings, Turn};
pub(crate) use transparency::Mask;

use std::sync::Arc;

use crate::algebra::lanes::vectorised;
use crate::error::{Error, Result};
use crate::projection::{Kernel, Projection};
use crate::shape::{Shape, Size};

/// ITU-R BT.601, which grey cameras, Pillow and OpenCV follow.
pub(crate) const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

pub(crate) const THUMBNAIL_SIDE: usize = 24;

/// A thing this much longer than wide may shrink to a stroke. People and bottles do not.
const THIN: f32 = 3.5;

/// An opaque grey or RGB image in f32. Integer pixels are on the scale 0 to 255; floats keep theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    shape: Shape,
    native: Size,
    values: Vec<f32>,
    pub(crate) sensor: Sensor,
    /// Where the thing is, if the picture was partly transparent.
    pub(crate) mask: Option<Mask>,
    /// Where it lies in the picture that it was read from.
    pub(crate) place: Region,
    /// A wider part of that picture, if the frame is a box in it.
    pub(crate) surroundings: Option<Arc<Frame>>,
    /// The hash of the settings that it was read with, if any.
    pub(crate) recipe: Option<u64>,
}

/// What the source of some pixels was able to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sensor {
    /// Bits in one value: 8, 16 or 32.
    pub bits: usize,
    /// True even for a grey thing, if it came in a colour picture.
    pub has_colour: bool,
}

impl Frame {
    /// Wraps `height × width × channels` finite values.
    pub fn new(shape: Shape, values: Vec<f32>) -> Result<Self> {
        shape.check(values.len())?;
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::NotFinite);
        }
        Ok(Self::from_parts(shape, shape.size, values))
    }

    pub(crate) fn from_parts(shape: Shape, native: Size, values: Vec<f32>) -> Self {
        debug_assert_eq!(shape.values(), values.len());
        let sensor = Sensor { bits: 32, has_colour: shape.channels > 1 };
        Self {
            shape,
            native,
            values,
            sensor,
            mask: None,
            place: Region::of(native),
            surroundings: None,
            recipe: None,
        }
    }

    /// The memory that its pixels take.
    #[cfg(feature = "input")]
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.values()) + self.surroundings.as_deref().map_or(0, Self::bytes)
    }

    pub(crate) fn is_deep(&self) -> bool {
        self.sensor.bits > 8
    }

    /// The value that is most likely white. Floats run to 1 or to 255.
    pub(crate) fn white(&self) -> f32 {
        if self.is_deep() && range(&self.values).1 <= 1.0 { 1.0 } else { 255.0 }
    }

    /// The size and channels held.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The size held.
    pub fn size(&self) -> Size {
        self.shape.size
    }

    /// The size before a gallery's `detail` capped it.
    pub fn native_size(&self) -> Size {
        self.native
    }

    /// `height × width × channels` values.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The frame as a camera of another resolution would have seen it.
    pub fn resized(&self, size: Size, kernel: Kernel) -> Self {
        let values = if size == self.size() {
            self.values.clone()
        } else {
            Projection::new(kernel, self.size(), size).apply(&self.values, self.shape.channels)
        };
        Self {
            shape: size.with_channels(self.shape.channels),
            native: size,
            values,
            sensor: self.sensor,
            mask: self.mask.as_ref().map(|mask| mask.resized(self.size(), size)),
            place: Region::of(size),
            surroundings: None,
            recipe: self.recipe,
        }
    }

    /// The frame with at most `side` pixels along each axis. It keeps its native size.
    pub(crate) fn capped(&self, side: usize, kernel: Kernel) -> Self {
        Self {
            native: self.native,
            place: self.place,
            ..self.resized(self.size().capped(Size::new(side, side)), kernel)
        }
    }

    /// The frame in the proportions that it had before it was capped along each axis.
    #[cfg(feature = "input")]
    pub(crate) fn in_proportion(&self) -> Self {
        let long_side = |size: Size| size.height.max(size.width) as f64;
        self.resized(
            self.native.scaled(long_side(self.size()) / long_side(self.native)),
            Kernel::Area,
        )
    }

    /// A copy that is enough to show it, and cheap to keep.
    pub(crate) fn thumbnail(&self) -> Self {
        self.capped(THUMBNAIL_SIDE, Kernel::Area)
    }

    /// The frame in grey (1 channel) or RGB (3).
    pub(crate) fn with_channels(self, channels: usize) -> Self {
        let shape = self.size().with_channels(channels);
        Self { shape, values: recoloured(self.values, self.shape.channels, channels), ..self }
    }

    pub(crate) fn conformed(&self, shape: Shape, kernel: Kernel) -> Self {
        self.resized(shape.size, kernel).with_channels(shape.channels)
    }

    /// The shape at which a set of frames is compared: its median size, in colour only if all are.
    pub(crate) fn common_shape(frames: &[Self]) -> Shape {
        let channels = frames.iter().map(|frame| frame.shape.channels).min().unwrap_or(1);
        Size::typical(frames.iter().map(Self::size)).with_channels(channels)
    }

    pub(crate) fn map(mut self, change: impl FnMut(f32) -> f32) -> Self {
        self.values = self.values.into_iter().map(change).collect();
        self
    }

    /// An 8-bit PNG. Values are stretched to fill it, unless they use that scale well already.
    #[cfg(any(feature = "input", feature = "report"))]
    pub fn to_png(&self) -> Result<Vec<u8>> {
        use image::ImageEncoder;
        let (low, high) = range(&without_hot_pixels(&self.values, self.is_deep()));
        let (black, white) = if low >= 0.0 && (64.0..255.5).contains(&high) {
            (0.0, 255.0)
        } else {
            (low.min(0.0), high)
        };
        let byte = |value: f32| ((value - black) / (white - black) * 255.0).round() as u8;
        let bytes: Vec<u8> = match &self.mask {
            Some(mask) => mask.uncomposited(self, byte, |opacity| opacity),
            None => self.values.iter().map(|&value| byte(value)).collect(),
        };
        let colour = match (self.shape.channels, self.mask.is_some()) {
            (1, false) => image::ColorType::L8,
            (1, true) => image::ColorType::La8,
            (_, false) => image::ColorType::Rgb8,
            (_, true) => image::ColorType::Rgba8,
        };
        let (mut png, size) = (Vec::new(), self.size());
        let encoded = image::codecs::png::PngEncoder::new(&mut png).write_image(
            &bytes,
            size.width as u32,
            size.height as u32,
            colour.into(),
        );
        encoded.map_err(std::io::Error::other)?;
        Ok(png)
    }

    /// Its values from 0 for `black` to 255 for `white`.
    #[cfg(any(feature = "input", feature = "report"))]
    pub(crate) fn in_bytes(&self, [black, white]: [f32; 2]) -> impl Iterator<Item = u8> {
        self.values.iter().map(move |value| ((value - black) / (white - black) * 255.0 + 0.5) as u8)
    }

    /// Whether every pixel has the same colour, to within rounding.
    pub(crate) fn is_flat(&self) -> bool {
        let first = &self.values[..self.shape.channels];
        let rounding = 1e-6 * first.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
        self.values
            .iter()
            .zip(first.iter().cycle())
            .all(|(value, first)| (value - first).abs() <= rounding)
    }

    /// Whether it is a thin mark cut to its ink, such as `l` or `-`: too thin to show a shape, or
    /// long and flat. Such a frame shows only its proportions and where it has gaps.
    pub(crate) fn is_stroke(&self) -> bool {
        let short = self.native.short_side();
        let long = self.native.height.max(self.native.width);
        match short {
            ..=2 => long >= (2 * short).max(3),
            3..=4 if long >= 3 * short => true,
            _ => long >= 2 * short && self.is_flat(),
        }
    }

    /// Whether it is one flat colour, and no bar of a glyph.
    pub(crate) fn is_tile(&self) -> bool {
        self.is_flat() && !self.is_thin() && (self.shape.channels > 1 || !self.is_stroke())
    }

    /// Whether it would be a stroke if it were shrunk.
    pub(crate) fn is_thin(&self) -> bool {
        self.aspect().abs() >= THIN.ln()
    }

    /// The log of its width over its height.
    pub(crate) fn aspect(&self) -> f32 {
        self.native.aspect()
    }

    /// Light becomes dark and dark light, while hues stay: what a dark theme does.
    pub(crate) fn inverted(&self) -> Self {
        let (low, high) = range(&self.values);
        self.inverted_within(low, high)
    }

    fn inverted_within(&self, low: f32, high: f32) -> Self {
        let mut inverted = self.clone();
        inverted.surroundings =
            self.surroundings.as_ref().map(|wider| Arc::new(wider.inverted_within(low, high)));
        for pixel in inverted.values.chunks_exact_mut(self.shape.channels) {
            let grey = <[f32; 3]>::try_from(&*pixel).map_or(pixel[0], luma);
            pixel
                .iter_mut()
                .for_each(|value| *value = (*value + low + high - 2.0 * grey).clamp(low, high));
        }
        inverted
    }
}

/// Interleaved pixels of `from` channels, in grey (1 channel) or RGB (3).
pub(crate) fn recoloured(values: Vec<f32>, from: usize, to: usize) -> Vec<f32> {
    match (from, to) {
        (3, 1) => values.as_chunks().0.iter().map(|&pixel| luma(pixel)).collect(),
        (1, 3) => values.iter().flat_map(|&grey| [grey; 3]).collect(),
        _ => values,
    }
}

#[inline(always)]
pub(crate) fn luma([r, g, b]: [f32; 3]) -> f32 {
    LUMA[0] * r + LUMA[1] * g + LUMA[2] * b
}

/// The least and the greatest of some values.
pub(crate) fn range<T: Copy + PartialOrd + Into<f32>>(values: &[T]) -> (f32, f32) {
    const BLOCK: usize = 32;
    vectorised(
        #[inline(always)]
        || {
            let least = |a: T, b: T| if a < b { a } else { b };
            let greatest = |a: T, b: T| if a > b { a } else { b };
            let Some(&last) = values.last_chunk::<BLOCK>() else {
                let [low, high] = values.iter().fold([values[0]; 2], |[low, high], &value| {
                    [least(value, low), greatest(value, high)]
                });
                return (low.into(), high.into());
            };
            // The last block overlaps its neighbour. A scalar tail would keep these out of the registers.
            let (mut low, mut high) = (last, last);
            for block in values.as_chunks::<BLOCK>().0 {
                for i in 0..BLOCK {
                    (low[i], high[i]) = (least(block[i], low[i]), greatest(block[i], high[i]));
                }
                // As in `Lanes`, this keeps the compiler from vectorising across blocks.
                std::hint::black_box(());
            }
            for half in [16, 8, 4, 2, 1] {
                for i in 0..half {
                    (low[i], high[i]) =
                        (least(low[i + half], low[i]), greatest(high[i + half], high[i]));
                }
            }
            (low[0].into(), high[0].into())
        },
    )
}
