//! A sample as it is put before the cameras: at twice the form's side, and with its mask.

use crate::frame::{Frame, Mask};
use crate::sample::Sample;
use crate::stage::describe::form::Form;

pub(crate) struct Subject {
    /// The light that the thing itself sends. With a mask, white is 1; without, any unit will do.
    pub light: Vec<f32>,
    /// From 0 to 1 for each pixel, if the thing may lie on anything.
    pub opacity: Option<Vec<f32>>,
    /// The log of its box's width over its height.
    pub aspect: f32,
    /// Degrees anticlockwise from the sample.
    pub angle: f32,
}

/// The form in which subjects are held for views in `form`.
pub(super) fn finer(form: Form) -> Form {
    Form { side: 2 * form.side, ..form }
}

impl Subject {
    pub fn upright(sample: &Sample, form: Form) -> Self {
        let fine = finer(form);
        let aspect = sample.native.aspect();
        let Some(mask) = sample.mask.as_ref().filter(|_| !form.is_stroke) else {
            return Self { light: fine.sample(sample), opacity: None, aspect, angle: 0.0 };
        };
        let grey = Form { channels: 1, ..fine };
        let opacity =
            grey.resampled(&mask.opacity, sample.shape.size.with_channels(1), 0.0, fine.side);
        Self {
            light: fine.resampled(&own_light(&sample.frame(), mask), sample.shape, 0.0, fine.side),
            opacity: Some(opacity.iter().map(|value| (value / 255.0).clamp(0.0, 1.0)).collect()),
            aspect,
            angle: 0.0,
        }
    }
}

/// A frame's values without the backdrop that shows through them, where white is 1.
pub(super) fn own_light(frame: &Frame, mask: &Mask) -> Vec<f32> {
    let (mut light, gain) = (frame.values().to_vec(), 1.0 / mask.white);
    for (pixel, &opacity) in light.chunks_exact_mut(frame.shape().channels).zip(&*mask.opacity) {
        let showing = mask.backdrop * (1.0 - f32::from(opacity) * (1.0 / 255.0));
        pixel.iter_mut().for_each(|value| *value = ((*value - showing) * gain).max(0.0));
    }
    light
}
