//! Lays a transparent picture on a background.

use super::picture::{Channels, Picture, Values};
use super::{Background, luma};

/// A picture whose visible parts are, on average, this close to white would vanish on white.
const VANISHING_CONTRAST: f32 = 0.1;

/// The picture without its alpha channel, or `None` if it has none.
pub(super) fn flattened(picture: &Picture<'_>, background: Background) -> Option<Picture<'static>> {
    let channels = match picture.channels {
        Channels::GreyAlpha | Channels::Rgba => Channels::Rgb,
        Channels::Bgra => Channels::Bgr,
        Channels::Grey | Channels::Rgb | Channels::Bgr => return None,
    };
    let values = match &picture.values {
        Values::U8(values) => {
            composite(values, picture.channels, 255.0, background, |v| (v + 0.5) as u8).into()
        }
        Values::U16(values) => {
            composite(values, picture.channels, 65535.0, background, |v| (v + 0.5) as u16).into()
        }
        Values::F32(values) => composite(values, picture.channels, 0.0, background, |v| v).into(),
    };
    Some(Picture { size: picture.size, channels, values, orientation: picture.orientation })
}

/// `full` is white and opaque. Floats have no such value, so their most opaque pixel sets it.
fn composite<T: Copy + Into<f32>>(
    values: &[T],
    channels: Channels,
    full: f32,
    background: Background,
    narrow: impl Fn(f32) -> T,
) -> Vec<T> {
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
        return out;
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
    if channels.is_blue_first() {
        behind.reverse();
    }
    for (colour, alpha) in pixels {
        let opacity = (alpha / full).max(0.0);
        out.extend([0, 1, 2].map(|c| narrow(behind[c] + opacity * (colour[c] - behind[c]))));
    }
    out
}
