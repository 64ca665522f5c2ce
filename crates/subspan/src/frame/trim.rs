//! Removes a flat border, so that an icon is the same whatever its padding.

use std::ops::Range;

use super::{Frame, Region, range};
use crate::algebra::{Matrix, median};
use crate::projection::{Kernel, Projection, window_matrix};
use crate::shape::Size;

/// A pixel belongs to the content if it differs from the border by this share of the largest difference.
const CONTENT: f32 = 0.2;
/// The square kept is this much wider than the content, so that a solid shape keeps its edges.
const MARGIN: f64 = 1.125;

/// The square around the frame's content. It is placed to a fraction of a pixel, as one pixel is a
/// tenth of a tiny icon.
pub(super) fn trimmed(frame: Frame) -> Frame {
    let (Size { height, width }, channels) = (frame.size(), frame.shape.channels);
    let on_edge = |at: &usize| {
        [0, height - 1].contains(&(at / width)) || [0, width - 1].contains(&(at % width))
    };
    let edge: Vec<usize> = (0..height * width).filter(on_edge).collect();
    let border: Vec<f32> = (0..channels)
        .filter_map(|c| median(edge.iter().map(|at| frame.values[at * channels + c])))
        .collect();
    let above_border: Vec<f32> = frame
        .values
        .iter()
        .zip(border.iter().cycle())
        .map(|(value, border)| value - border)
        .collect();
    let differences: Vec<f32> = above_border
        .chunks_exact(channels)
        .map(|pixel| pixel.iter().fold(0.0, |most: f32, d| most.max(d.abs())))
        .collect();
    let threshold = CONTENT * range(&differences).1;
    if threshold == 0.0
        || 2 * edge.iter().filter(|&&at| differences[at] > threshold).count() > edge.len()
    {
        return frame;
    }
    let (mut by_row, mut by_col) = (vec![0.0f32; height], vec![0.0f32; width]);
    for (at, &difference) in differences.iter().enumerate() {
        by_row[at / width] = by_row[at / width].max(difference);
        by_col[at % width] = by_col[at % width].max(difference);
    }
    let (rows, cols) = (extent(&by_row, threshold), extent(&by_col, threshold));
    let side = MARGIN * (rows.end - rows.start).max(cols.end - cols.start);
    let pixels = side.ceil() as usize;
    let start = |content: &Range<f64>| (content.start + content.end - side) / 2.0;
    let place = frame.place.part(Region::new(start(&cols), start(&rows), side, side), frame.size());
    let axis = |content: Range<f64>, length: usize| {
        // Padding the axis, then dropping the padding's weights, fills the outside with the border.
        let start = start(&content) + pixels as f64;
        let padded =
            window_matrix(Kernel::Bicubic, length + 2 * pixels, pixels, start..start + side);
        Matrix::from_fn(pixels, length, |i, j| padded[(i, j + pixels)])
    };
    let (low, high) = range(&frame.values);
    let projection = Projection::from_matrices(&axis(rows, height), &axis(cols, width));
    let mut values = projection.apply(&above_border, channels);
    values
        .iter_mut()
        .zip(border.iter().cycle())
        .for_each(|(value, border)| *value = (*value + border).clamp(low, high));
    let native = Size::new(pixels, pixels).scaled(frame.native.height as f64 / height as f64);
    let mask = frame.mask.as_ref().map(|mask| mask.resampled(&projection));
    Frame {
        shape: Size::new(pixels, pixels).with_channels(channels),
        native,
        values,
        mask,
        place,
        ..frame
    }
}

/// Where a profile is above the threshold. A fainter outermost pixel counts as partly covered.
fn extent(profile: &[f32], threshold: f32) -> Range<f64> {
    let first = profile.iter().position(|&value| value > threshold).unwrap_or(0);
    let last = profile.iter().rposition(|&value| value > threshold).unwrap_or(0);
    let uncovered = |outer: usize, inner: usize| {
        f64::from(1.0 - profile[outer] / profile[outer].max(profile[inner]))
    };
    first as f64 + uncovered(first, (first + 1).min(last))
        ..(last + 1) as f64 - uncovered(last, last.saturating_sub(1).max(first))
}
