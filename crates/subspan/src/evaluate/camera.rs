//! Makes queries from good pictures: smaller, noisy, and perhaps badly cut.

use std::fmt;
use std::str::FromStr;

use super::Cell;
use crate::algebra::{normal, product};
use crate::digest::hash_words;
use crate::error::{Error, Result, named};
use crate::frame::Frame;
use crate::projection::warp::{Affine, Sheet};
use crate::projection::{Kernel, Projection, gaussian};
use crate::shape::Size;

/// How small a query is made, written `12`, `25%` or `native`. Nothing is ever enlarged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QuerySize {
    /// This many pixels along the short side.
    ShortSide(usize),
    /// This percentage of each side.
    Percent(f64),
    /// As it is.
    Native,
}

impl QuerySize {
    pub(super) fn of(self, size: Size) -> Size {
        size.scaled(match self {
            Self::ShortSide(side) => (side as f64 / size.short_side() as f64).min(1.0),
            Self::Percent(percent) => percent / 100.0,
            Self::Native => 1.0,
        })
    }

    pub(super) fn cell(self) -> Cell {
        match self {
            Self::ShortSide(side) => side.into(),
            other => Cell::text(other),
        }
    }
}

impl FromStr for QuerySize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        match (text.parse(), text.strip_suffix('%').map(str::parse::<f64>)) {
            _ if text == "native" => Ok(Self::Native),
            (Ok(side @ 1..), _) => Ok(Self::ShortSide(side)),
            (_, Some(Ok(percent))) if percent > 0.0 && percent <= 100.0 => {
                Ok(Self::Percent(percent))
            }
            _ => Err(Error::invalid(
                "the size",
                format!("{text:?}"),
                "a short side in pixels, a percentage such as 25%, or native",
            )),
        }
    }
}

impl fmt::Display for QuerySize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ShortSide(side) => write!(f, "{side}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Native => write!(f, "native"),
        }
    }
}

/// What happens to a picture besides shrinking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Camera {
    /// Nothing.
    #[default]
    Clean,
    /// A crop that is about 3% off, blur, another exposure, noise, and colour at half the resolution.
    Rough,
    /// That, after a detector's box: about 6% off centre, 13% in size, 4% in shape and 6° in tilt.
    Loose,
}

named!(Camera, "the camera", Clean = "clean", Rough = "rough", Loose = "loose");

/// One camera and one tracker. Their faults last for a whole query, and each frame adds its own.
pub(super) struct Shoot {
    camera: Camera,
    /// The detector's error in deviations, then the tracker's: across, down, size, stretch and tilt.
    detector: [f64; 5],
    tracker: [f64; 3],
    /// In the small frame's pixels.
    blur: f64,
    gamma: f32,
    gain: f32,
}

impl Shoot {
    const TRACKER_ERROR: f64 = 0.02;
    /// In grey levels.
    const NOISE: f64 = 2.0;

    pub fn new(camera: Camera, rng: &mut fastrand::Rng) -> Self {
        Self {
            camera,
            detector: [(); 5].map(|()| 0.8 * normal(rng)),
            tracker: [(); 3].map(|()| Self::TRACKER_ERROR * normal(rng)),
            blur: 0.4 * rng.f64(),
            gamma: 0.8 + 0.45 * rng.f32(),
            gain: 0.7 + 0.45 * rng.f32(),
        }
    }

    /// `grey_level` is 1/255 of white. Only the clean camera uses `kernel`: a real one gathers light by area.
    pub fn frame(
        &self,
        frame: &Frame,
        size: Size,
        kernel: Kernel,
        grey_level: f64,
        rng: &mut fastrand::Rng,
    ) -> Frame {
        if self.camera == Camera::Clean || frame.size().short_side() < 2 {
            return frame.resized(size, kernel);
        }
        let channels = frame.shape().channels;
        let pixel =
            |at: usize| std::array::from_fn(|c| frame.values()[at * channels + c % channels]);
        let side = frame.size().height.max(frame.size().width);
        let pixels = Sheet::new(frame.size(), pixel).warped(self.misplaced(frame, rng), side);
        let cut: Vec<f32> = pixels.iter().flat_map(|pixel| &pixel[..channels]).copied().collect();
        let axis = |outputs: usize| {
            let blur = gaussian(side, self.blur * side as f64 / outputs as f64);
            product(Kernel::Area.matrix(side, outputs).view(), blur.view())
        };
        let values =
            Projection::from_matrices(&axis(size.height), &axis(size.width)).apply(&cut, channels);
        let mut small = Frame::from_parts(size.with_channels(channels), size, values);
        small.recipe = frame.recipe;
        let white = 255.0 * grey_level as f32;
        let exposed =
            small.map(|value| white * self.gain * (value / white).max(0.0).powf(self.gamma));
        with_coarse_colour(noisy(exposed, Self::NOISE * grey_level, 1.0, rng))
            .map(|value| value.clamp(0.0, white))
    }

    fn misplaced(&self, frame: &Frame, rng: &mut fastrand::Rng) -> Affine {
        let [mut x, mut y, zoom] =
            self.tracker.map(|error| (error + Self::TRACKER_ERROR * normal(rng)).clamp(-0.1, 0.1));
        let mut sides = [1.0 + zoom; 2];
        let mut tilt = 0.0f64;
        if self.camera == Camera::Loose {
            let [across, down, size, stretch, turn] =
                self.detector.map(|error| error + 0.6 * normal(rng));
            x += (0.06 * across).clamp(-0.15, 0.15);
            y += (0.06 * down).clamp(-0.15, 0.15);
            let size = (0.05 + 0.13 * size).clamp(-0.2, 0.35);
            sides =
                [size + 0.04 * stretch, size - 0.04 * stretch].map(|log| (1.0 + zoom) * log.exp());
            tilt = (6.0 * turn).clamp(-15.0, 15.0).to_radians();
        }
        let proportions = f64::from(frame.aspect()).exp();
        let in_pixels = |x: f64, y: f64| {
            [(x * frame.size().width as f64) as f32, (y * frame.size().height as f64) as f32]
        };
        Affine {
            origin: in_pixels(0.5 + x, 0.5 + y),
            across: in_pixels(sides[0] * tilt.cos(), sides[0] * tilt.sin() * proportions),
            down: in_pixels(-sides[1] * tilt.sin() / proportions, sides[1] * tilt.cos()),
        }
    }
}

/// JPEG and video keep colour at half the resolution, which is most of what they do to a tiny frame.
fn with_coarse_colour(frame: Frame) -> Frame {
    if frame.shape().channels == 1 {
        return frame;
    }
    let coarse = frame
        .resized(frame.size().scaled(0.5), Kernel::Area)
        .resized(frame.size(), Kernel::Bilinear);
    let [sharp, soft] = [frame, coarse.clone()].map(|frame| frame.with_channels(1));
    let mut detail =
        sharp.values().iter().zip(soft.values()).flat_map(|(sharp, soft)| [sharp - soft; 3]);
    coarse.map(|value| value + detail.next().unwrap_or(0.0))
}

/// A stream of its own for each purpose, so that threads do not change the draws.
pub(super) fn stream(seed: u64, purpose: &[usize]) -> fastrand::Rng {
    fastrand::Rng::with_seed(hash_words(purpose.iter().map(|&part| part as u64).chain([seed])))
}

/// Adds Gaussian noise to a `share` of the values. It is not clipped, which keeps it isotropic.
pub(super) fn noisy(frame: Frame, deviation: f64, share: f64, rng: &mut fastrand::Rng) -> Frame {
    if deviation == 0.0 {
        return frame;
    }
    frame.map(|value| {
        if share >= 1.0 || rng.f64() < share {
            value + (deviation * normal(rng)) as f32
        } else {
            value
        }
    })
}
