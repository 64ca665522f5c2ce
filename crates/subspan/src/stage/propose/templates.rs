//! Each candidate as a window of cells: the mean of its views on many grounds, a little off in place and size.

use super::cells::{Cells, DEPTH, SPAN, WINDOW};
use crate::algebra::{mean, normal, spread_evenly};
use crate::frame::luma;
use crate::projection::warp::{Affine, Pixel, Sheet};
use crate::shape::Size;
use crate::stage::describe::form::Form;
use crate::stage::model::subject::Subject;

/// Subjects are held at twice this form's side.
pub(super) const FORM: Form = Form::new(12, 3);
const SIDE: usize = 2 * FORM.side;
const VIEWS: usize = 16;
/// How far a window is off at most: in pixels, and in the log of its size.
const SHIFT: f64 = 0.8;
const ZOOM: f64 = 0.1;
/// The brightness that a picture with no mask is given.
const BRIGHTNESS: f32 = 0.45;
/// The most that a scene is squashed, as a power of two.
const MOST_SQUASH: f32 = 4.0;

pub(super) struct Template {
    pub cells: Vec<f32>,
    /// The log of the thing's width over its height.
    pub aspect: f32,
}

/// A long thing is sought in a squashed scene, where it is nearly square. This is the power of two by
/// which the scene's width is squashed for a thing of this aspect.
pub(super) fn squash(aspect: f32) -> i32 {
    (aspect / 2f32.ln()).round().clamp(-MOST_SQUASH, MOST_SQUASH) as i32
}

/// The shares of its window's width and height that a thing fills.
pub(super) fn filling(aspect: f32) -> [f32; 2] {
    let left = aspect - squash(aspect) as f32 * 2f32.ln();
    [left.min(0.0).exp(), (-left).min(0.0).exp()]
}

impl Template {
    pub fn new(subjects: &[Subject]) -> Self {
        let aspect = mean(subjects.iter().map(|subject| f64::from(subject.aspect))) as f32;
        let sheets: Vec<Sheet> = subjects.iter().take(VIEWS).map(sheet).collect();
        let mut rng = fastrand::Rng::with_seed(0);
        let mut cells = vec![0.0; DEPTH];
        for view in 0..VIEWS {
            let window = seen(&sheets[view % sheets.len()], filling(aspect), view, &mut rng)
                .plain_window([0, 0]);
            cells.iter_mut().zip(window).for_each(|(sum, value)| *sum += value / VIEWS as f32);
        }
        Self { cells, aspect }
    }
}

/// Its light and opacity, with a border of one pixel: clear if it has a mask, and else like its edge.
fn sheet(subject: &Subject) -> Sheet {
    let level = mean(subject.light.iter().map(|&value| f64::from(value))) as f32;
    let gain = if subject.opacity.is_some() { 1.0 } else { BRIGHTNESS / level.max(1e-9) };
    Sheet::new(Size::new(SIDE + 2, SIDE + 2), |at| {
        let place = [at % (SIDE + 2), at / (SIDE + 2)];
        let inner = place.map(|along| along.clamp(1, SIDE));
        let from = (inner[1] - 1) * SIDE + inner[0] - 1;
        let [r, g, b] = [0, 1, 2].map(|channel| gain * subject.light[3 * from + channel]);
        match &subject.opacity {
            Some(_) if inner != place => [0.0; 4],
            Some(opacity) => [r, g, b, opacity[from]],
            None => [r, g, b, 1.0],
        }
    })
}

/// The cells of one window.
fn seen(sheet: &Sheet, filling: [f32; 2], view: usize, rng: &mut fastrand::Rng) -> Cells {
    let size = Size::new(WINDOW, WINDOW);
    let (fine, coarse) = (Cells::grey_size(size).width, Cells::colour_size(size).width);
    let off = |axis: usize| 2.0 * spread_evenly(view, axis) - 1.0;
    let zoom = (ZOOM * off(2)).exp() as f32;
    // The sheet's pixels in one of the window's.
    let step = filling.map(|share| SIDE as f32 / (share * SPAN as f32) * zoom);
    let origin =
        [0, 1].map(|axis| SIDE as f32 / 2.0 + 1.0 + (SHIFT * off(axis)) as f32 * step[axis]);
    let pixels = sheet.warped(
        Affine { origin, across: [fine as f32 * step[0], 0.0], down: [0.0, fine as f32 * step[1]] },
        fine,
    );
    // From a dark theme to a white page.
    let brightness = -2.2 * spread_evenly(view, 3).powf(1.5);
    let ground = [(); 3].map(|()| (brightness + 0.1 * normal(rng)).exp().min(1.0) as f32);
    let laid = |pixel: &Pixel| {
        [0, 1, 2].map(|channel| pixel[channel] + (1.0 - pixel[3]) * ground[channel])
    };
    let pixels: Vec<[f32; 3]> = pixels.iter().map(laid).collect();
    let colours = [0, 1, 2].map(|channel| {
        let cell = |at: usize| {
            let middle = (2 * (at / coarse) + 1) * fine + 2 * (at % coarse) + 1;
            let around: f32 = [middle - 1, middle + 1, middle - fine, middle + fine]
                .iter()
                .map(|&at| pixels[at][channel])
                .sum();
            pixels[middle][channel] / 3.0 + around / 6.0
        };
        (0..coarse * coarse).map(cell).collect::<Vec<_>>()
    });
    let grey: Vec<f32> = pixels.into_iter().map(luma).collect();
    Cells::new(size, &grey, colours.each_ref().map(Vec::as_slice))
}
