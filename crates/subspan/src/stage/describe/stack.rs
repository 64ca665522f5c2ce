//! Up to [`LANES`] small square pictures, one in each SIMD lane. No lane ever affects another.

use std::borrow::Cow;

use bytemuck::cast_slice_mut;

use super::form::Form;
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{Matrix, transpose};
use crate::frame::{Frame, LUMA};
use crate::projection::AxisWeights;

/// `side × side × channels` values.
#[derive(Clone)]
pub(crate) struct Stack {
    pub form: Form,
    pub values: Vec<Lanes>,
}

impl Stack {
    pub fn zeros(form: Form) -> Self {
        Self { form, values: vec![Lanes::ZERO; form.values()] }
    }

    /// Picture `i` goes to lane `i`.
    pub fn of<'a>(form: Form, pictures: impl Iterator<Item = &'a [f32]>) -> Self {
        let (mut stack, pictures) = (Self::zeros(form), Vec::from_iter(pictures.take(LANES)));
        let size = [pictures.len(), form.values()];
        transpose(|lane| pictures[lane], size, cast_slice_mut(&mut stack.values), LANES);
        stack
    }

    /// No value below black, and a mean of 1, so that the brightness scale does not matter.
    pub fn levelled(mut self) -> Self {
        vectorised(
            #[inline(always)]
            || {
                let mut sum = Lanes::splat(1e-30);
                for value in &mut self.values {
                    *value = value.max(Lanes::ZERO);
                    sum += *value;
                }
                let gain = Lanes::splat(self.values.len() as f32) / sum;
                for value in &mut self.values {
                    *value = *value * gain;
                }
            },
        );
        self
    }

    pub fn grey(&self) -> Cow<'_, Self> {
        if self.form.channels == 1 {
            return Cow::Borrowed(self);
        }
        let form = Form { channels: 1, ..self.form };
        let mut values = Vec::with_capacity(form.values());
        vectorised(
            #[inline(always)]
            || {
                for &[r, g, b] in self.values.as_chunks().0 {
                    values.push(r * LUMA[0] + g * LUMA[1] + b * LUMA[2]);
                }
            },
        );
        Cow::Owned(Self { form, values })
    }

    /// Both axes through the same weights.
    pub fn resampled(&self, axis: &AxisWeights) -> Self {
        self.filtered(
            axis.outputs(),
            #[inline(always)]
            |_, output| axis.band(output),
        )
    }

    /// Pictures of another `side`. For an axis (0 is down) and an output along it, `band` gives the first
    /// input and the weights from there on: the same for all lanes, or one for each.
    pub fn filtered<'a, Weight: Copy + Into<Lanes> + 'a>(
        &self,
        side: usize,
        band: impl Fn(usize, usize) -> (usize, &'a [Weight]),
    ) -> Self {
        let Form { side: given, channels, .. } = self.form;
        let form = Form { side, ..self.form };
        let mut values = Vec::with_capacity(form.values());
        let mut line = Vec::with_capacity(given * channels);
        vectorised(
            #[inline(always)]
            || {
                for y in 0..side {
                    line.clear();
                    push_mixture(&mut line, &self.values, given * channels, band(0, y));
                    for x in 0..side {
                        push_mixture(&mut values, &line, channels, band(1, x));
                    }
                }
            },
        );
        Self { form, values }
    }

    /// Each picture, turned anticlockwise by a right angle.
    pub fn turn_a_quarter(&mut self) {
        let Form { side, channels, .. } = self.form;
        let at = |y: usize, x: usize| (y * side + x) * channels;
        for (y, x) in (0..side / 2).flat_map(|y| (y..side - 1 - y).map(move |x| (y, x))) {
            let [far_y, far_x] = [side - 1 - y, side - 1 - x];
            let ring = [at(y, x), at(x, far_y), at(far_y, far_x), at(far_x, y)];
            for &[here, next] in ring.array_windows() {
                (0..channels).for_each(|channel| self.values.swap(here + channel, next + channel));
            }
        }
    }
}

/// Appends a weighted sum of some of `source`'s rows, which have `run` values each.
#[inline(always)]
fn push_mixture<Weight: Copy + Into<Lanes>>(
    target: &mut Vec<Lanes>,
    source: &[Lanes],
    run: usize,
    (first, weights): (usize, &[Weight]),
) {
    /// As many sums as fit in the registers, so that they share the loading of each weight.
    const TOGETHER: usize = 3;
    let mut at = first * run;
    for _ in 0..run / TOGETHER {
        let mut sums = [Lanes::ZERO; TOGETHER];
        for (tap, &weight) in weights.iter().enumerate() {
            let (values, weight) = (&source[at + tap * run..][..TOGETHER], weight.into());
            for next in 0..TOGETHER {
                sums[next].add_product(values[next], weight);
            }
        }
        target.extend(sums);
        at += TOGETHER;
    }
    for at in at..(first + 1) * run {
        let mut sum = Lanes::ZERO;
        for (tap, &weight) in weights.iter().enumerate() {
            sum.add_product(source[at + tap * run], weight.into());
        }
        target.push(sum);
    }
}

/// Describes frames a stack at a time. For each cue, the result has one row for each frame.
pub(crate) fn rows_of<const CUES: usize>(
    frames: &[&Frame],
    form: Form,
    describe: impl Fn(&Stack) -> [Vec<Lanes>; CUES],
) -> [Matrix<f32>; CUES] {
    let stacks = frames.chunks(LANES).map(|frames| {
        let pictures: Vec<Vec<f32>> = frames.iter().map(|frame| form.frame(frame)).collect();
        describe(&Stack::of(form, pictures.iter().map(Vec::as_slice)).levelled())
    });
    first_rows(stacks, frames.len())
}

/// For each cue, a row for each of the first `count` lanes of some described stacks.
pub(crate) fn first_rows<const CUES: usize>(
    stacks: impl Iterator<Item = [Vec<Lanes>; CUES]>,
    count: usize,
) -> [Matrix<f32>; CUES] {
    let mut cues = [const { None }; CUES];
    for (first, described) in (0..count).step_by(LANES).zip(stacks) {
        for (rows, cue) in cues.iter_mut().zip(described) {
            let rows = rows.get_or_insert_with(|| Matrix::zeros(count, cue.len()));
            write_rows(
                &cue,
                &mut rows.values_mut()[first * cue.len()..count.min(first + LANES) * cue.len()],
            );
        }
    }
    cues.map(|rows| rows.expect("a question has at least one frame"))
}

/// A row for each lane of a cue.
pub(crate) fn lanes_as_rows(cue: &[Lanes]) -> Matrix<f32> {
    let mut rows = Matrix::zeros(LANES, cue.len());
    write_rows(cue, rows.values_mut());
    rows
}

/// Fills as many rows as `out` has room for, with one lane each.
fn write_rows(cue: &[Lanes], out: &mut [f32]) {
    transpose(|entry| &cue[entry].0, [cue.len(), out.len() / cue.len()], out, cue.len());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_turn_is_anticlockwise() {
        let picture = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
        let mut stack = Stack::of(Form::new(3, 1), std::iter::once(&picture[..]));
        stack.turn_a_quarter();
        let turned = Vec::from_iter(stack.values.iter().map(|value| value.0[0]));
        assert_eq!(turned, [3.0, 6.0, 9.0, 2.0, 5.0, 8.0, 1.0, 4.0, 7.0]);
    }
}
