//! A frame and what lies around it, ready to be cut at any pose.

use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;

use super::pose::Pose;
use crate::algebra::lanes::LANES;
use crate::frame::{Frame, range, recoloured, without_hot_pixels};
use crate::projection::warp::{Affine, Sheet, values_of};
use crate::projection::{AxisWeights, Kernel, Projection};
use crate::shape::Size;
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::Stack;

/// Values along an axis for each pixel of the form. With fewer, reading between them blurs.
const DENSITY: f64 = 3.0;

/// The scene as sharp as the form shows it, but on a denser grid.
pub(super) struct Patch {
    form: Form,
    sheet: Sheet,
    /// The frame's centre and sides, on the sheet.
    centre: [f32; 2],
    sides: [f32; 2],
    /// The frame's real width over its height. It is tilted as it was, not as the square that it becomes.
    proportions: f32,
}

/// One axis of the sheet.
struct Axis {
    weights: Arc<AxisWeights>,
    centre: f32,
    side: f32,
}

impl Patch {
    pub fn new(frame: &Frame, form: Form) -> Self {
        let scene = frame.surroundings.as_deref().unwrap_or(frame);
        let [inner, outer] = [frame.place, scene.place];
        let across = Axis::new(
            scene.size().width,
            (inner.left - outer.left) / outer.width,
            inner.width / outer.width,
            form.side,
        );
        let down = Axis::new(
            scene.size().height,
            (inner.top - outer.top) / outer.height,
            inner.height / outer.height,
            form.side,
        );
        let size = Size::new(down.weights.outputs(), across.weights.outputs());
        let values = without_hot_pixels(scene.values(), scene.is_deep());
        let black = range(&values).0.min(0.0);
        let values = recoloured(values.into_owned(), scene.shape().channels, form.channels);
        let values =
            Projection { rows: down.weights, cols: across.weights }.apply(&values, form.channels);
        let sheet = match form.channels {
            1 => Sheet::new(size, |at| [values[at] - black, 0.0, 0.0, 0.0]),
            _ => Sheet::new(size, |at| {
                let [r, g, b] = values.as_chunks().0[at];
                [r - black, g - black, b - black, 0.0]
            }),
        };
        Self {
            form,
            sheet,
            centre: [across.centre, down.centre],
            sides: [across.side, down.side],
            proportions: frame.aspect().exp(),
        }
    }

    fn map(&self, pose: &Pose) -> Affine {
        let (sin, cos) = pose.tilt.to_radians().sin_cos();
        let [width, height] = pose.log_sides.map(f32::exp);
        let on_sheet = |[x, y]: [f32; 2]| [x * self.sides[0], y * self.sides[1]];
        let shift = on_sheet(pose.shift);
        Affine {
            origin: [self.centre[0] + shift[0], self.centre[1] + shift[1]],
            across: on_sheet([width * cos, -width * sin * self.proportions]),
            down: on_sheet([height * sin / self.proportions, height * cos]),
        }
    }

    /// The picture at one pose, in the patch's form.
    pub fn cut(&self, pose: &Pose) -> Vec<f32> {
        let pixels = self.sheet.warped(self.map(pose), self.form.side);
        let mut values = values_of(&pixels, self.form.channels);
        values.iter_mut().for_each(|value| *value = value.max(0.0));
        values
    }

    /// The same, into a lane of a stack.
    pub fn cut_into(&self, pose: &Pose, stack: &mut Stack, lane: usize) {
        let (map, side, lane) = (self.map(pose), self.form.side, lane % LANES);
        if self.form.channels == 1 {
            self.sheet.warp(map, side, &mut stack.values, |grey, pixel| grey.0[lane] = pixel[0]);
        } else {
            self.sheet.warp(map, side, stack.values.as_chunks_mut().0, |[r, g, b], pixel| {
                (r.0[lane], g.0[lane], b.0[lane]) = (pixel[0], pixel[1], pixel[2]);
            });
        }
    }
}

impl Axis {
    /// The scene has `inputs` pixels. The frame's `start` and `length` are shares of that.
    fn new(inputs: usize, start: f64, length: f64, side: usize) -> Self {
        type Key = (usize, u64, usize);
        static RECENT: LazyLock<Cache<Key, Arc<AxisWeights>>> = LazyLock::new(|| Cache::new(512));
        // The scene's pixels in one of the form's.
        let step = length * inputs as f64 / side as f64;
        let pitch = step / DENSITY;
        let key = (inputs, step.to_bits(), side);
        let weights = RECENT.get(&key).unwrap_or_else(|| {
            let outputs = ((inputs as f64 / pitch).round() as usize).max(2);
            let centres = (0..outputs).map(|index| (index as f64 + 0.5) * pitch);
            // Samples are shrunk with the cubic kernel. A frame of about the form's size has been already.
            let kernel = if step > 2.0 { Kernel::Bicubic } else { Kernel::Lanczos };
            let weights = Arc::new(AxisWeights::at(kernel, inputs, centres, step));
            RECENT.insert(key, weights.clone());
            weights
        });
        let on_sheet = |share: f64| (share * inputs as f64 / pitch) as f32;
        Self { weights, centre: on_sheet(start + length / 2.0), side: on_sheet(length) }
    }
}
