//! Up to [`LANES`] small square pictures, one in each SIMD lane. No lane ever affects another.

use bytemuck::{cast_slice, cast_slice_mut};

use super::form::Form;
use crate::algebra::Matrix;
use crate::algebra::lanes::{LANES, Lanes, vectorised};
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
        let mut stack = Self::zeros(form);
        for (lane, picture) in (0..LANES).zip(pictures) {
            stack.set_lane(lane, picture);
        }
        stack
    }

    pub fn set_lane(&mut self, lane: usize, picture: &[f32]) {
        self.values.iter_mut().zip(picture).for_each(|(lanes, &value)| lanes.0[lane] = value);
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

    pub fn grey(&self) -> Self {
        if self.form.channels == 1 {
            return self.clone();
        }
        let mut grey = Self::zeros(Form { channels: 1, ..self.form });
        vectorised(
            #[inline(always)]
            || {
                for (grey, &[r, g, b]) in grey.values.iter_mut().zip(self.values.as_chunks().0) {
                    *grey = r * LUMA[0] + g * LUMA[1] + b * LUMA[2];
                }
            },
        );
        grey
    }

    /// Both axes through the same weights.
    pub fn resampled(&self, axis: &AxisWeights) -> Self {
        let Form { side, channels, .. } = self.form;
        let mut flattened = vec![Lanes::ZERO; axis.outputs() * side * channels];
        axis.apply::<f32>(
            cast_slice(&self.values),
            side * channels * LANES,
            cast_slice_mut(&mut flattened),
        );
        let mut out = Self::zeros(Form { side: axis.outputs(), ..self.form });
        let rows = out.values.chunks_exact_mut(axis.outputs() * channels);
        for (source, target) in flattened.chunks_exact(side * channels).zip(rows) {
            axis.apply::<f32>(cast_slice(source), channels * LANES, cast_slice_mut(target));
        }
        out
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
    for (lane, row) in (0..LANES).zip(out.chunks_exact_mut(cue.len())) {
        row.iter_mut().zip(cue).for_each(|(out, values)| *out = values.0[lane]);
    }
}
