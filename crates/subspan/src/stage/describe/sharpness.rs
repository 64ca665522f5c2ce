//! How much detail a frame really has. A blurred or enlarged one has less than its size says, and at
//! that size it would match whichever identity is blurriest.

use std::f64::consts::PI;
use std::sync::OnceLock;

use super::form::{Form, LADDER};
use crate::algebra::Matrix;
use crate::frame::Frame;
use crate::projection::Projection;

/// A lower rung serves if it loses at most this share of the frame's detail.
const NEGLIGIBLE: f32 = 0.02;

/// The lowest form that holds all that the frame shows, if that has at most half its side. Milder
/// blur is among the views, and the little detail above it still helps.
pub(crate) fn effective_form(frame: &Frame) -> Form {
    if frame.is_stroke() {
        return Form::STROKE;
    }
    let full = Form::of(frame.shape());
    if full.side < 2 * LADDER[0] {
        return full;
    }
    let planes = cosine_transform(full).apply(&full.frame(frame), full.channels);
    // Energy by the higher of its two frequencies, weighted by that, so that broad shading counts for little.
    let mut detail = [0.0; LADDER[LADDER.len() - 1]];
    for (y, row) in planes.chunks_exact(full.side * full.channels).enumerate() {
        for (x, pixel) in row.chunks_exact(full.channels).enumerate() {
            detail[y.max(x)] +=
                y.max(x) as f32 * pixel.iter().map(|value| value * value).sum::<f32>();
        }
    }
    let bearable = NEGLIGIBLE * detail.iter().sum::<f32>();
    let enough = LADDER
        .into_iter()
        .take_while(|side| 2 * side <= full.side)
        .find(|&side| detail[side..].iter().sum::<f32>() <= bearable);
    Form { side: enough.unwrap_or(full.side), ..full }
}

fn cosine_transform(form: Form) -> &'static Projection {
    static BY_RUNG: [OnceLock<Projection>; LADDER.len()] =
        [const { OnceLock::new() }; LADDER.len()];
    BY_RUNG[form.rung()].get_or_init(|| {
        let side = form.side as f64;
        let waves = Matrix::from_fn(form.side, form.side, |k, x| {
            (PI * k as f64 * (x as f64 + 0.5) / side).cos()
                * (if k == 0 { 1.0 } else { 2.0 } / side).sqrt()
        });
        Projection::from_matrices(&waves, &waves)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kernel, Size};

    #[test]
    fn enlarging_a_frame_hardly_raises_its_form() {
        let mut rng = fastrand::Rng::with_seed(1);
        for side in [5, 7, 8] {
            let values = (0..side * side * 3).map(|_| rng.f32()).collect();
            let frame = Frame::new(Size::new(side, side).with_channels(3), values).unwrap();
            assert_eq!(effective_form(&frame), Form::of(frame.shape()));
            let enlarged = effective_form(&frame.resized(Size::new(60, 50), Kernel::Bicubic)).side;
            assert!((side..=side * 3 / 2).contains(&enlarged), "{side} became {enlarged}");
        }
    }
}
