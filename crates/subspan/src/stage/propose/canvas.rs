//! A part of a picture in three planes, and its cells at any scale.

use std::sync::Arc;

use super::cells::{Cells, REACH};
use crate::algebra::lanes::vectorised;
use crate::frame::{Frame, luma};
use crate::projection::{AxisWeights, Kernel, Projection};
use crate::shape::Size;

/// White is 1.
pub(super) struct Canvas {
    size: Size,
    grey: Vec<f32>,
    colours: [Vec<f32>; 3],
}

/// Where cells lie on a canvas, along each axis: the edge of the first, and the length of one.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub size: Size,
    pub start: [f64; 2],
    pub pitch: [f64; 2],
}

impl Canvas {
    /// `values` are grey or RGB.
    pub fn new(size: Size, values: &[f32], [black, white]: [f32; 2]) -> Self {
        let gain = 1.0 / (white - black);
        let mut planes = [(); 4].map(|()| vec![0.0; size.pixels()]);
        vectorised(
            #[inline(always)]
            || {
                let [grey, red, green, blue] =
                    planes.each_mut().map(|plane| &mut plane[..size.pixels()]);
                if values.len() == grey.len() {
                    grey.iter_mut()
                        .zip(values)
                        .for_each(|(out, value)| *out = (value - black) * gain);
                    return [red, green, blue]
                        .into_iter()
                        .for_each(|plane| plane.copy_from_slice(grey));
                }
                for (at, &[r, g, b]) in values.as_chunks::<3>().0[..grey.len()].iter().enumerate() {
                    (red[at], green[at], blue[at]) =
                        ((r - black) * gain, (g - black) * gain, (b - black) * gain);
                    grey[at] = luma([red[at], green[at], blue[at]]);
                }
            },
        );
        let [grey, colours @ ..] = planes;
        Self { size, grey, colours }
    }

    pub fn of(frame: &Frame, black_and_white: [f32; 2]) -> Self {
        Self::new(frame.size(), frame.values(), black_and_white)
    }

    /// A part of it at half the size, in 16 bits. One more pixel must lie beyond an odd side.
    pub fn halved(&self, [left, top]: [usize; 2], part: Size) -> Vec<[u16; 3]> {
        let width = part.width.div_ceil(2);
        let mut halved = vec![[0; 3]; width * part.height.div_ceil(2)];
        for (y, row) in halved.chunks_exact_mut(width).enumerate() {
            for (channel, plane) in self.colours.iter().enumerate() {
                let pairs = |y: usize| {
                    plane[(top + y) * self.size.width + left..][..2 * width].as_chunks::<2>().0
                };
                for ((out, above), below) in row.iter_mut().zip(pairs(2 * y)).zip(pairs(2 * y + 1))
                {
                    out[channel] =
                        ((above[0] + above[1] + below[0] + below[1]) * (65535.0 / 4.0)) as u16;
                }
            }
        }
        halved
    }

    pub fn cells(&self, grid: Grid) -> Cells {
        // A gradient lies between pixels, so the grey starts half a pixel before the colours.
        let resampling = |size: Size, values_a_cell: f64, lead: f64| {
            let axis = |axis: usize, inputs: usize, outputs: usize| {
                let step = grid.pitch[axis] / values_a_cell;
                let first =
                    grid.start[axis] - REACH as f64 * grid.pitch[axis] + (0.5 - lead) * step;
                let kernel = if step < 1.0 { Kernel::Bicubic } else { Kernel::Area };
                Arc::new(AxisWeights::at(
                    kernel,
                    inputs,
                    (0..outputs).map(|at| first + at as f64 * step),
                    step,
                ))
            };
            Projection {
                rows: axis(1, self.size.height, size.height),
                cols: axis(0, self.size.width, size.width),
            }
        };
        let grey = resampling(Cells::grey_size(grid.size), 2.0, 0.5).apply(&self.grey, 1);
        let coarse = resampling(Cells::colour_size(grid.size), 1.0, 0.0);
        let colours = self.colours.each_ref().map(|plane| coarse.apply(plane, 1));
        Cells::new(grid.size, &grey, colours.each_ref().map(Vec::as_slice))
    }
}
