//! Four descriptions of a tiny picture, each a vector of unit length that favours the centre.
//!
//! Edges and pixels say what is where. The other two are the same for a picture and its mirror
//! image, which carries an identity across poses and lights that its samples lack.

use std::sync::{Arc, OnceLock};

use super::form::{Form, LADDER, carry};
use super::stack::Stack;
use crate::algebra::lanes::{Lanes, vectorised};
use crate::projection::{AxisWeights, Kernel};

/// A cue's place in every list of cues.
#[derive(Clone, Copy)]
pub(crate) enum Cue {
    Edges,
    Pixels,
    FoldedEdges,
    Tones,
}

pub(crate) const CUES: usize = 4;
/// The length of the edge cue.
pub(crate) const EDGES: usize = CELLS * CELLS * DIRECTIONS;

pub(super) const CELLS: usize = 6;
pub(super) const DIRECTIONS: usize = 8;
/// Smaller pictures are enlarged to this before their gradients are taken.
const EDGE_SIDE: usize = 12;
/// Larger pictures are pooled to these for their pixels, their colours and their tones.
pub(super) const PIXEL_SIDE: usize = 12;
const COLOUR_SIDE: usize = 6;
pub(super) const TONE_SIDE: usize = 8;
const HUES: usize = 6;
/// The levels of brightness in the histogram of a grey picture.
pub(super) const GREYS: usize = 8;
/// How much the hue histogram spreads pale colours. More helps signs, and less things with rich colours.
const PALE_GAIN: f32 = 10.0;
/// Keeps the cues of a flat picture at zero.
const LEAST_ENERGY: f32 = 1e-9;

pub(crate) fn describe(stack: &Stack) -> [Vec<Lanes>; CUES] {
    let (plan, grey) = (Plan::of(stack.form), stack.grey());
    let cells = plan.edge_cells(&grey);
    let colours = (stack.form.channels > 1).then(|| stack.resampled(&plan.to_colours));
    let tones = stack.resampled(&plan.to_tones).levelled();
    let pixels = plan.to_pixels.as_ref().map(|weights| grey.resampled(weights));
    let grey_tones = tones.grey();
    vectorised(
        #[inline(always)]
        || {
            let folded = unit_of_roots(folded(&cells));
            let mut both = unit(plan.shading(&grey_tones));
            both.extend(unit_of_roots(match colours {
                Some(_) => plan.hue_histogram(&tones, &grey_tones),
                None => plan.grey_histogram(&grey_tones),
            }));
            let mut cues = [const { Vec::new() }; CUES];
            cues[Cue::Edges as usize] = unit_of_roots(cells);
            cues[Cue::Pixels as usize] =
                unit(plan.pixels(pixels.as_ref().unwrap_or(&grey), colours.as_ref()));
            cues[Cue::FoldedEdges as usize] = folded;
            cues[Cue::Tones as usize] = unit(both);
            cues
        },
    )
}

/// The first cue alone, of grey pictures.
pub(crate) fn edges(grey: &Stack) -> Vec<Lanes> {
    let cells = Plan::of(grey.form).edge_cells(grey);
    vectorised(
        #[inline(always)]
        || unit_of_roots(cells),
    )
}

/// What depends only on the rung.
struct Plan {
    to_edges: Option<Arc<AxisWeights>>,
    to_pixels: Option<Arc<AxisWeights>>,
    to_colours: Arc<AxisWeights>,
    to_tones: Arc<AxisWeights>,
    /// For each gradient along an axis, its two cells and its weight in each.
    taps: Vec<[(usize, f32); 2]>,
    pixel_window: Vec<f32>,
    colour_window: Vec<f32>,
    tone_window: Vec<f32>,
}

/// The centre of pixel `index`, on an axis from −1 to 1.
fn position(index: usize, side: usize) -> f32 {
    (index as f32 + 0.5) / side as f32 * 2.0 - 1.0
}

/// The weight of each pixel of a square: 1 in the middle, and less towards the background.
pub(crate) fn window(side: usize) -> Vec<f32> {
    let radius = |at: usize| position(at / side, side).powi(2) + position(at % side, side).powi(2);
    (0..side * side).map(|at| (-radius(at)).exp()).collect()
}

impl Plan {
    fn of(form: Form) -> &'static Self {
        static BY_RUNG: [OnceLock<Plan>; LADDER.len()] = [const { OnceLock::new() }; LADDER.len()];
        let side = form.side;
        BY_RUNG[form.rung()].get_or_init(|| {
            let pool = |most: usize| AxisWeights::shared(Kernel::Bicubic, side, side.min(most));
            let gradients = side.max(EDGE_SIDE) - 1;
            let taps = (0..gradients).map(|index| {
                let v = position(index, gradients);
                // Cells are finer near the centre, where the thing is, than in the background.
                let cell = CELLS as f32 * v / (1.0 + v.abs()) + (CELLS - 1) as f32 / 2.0;
                let first = cell.clamp(0.0, (CELLS - 2) as f32) as usize;
                [first, first + 1].map(|at| (at, tent(cell, at) * (-1.5 * v * v).exp()))
            });
            Self {
                to_edges: (side < EDGE_SIDE).then(|| carry(side, EDGE_SIDE)),
                to_pixels: (side > PIXEL_SIDE).then(|| pool(PIXEL_SIDE)),
                to_colours: pool(COLOUR_SIDE),
                to_tones: pool(TONE_SIDE),
                taps: taps.collect(),
                pixel_window: window(side.min(PIXEL_SIDE)),
                colour_window: window(side.min(COLOUR_SIDE)),
                tone_window: window(side.min(TONE_SIDE)),
            }
        })
    }

    /// How much gradient of each direction each cell has.
    fn edge_cells(&self, grey: &Stack) -> Vec<Lanes> {
        const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
        let enlarged = self.to_edges.as_ref().map(|weights| grey.resampled(weights));
        let Stack { form: Form { side, .. }, values } = enlarged.as_ref().unwrap_or(grey);
        let mut cells = vec![Lanes::ZERO; EDGES];
        vectorised(
            #[inline(always)]
            || {
                for (y, row_taps) in self.taps.iter().enumerate() {
                    let (above, below) =
                        (&values[y * side..][..*side], &values[(y + 1) * side..][..*side]);
                    let mut row = [Lanes::ZERO; CELLS * DIRECTIONS];
                    for (x, taps) in self.taps.iter().enumerate() {
                        let (a, b) = (below[x + 1] - above[x], below[x] - above[x + 1]);
                        // Only the two directions nearest to the gradient exceed this.
                        let floor = (a * a + b * b).sqrt() * DIAGONAL;
                        let along = [(a - b) * DIAGONAL, a, (a + b) * DIAGONAL, b];
                        for (direction, &along) in along.iter().enumerate() {
                            let forward = (along - floor).max(Lanes::ZERO);
                            let backward = (Lanes::ZERO - along - floor).max(Lanes::ZERO);
                            for &(cell, weight) in taps {
                                row[cell * DIRECTIONS + direction]
                                    .add_product(forward, Lanes::splat(weight));
                                row[cell * DIRECTIONS + direction + 4]
                                    .add_product(backward, Lanes::splat(weight));
                            }
                        }
                    }
                    for &(cell, weight) in row_taps {
                        for (sum, &value) in cells[cell * row.len()..].iter_mut().zip(&row) {
                            sum.add_product(value, Lanes::splat(weight));
                        }
                    }
                }
            },
        );
        cells
    }

    #[inline(always)]
    fn pixels(&self, grey: &Stack, colours: Option<&Stack>) -> Vec<Lanes> {
        let mut cue = centred(&grey.values, &self.pixel_window);
        if let Some(colours) = colours {
            // Pooling leaves fewer values, which would otherwise count for less.
            let gain = grey.form.side as f32 / colours.form.side as f32;
            for (&[r, g, b], weight) in colours.values.as_chunks().0.iter().zip(&self.colour_window)
            {
                cue.extend([(r - g) * (gain * weight), ((r + g) * 0.5 - b) * (gain * weight)]);
            }
        }
        cue
    }

    /// The left half of a coarse picture plus its mirror image, with dark parts brought out.
    #[inline(always)]
    fn shading(&self, grey: &Stack) -> Vec<Lanes> {
        let (side, mut roots) = (grey.form.side, grey.values.clone());
        for value in &mut roots {
            *value = (*value + 0.01).sqrt();
        }
        let mut cue = Vec::with_capacity(side * side);
        for row in centred(&roots, &self.tone_window).chunks_exact(side) {
            for x in 0..side.div_ceil(2) {
                cue.push(row[x] + row[side - 1 - x]);
            }
        }
        cue
    }

    /// Eight levels of brightness in each of four bands from top to bottom.
    #[inline(always)]
    fn grey_histogram(&self, grey: &Stack) -> Vec<Lanes> {
        const BANDS: usize = 4;
        let (side, mut counts) = (grey.form.side, vec![Lanes::ZERO; BANDS * GREYS]);
        for (at, (&value, weight)) in grey.values.iter().zip(&self.tone_window).enumerate() {
            let levels = tents::<GREYS>(value / (value + 1.0));
            let band = (position(at / side, side) + 1.0) / 2.0 * (BANDS - 1) as f32;
            for (index, counts) in counts.as_chunks_mut::<GREYS>().0.iter_mut().enumerate() {
                let share = weight * tent(band, index);
                if share > 0.0 {
                    for (count, &level) in counts.iter_mut().zip(&levels) {
                        count.add_product(level, Lanes::splat(share));
                    }
                }
            }
        }
        counts
    }

    /// Five levels of brightness for each cell of a grid of red against green and yellow against blue.
    #[inline(always)]
    fn hue_histogram(&self, colour: &Stack, grey: &Stack) -> Vec<Lanes> {
        const LEVELS: usize = 5;
        let mut counts = vec![Lanes::ZERO; HUES * HUES * LEVELS];
        let by_hue = counts.as_chunks_mut::<LEVELS>().0;
        for ((&[r, g, b], &grey), &weight) in
            colour.values.as_chunks().0.iter().zip(&grey.values).zip(&self.tone_window)
        {
            let levels = tents::<LEVELS>(grey / (grey + 1.0));
            let (reds, yellows) =
                (tents::<HUES>(balance(r, g)), tents::<HUES>(balance((r + g) * 0.5, b)));
            // The lanes are usually alike, so most cells get nothing from any.
            let mut has_yellow = [false; HUES];
            for (has, share) in has_yellow.iter_mut().zip(&yellows) {
                *has = !share.is_zero();
            }
            for (red, &share) in reds.iter().enumerate() {
                if share.is_zero() {
                    continue;
                }
                for yellow in 0..HUES {
                    if has_yellow[yellow] {
                        let share = share * yellows[yellow] * weight;
                        for (count, &level) in by_hue[red * HUES + yellow].iter_mut().zip(&levels) {
                            count.add_product(share, level);
                        }
                    }
                }
            }
        }
        counts
    }
}

/// From 0 where `b` dominates to 1 where `a` does, and most sensitive to pale colours.
#[inline(always)]
fn balance(a: Lanes, b: Lanes) -> Lanes {
    let contrast = (a - b) * PALE_GAIN / (a + b + 0.2);
    contrast * 0.5 / (contrast * contrast + 1.0).sqrt() + 0.5
}

/// The share of something at `position` that falls to `bin`.
#[inline(always)]
fn tent(position: f32, bin: usize) -> f32 {
    (1.0 - (position - bin as f32).abs()).max(0.0)
}

/// Spreads values from 0 to 1 over `BINS` bins.
#[inline(always)]
fn tents<const BINS: usize>(value: Lanes) -> [Lanes; BINS] {
    let mut shares = [value * (BINS - 1) as f32; BINS];
    for (bin, share) in shares.iter_mut().enumerate() {
        *share = (Lanes::splat(1.0) - (*share - bin as f32).abs()).max(Lanes::ZERO);
    }
    shares
}

/// The left cells, each plus its mirror image on the right.
#[inline(always)]
fn folded(cells: &[Lanes]) -> Vec<Lanes> {
    let mut cue = Vec::with_capacity(EDGES / 2);
    for row in cells.as_chunks::<{ CELLS * DIRECTIONS }>().0 {
        for at in 0..row.len() / 2 {
            let (cell, direction) =
                (CELLS - 1 - at / DIRECTIONS, (12 - at % DIRECTIONS) % DIRECTIONS);
            cue.push(row[at] + row[cell * DIRECTIONS + direction]);
        }
    }
    cue
}

#[inline(always)]
fn centred(values: &[Lanes], window: &[f32]) -> Vec<Lanes> {
    let mean = sum(values) / values.len() as f32;
    // The pixel cue goes on with two values for each pooled colour.
    let mut centred = Vec::with_capacity(values.len() + 2 * COLOUR_SIDE * COLOUR_SIDE);
    for (&value, &weight) in values.iter().zip(window) {
        centred.push((value - mean) * weight);
    }
    centred
}

#[inline(always)]
fn sum(values: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for &value in values {
        sum += value;
    }
    sum
}

/// Roots keep a few strong entries from drowning the rest.
#[inline(always)]
fn unit_of_roots(mut values: Vec<Lanes>) -> Vec<Lanes> {
    let gain = Lanes::splat(1.0) / (sum(&values) + LEAST_ENERGY);
    for value in &mut values {
        *value = (*value * gain).sqrt();
    }
    values
}

#[inline(always)]
fn unit(mut values: Vec<Lanes>) -> Vec<Lanes> {
    let mut energy = Lanes::splat(LEAST_ENERGY);
    for &value in &values {
        energy.add_product(value, value);
    }
    let gain = Lanes::splat(1.0) / energy.sqrt();
    for value in &mut values {
        *value = *value * gain;
    }
    values
}
