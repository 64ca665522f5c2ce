//! A box in 8×8 colours. It costs a thousandth of a full look, and says when one is worth taking.

use crate::frame::Region;
use crate::shape::Size;

const SIDE: usize = 8;
/// Pixels read along each side of a cell. With fewer, a fine texture seems to change as it moves.
const SAMPLES: usize = 3;
const VALUES: usize = SIDE * SIDE * 3;
/// Added before the root is taken, as a share of the mean, so that noise in the dark counts for little.
const DARK: f32 = 0.04;

/// The root of each cell's light over the mean, which a change of exposure leaves alone.
#[derive(Clone)]
pub(crate) struct Glimpse(Box<[f32; VALUES]>);

impl Glimpse {
    /// `colour` gives a pixel of a picture of this `size`, by its row and column.
    pub fn of(region: Region, size: Size, colour: impl Fn(usize, usize) -> [f32; 3]) -> Self {
        const STEPS: usize = SIDE * SAMPLES;
        let places = |start: f64, length: f64, side: usize| -> [usize; STEPS] {
            std::array::from_fn(|step| {
                ((start + length * (step as f64 + 0.5) / STEPS as f64) as usize).min(side - 1)
            })
        };
        let columns = places(region.left, region.width, size.width);
        let mut cells = Box::new([0.0; VALUES]);
        for (down, row) in places(region.top, region.height, size.height).into_iter().enumerate() {
            for (across, &column) in columns.iter().enumerate() {
                let cell = &mut cells[(down / SAMPLES * SIDE + across / SAMPLES) * 3..];
                cell.iter_mut().zip(colour(row, column)).for_each(|(sum, value)| *sum += value);
            }
        }
        let black = cells.iter().copied().fold(0.0, f32::min);
        let mean = (cells.iter().sum::<f32>() / VALUES as f32 - black).max(f32::MIN_POSITIVE);
        cells.iter_mut().for_each(|cell| *cell = ((*cell - black) / mean + DARK).sqrt());
        Self(cells)
    }

    /// About 0.04 from frame to frame on a steady belt, and over 0.1 between two things.
    pub fn distance(&self, other: &Self) -> f32 {
        let squares = self.0.iter().zip(&*other.0).map(|(a, b)| (a - b) * (a - b));
        (squares.fold(0.0, f32::algebraic_add) / VALUES as f32).sqrt()
    }
}
