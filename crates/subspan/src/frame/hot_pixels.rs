//! A faulty pixel of a deep sensor can outshine the whole picture a hundred times over.

use std::borrow::Cow;

use super::range;

/// The share of values at either end that may be faulty. Shrinking spreads one pixel over a few.
const TAIL: f32 = 0.02;
/// A value is faulty if it lies this many times the span of the rest beyond them. Highlights and
/// lamps in ordinary pictures stay below that.
const SPANS_BEYOND: f32 = 4.0;
/// Pictures whose range is under this many mean deviations have no such value, and are not sorted.
const PLAIN_RANGE: f32 = 10.0;

/// `values`, with hot and dead pixels brought back to the range of the rest. Eight bits leave no
/// room for them, so only deep values are looked at.
pub(crate) fn without_hot_pixels(values: &[f32], is_deep: bool) -> Cow<'_, [f32]> {
    if !is_deep || is_plain(values) {
        return values.into();
    }
    let tail = ((TAIL * values.len() as f32).ceil() as usize).min(values.len() / 2);
    let mut sorted = values.to_vec();
    let low = *sorted.select_nth_unstable_by(tail, f32::total_cmp).1;
    let high = *sorted.select_nth_unstable_by(values.len() - 1 - tail, f32::total_cmp).1;
    // A small thing on a flat ground is all "tail".
    if high <= low {
        return values.into();
    }
    let reach = SPANS_BEYOND * (high - low);
    let is_sound = |value: f32| (low - reach..=high + reach).contains(&value);
    values
        .iter()
        .map(|&value| if is_sound(value) { value } else { value.clamp(low, high) })
        .collect()
}

fn is_plain(values: &[f32]) -> bool {
    let (low, high) = range(values);
    let count = values.len() as f32;
    let mean = values.iter().sum::<f32>() / count;
    let deviation = values.iter().map(|value| (value - mean).abs()).sum::<f32>() / count;
    high - low <= PLAIN_RANGE * deviation
}
