//! A picture as a grid of cells of 2×2 pixels, each with its edges and its colour against those around it.
//!
//! Edges have four directions and no sign, since a thing's outline may be lighter or darker than its ground.

use crate::algebra::lanes::vectorised;
use crate::algebra::narrow::entry;
use crate::shape::Size;

/// The cells along a side of a window, and the pixels that a thing spans in it.
pub(super) const WINDOW: usize = 8;
pub(super) const SPAN: usize = 2 * WINDOW;
const DIRECTIONS: usize = 4;
pub(super) const CHANNELS: usize = DIRECTIONS + 2;
/// The values in a window.
pub(super) const DEPTH: usize = WINDOW * WINDOW * CHANNELS;
/// A cell is held against those up to so many away.
pub(super) const REACH: usize = 2;
/// Edges weaker than this fade, and a window with none stronger is empty. Less brings out noise and JPEG's blocks.
const FAINT_EDGE: f32 = 0.01;
/// The same for colour contrasts, and the brightness under which colours fade.
const FAINT_COLOUR: f32 = 0.1;
const DARK: f32 = 0.04;
/// Added before the root, which would otherwise make edges of the noise in black.
const DARKEST: f32 = 0.01;
const COLOUR_WEIGHT: f32 = 0.7;
/// Values are held as this share of themselves, so that they fit the integers.
pub(super) const UNIT: f32 = 0.25;

pub(super) struct Cells {
    pub size: Size,
    /// Row after row, with a cell's channels together.
    values: Vec<[[i16; 2]; CHANNELS / 2]>,
    /// How much edge there is around each cell.
    energy: Vec<f32>,
}

impl Cells {
    /// The size of the `colours` that give `cells`: one value for each, and [`REACH`] more all round.
    pub fn colour_size(cells: Size) -> Size {
        Size::new(cells.height + 2 * REACH, cells.width + 2 * REACH)
    }

    /// The size of the `grey` that gives `cells`: twice as fine, and one more for the last gradient.
    pub fn grey_size(cells: Size) -> Size {
        let Size { height, width } = Self::colour_size(cells);
        Size::new(2 * height + 1, 2 * width + 1)
    }

    /// `colours` are red, green and blue. White is 1.
    pub fn new(size: Size, grey: &[f32], colours: [&[f32]; 3]) -> Self {
        let wide = Self::colour_size(size);
        let mut values = vec![[[0; 2]; CHANNELS / 2]; size.pixels()];
        let energy = vectorised(
            #[inline(always)]
            || {
                // In roots, a thing in shadow has edges nearly as strong as one in the sun.
                let edges =
                    edges(&combined([grey], |[value]| (value.abs() + DARKEST).sqrt()), wide);
                let energy = mean_around(
                    &combined([&edges[0], &edges[1], &edges[2], &edges[3]], |[a, b, c, d]| {
                        a + b + c + d
                    }),
                    wide,
                );
                let brightness =
                    mean_around(&combined(colours, |[r, g, b]| (r + g + b) / 3.0), wide);
                let contrasts = [
                    combined(colours, |[r, g, _]| r - g),
                    combined(colours, |[r, g, b]| (r + g) / 2.0 - b),
                ];
                let usual = [mean_around(&contrasts[0], wide), mean_around(&contrasts[1], wide)];
                let mut row = vec![0; CHANNELS * size.width];
                for (y, cells) in values.chunks_exact_mut(size.width).enumerate() {
                    let (own, inner) =
                        (y * size.width..(y + 1) * size.width, (y + REACH) * wide.width + REACH);
                    let (edge_rows, colour_rows) = row.split_at_mut(DIRECTIONS * size.width);
                    for (out, edges) in edge_rows.chunks_exact_mut(size.width).zip(&edges) {
                        for ((out, edge), energy) in
                            out.iter_mut().zip(&edges[inner..]).zip(&energy[own.clone()])
                        {
                            *out = held((edge / (energy + FAINT_EDGE)).sqrt());
                        }
                    }
                    for (plane, out) in colour_rows.chunks_exact_mut(size.width).enumerate() {
                        let around = usual[plane][own.clone()].iter().zip(&brightness[own.clone()]);
                        for ((out, colour), (usual, brightness)) in
                            out.iter_mut().zip(&contrasts[plane][inner..]).zip(around)
                        {
                            let contrast = (colour - usual) / (brightness.abs() + DARK);
                            *out = held(
                                COLOUR_WEIGHT * contrast / (contrast.abs() + FAINT_COLOUR).sqrt(),
                            );
                        }
                    }
                    for (pair, planes) in row.chunks_exact(2 * size.width).enumerate() {
                        let (first, second) = planes.split_at(size.width);
                        for ((cell, first), second) in cells.iter_mut().zip(first).zip(second) {
                            cell[pair] = [*first, *second];
                        }
                    }
                }
                energy
            },
        );
        Self { size, values, energy }
    }

    /// Copies the window whose first cell is at `[x, y]`.
    #[inline(always)]
    pub fn window(&self, [x, y]: [usize; 2], out: &mut [[i16; 2]]) {
        for (row, out) in out.as_chunks_mut::<{ WINDOW * CHANNELS / 2 }>().0.iter_mut().enumerate()
        {
            out.copy_from_slice(
                self.values[(y + row) * self.size.width + x..][..WINDOW].as_flattened(),
            );
        }
    }

    /// The same, as plain numbers.
    pub fn plain_window(&self, corner: [usize; 2]) -> impl Iterator<Item = f32> + use<> {
        let mut window = [[0; 2]; DEPTH / 2];
        self.window(corner, &mut window);
        window.into_iter().flatten().map(|value| f32::from(value) / f32::from(held(1.0)))
    }

    /// Whether a window has too little edge to show anything, like most of a sky or a page.
    pub fn is_empty(&self, [x, y]: [usize; 2]) -> bool {
        let quarters = [REACH, WINDOW - 1 - REACH];
        let energy = quarters.map(|down| {
            quarters.map(|across| self.energy[(y + down) * self.size.width + x + across])
        });
        energy.as_flattened().iter().sum::<f32>() < 4.0 * FAINT_EDGE
    }
}

#[inline(always)]
fn held(value: f32) -> i16 {
    entry((value * UNIT).clamp(-1.0, 1.0))
}

#[inline(always)]
fn combined<const COUNT: usize>(
    planes: [&[f32]; COUNT],
    combine: impl Fn([f32; COUNT]) -> f32,
) -> Vec<f32> {
    let mut out = vec![0.0; planes[0].len()];
    let planes = planes.map(|plane| &plane[..out.len()]);
    for (at, out) in out.iter_mut().enumerate() {
        *out = combine(std::array::from_fn(
            #[inline(always)]
            |plane| planes[plane][at],
        ));
    }
    out
}

/// For each direction, how much gradient each cell has.
#[inline(always)]
fn edges(grey: &[f32], cells: Size) -> [Vec<f32>; DIRECTIONS] {
    const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
    let width = 2 * cells.width;
    let mut planes = [(); DIRECTIONS].map(|()| vec![0.0; cells.pixels()]);
    let mut sums = [(); DIRECTIONS].map(|()| vec![0.0; width]);
    for y in 0..2 * cells.height {
        let (above, below) = grey[y * (width + 1)..][..2 * (width + 1)].split_at(width + 1);
        let [first, second, third, fourth] = sums.each_mut().map(|sums| &mut sums[..width]);
        let (above_next, below_next) = (&above[1..][..width], &below[1..][..width]);
        let (above, below) = (&above[..width], &below[..width]);
        for x in 0..width {
            let (a, b) = (below_next[x] - above[x], below[x] - above_next[x]);
            // Only the two directions nearest to the gradient exceed this.
            let floor = (a * a + b * b).sqrt() * DIAGONAL;
            first[x] += over((a - b) * DIAGONAL, floor);
            second[x] += over(a, floor);
            third[x] += over((a + b) * DIAGONAL, floor);
            fourth[x] += over(b, floor);
        }
        if y % 2 == 1 {
            for (plane, sums) in planes.iter_mut().zip(&mut sums) {
                for (cell, [left, right]) in
                    plane[y / 2 * cells.width..].iter_mut().zip(sums.as_chunks().0)
                {
                    *cell = left + right;
                }
                sums.fill(0.0);
            }
        }
    }
    planes
}

#[inline(always)]
fn over(along: f32, floor: f32) -> f32 {
    let excess = along.abs() - floor;
    if excess > 0.0 { excess } else { 0.0 }
}

/// The mean within [`REACH`] of each value that has so many neighbours on all sides.
#[inline(always)]
fn mean_around(plane: &[f32], size: Size) -> Vec<f32> {
    const SIDE: usize = 2 * REACH + 1;
    let width = size.width - 2 * REACH;
    let mut means = vec![0.0; width * (size.height - 2 * REACH)];
    let mut columns = vec![0.0; size.width];
    for (y, means) in means.chunks_exact_mut(width).enumerate() {
        let rows: [&[f32]; SIDE] =
            std::array::from_fn(|row| &plane[(y + row) * size.width..][..columns.len()]);
        for (x, sum) in columns.iter_mut().enumerate() {
            *sum = rows[0][x] + rows[1][x] + rows[2][x] + rows[3][x] + rows[4][x];
        }
        let parts: [&[f32]; SIDE] = std::array::from_fn(|step| &columns[step..][..width]);
        for (x, mean) in means.iter_mut().enumerate() {
            *mean = (parts[0][x] + parts[1][x] + parts[2][x] + parts[3][x] + parts[4][x])
                * (1.0 / (SIDE * SIDE) as f32);
        }
    }
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_equal_their_plain_twins() {
        let (size, mut rng) = (Size::new(9, 37), fastrand::Rng::with_seed(1));
        let (fine, coarse) = (Cells::grey_size(size), Cells::colour_size(size));
        let mut plane = |size: Size| (0..size.pixels()).map(|_| rng.f32()).collect::<Vec<_>>();
        let (grey, colours) = (plane(fine), [(); 3].map(|()| plane(coarse)));
        let cells = Cells::new(size, &grey, colours.each_ref().map(Vec::as_slice));
        let grey = |x: usize, y: usize| f64::from(grey[y * fine.width + x] + DARKEST).sqrt();
        let colour = |weights: [f64; 3], x: usize, y: usize| {
            (0..3).map(|c| weights[c] * f64::from(colours[c][y * coarse.width + x])).sum::<f64>()
        };
        let edge = |direction: usize, x: usize, y: usize| {
            let pixel = |at: usize| {
                let (x, y) = (2 * x + at % 2, 2 * y + at / 2);
                let (a, b) = (grey(x + 1, y + 1) - grey(x, y), grey(x, y + 1) - grey(x + 1, y));
                let off = b.atan2(a) - (direction as f64 - 1.0) * std::f64::consts::FRAC_PI_4;
                a.hypot(b) * (off.cos().abs() - 0.5f64.sqrt()).max(0.0)
            };
            (0..4).map(pixel).sum::<f64>()
        };
        for (at, found) in cells.plain_window([25, 1]).enumerate() {
            let (x, y) = (25 + at / CHANNELS % WINDOW, 1 + at / CHANNELS / WINDOW);
            let around = |value: &dyn Fn(usize, usize) -> f64| {
                (0..25).map(|i| value(x + i % 5, y + i / 5)).sum::<f64>() / 25.0
            };
            let expected = match at % CHANNELS {
                direction @ ..DIRECTIONS => {
                    let energy = around(&|x, y| (0..DIRECTIONS).map(|all| edge(all, x, y)).sum());
                    (edge(direction, x + 2, y + 2) / (energy + f64::from(FAINT_EDGE))).sqrt()
                }
                plane => {
                    let weights = [[1.0, -1.0, 0.0], [0.5, 0.5, -1.0]][plane - DIRECTIONS];
                    let contrast = (colour(weights, x + 2, y + 2)
                        - around(&|x, y| colour(weights, x, y)))
                        / (around(&|x, y| colour([1.0 / 3.0; 3], x, y)) + f64::from(DARK));
                    f64::from(COLOUR_WEIGHT) * contrast
                        / (contrast.abs() + f64::from(FAINT_COLOUR)).sqrt()
                }
            };
            assert!((f64::from(found) - expected).abs() < 2e-3, "{at}: {found} {expected}");
        }
    }
}
