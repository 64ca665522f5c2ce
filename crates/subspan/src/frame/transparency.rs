//! Lays a transparent picture on a background, and remembers where it was transparent.

use std::sync::Arc;

use super::picture::{Channels, Picture, Values};
use super::{Background, Frame, luma};
use crate::projection::{Kernel, Projection};
use crate::shape::Size;

/// A picture whose visible parts are, on average, this close to white would vanish on white.
const VANISHING_CONTRAST: f32 = 0.1;

/// Where a frame shows its thing. The frame's values already have a backdrop showing through, so
/// that methods which know nothing of masks see an ordinary picture.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mask {
    /// For each pixel, from 0 (only backdrop) to 255 (only the thing).
    pub opacity: Arc<[u8]>,
    /// The value of white in the frame.
    pub white: f32,
    /// The value of the backdrop: black or white.
    pub backdrop: f32,
}

impl Mask {
    pub fn resized(&self, from: Size, to: Size) -> Self {
        if from == to {
            return self.clone();
        }
        self.resampled(&Projection::new(Kernel::Bicubic, from, to))
    }

    pub(super) fn resampled(&self, projection: &Projection) -> Self {
        let opacity = projection.apply(&self.opacity, 1);
        Self { opacity: opacity.iter().map(|value| (value + 0.5) as u8).collect(), ..*self }
    }

    /// The frame's pixels as a file holds them: the thing's own colours, then its opacity. Each
    /// number of the first kind goes through `colour`, and of the second through `alpha`.
    pub(super) fn uncomposited<T>(
        &self,
        frame: &Frame,
        colour: impl Fn(f32) -> T,
        alpha: impl Fn(u8) -> T,
    ) -> Vec<T> {
        let mut values = Vec::new();
        for (pixel, &opacity) in frame.values.chunks_exact(frame.shape.channels).zip(&*self.opacity)
        {
            let gain = 255.0 / f32::from(opacity.max(1));
            values.extend(
                pixel.iter().map(|value| colour(self.backdrop + (value - self.backdrop) * gain)),
            );
            values.push(alpha(opacity));
        }
        values
    }
}

/// The picture without its alpha channel, or `None` if it has none. Unless `background` names a
/// colour, the mask comes too.
pub(super) fn flattened(
    picture: &Picture<'_>,
    background: Background,
) -> Option<(Picture<'static>, Option<Mask>)> {
    let channels = match picture.channels {
        Channels::GreyAlpha | Channels::Rgba => Channels::Rgb,
        Channels::Bgra => Channels::Bgr,
        Channels::Grey | Channels::Rgb | Channels::Bgr => return None,
    };
    let (values, mask) = match &picture.values {
        Values::U8(values) => {
            composite(values, picture.channels, 255.0, background, |v| (v + 0.5) as u8)
        }
        Values::U16(values) => {
            composite(values, picture.channels, 65535.0, background, |v| (v + 0.5) as u16)
        }
        Values::F32(values) => composite(values, picture.channels, 0.0, background, |v| v),
    };
    Some((Picture { channels, values, ..*picture }, mask))
}

/// `full` is white and opaque. Floats have no such value, so their most opaque pixel sets it.
fn composite<T: Copy + Into<f32>>(
    values: &[T],
    channels: Channels,
    full: f32,
    background: Background,
    narrow: impl Fn(f32) -> T,
) -> (Values<'static>, Option<Mask>)
where
    Vec<T>: Into<Values<'static>>,
{
    let pixels = values.chunks_exact(channels.count()).map(|pixel| match *pixel {
        [grey, alpha] => ([grey.into(); 3], alpha.into()),
        _ => ([pixel[0].into(), pixel[1].into(), pixel[2].into()], pixel[3].into()),
    });
    let (least, most) =
        pixels.clone().fold((f32::MAX, 0.0f32), |(least, most), (_, alpha): ([f32; 3], f32)| {
            (least.min(alpha), most.max(alpha))
        });
    let mut out = Vec::with_capacity(pixels.len() * 3);
    if least >= most {
        // A constant alpha, even of zero, is a channel that the writer did not use.
        pixels.for_each(|(colour, _)| out.extend(colour.map(&narrow)));
        return (out.into(), None);
    }
    let full = full.max(most);
    let mut behind = match background {
        Background::Colour(colour) => colour.map(|value| f32::from(value) / 255.0 * full),
        Background::Auto => {
            let (mut contrast, mut cover) = (0.0, 0.0);
            for (colour, alpha) in pixels.clone() {
                contrast += f64::from(alpha * (1.0 - luma(colour) / full));
                cover += f64::from(alpha);
            }
            [if contrast < f64::from(VANISHING_CONTRAST) * cover { 0.0 } else { full }; 3]
        }
    };
    let mask = (background == Background::Auto).then(|| Mask {
        opacity: pixels.clone().map(|(_, alpha)| (alpha / full * 255.0 + 0.5) as u8).collect(),
        white: full,
        backdrop: behind[0],
    });
    if channels.is_blue_first() {
        behind.reverse();
    }
    for (colour, alpha) in pixels {
        let opacity = (alpha / full).max(0.0);
        out.extend([0, 1, 2].map(|c| narrow(behind[c] + opacity * (colour[c] - behind[c]))));
    }
    (out.into(), mask)
}
