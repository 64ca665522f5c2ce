//! A sample with all that the cues leave out: its brightness, its exact colours and its fine detail.

use crate::frame::luma;
use crate::projection::{Kernel, Projection};
use crate::sample::Sample;
use crate::shape::Size;
use crate::stage::describe::form::Form;
use crate::stage::model::turns::Sector;

/// The side of a portrait. A mark of one pixel in an icon of this size keeps its full contrast.
pub(super) const SIDE: usize = 32;

#[derive(Clone)]
pub(super) struct Portrait {
    /// Red, green and blue light, where white is 1, and opacity.
    pub pixels: Vec<[f32; 4]>,
    /// The log of its width over its height.
    pub aspect: f32,
    pub is_grey: bool,
}

impl Portrait {
    pub fn new(sample: &Sample, sector: Sector, angle: f32) -> Self {
        let subject = sector.subject(sample, Form::new(SIDE / 2, 3), angle);
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
        // Only a subject with a mask knows how bright it is.
        let gain = if subject.opacity.is_some() {
            1.0
        } else {
            let frame = sample.frame();
            mean(frame.values()).max(0.0) / frame.white() / mean(&subject.light).max(1e-9)
        };
        let pixel = |(at, &[r, g, b]): (usize, &[f32; 3])| {
            [
                r * gain,
                g * gain,
                b * gain,
                subject.opacity.as_ref().map_or(1.0, |opacity| opacity[at]),
            ]
        };
        Self {
            pixels: subject.light.as_chunks().0.iter().enumerate().map(pixel).collect(),
            aspect: subject.aspect,
            is_grey: sample.shape.channels == 1,
        }
    }

    pub fn upright(sample: &Sample) -> Self {
        Self::new(sample, Sector::UPRIGHT, 0.0)
    }

    /// The mean brightness of the thing itself.
    pub fn brightness(&self) -> f32 {
        let light: f32 = self.pixels.iter().map(|&[r, g, b, _]| luma([r, g, b])).sum();
        light / self.pixels.iter().map(|pixel| pixel[3]).sum::<f32>().max(1e-9)
    }

    pub fn opacity(&self) -> Vec<f32> {
        self.pixels.iter().map(|pixel| pixel[3]).collect()
    }

    /// Its RGB values on a plain backdrop.
    pub fn laid_on(&self, backdrop: [f32; 3]) -> Vec<f32> {
        let laid = |pixel: &[f32; 4]| [0, 1, 2].map(|c| pixel[c] + (1.0 - pixel[3]) * backdrop[c]);
        self.pixels.iter().flat_map(laid).collect()
    }
}

/// Values of a portrait's size, at another side.
pub(super) fn shrunk(values: &[f32], side: usize) -> Vec<f32> {
    Projection::new(Kernel::Bicubic, Size::new(SIDE, SIDE), Size::new(side, side))
        .apply(values, values.len() / (SIDE * SIDE))
}
