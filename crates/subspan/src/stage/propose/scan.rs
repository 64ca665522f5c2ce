//! The windows of one grid of cells that look most like some template.

use bytemuck::cast_slice;

use super::cells::{Cells, DEPTH, WINDOW};
use super::filters::{Family, Filters};
use crate::algebra::narrow::Rows;
use crate::search::best;

/// Clutter scores 0 ± 1 with one filter. Under this with every group, a window is passed over.
const LEAST_GROUP_SCORE: f32 = 2.0;
/// At most one peak for so many cells is looked at closely, and always a few. Things that touch have 64 each.
const CELLS_A_PEAK: usize = 100;
const FEWEST_PEAKS: usize = 8;

pub(super) struct Peak {
    /// The middle of its window, in cells.
    pub centre: [f64; 2],
    pub template: usize,
    pub score: f32,
}

pub(super) fn peaks(cells: &Cells, family: &Family) -> Vec<Peak> {
    // Each window of the first pass has a neighbour on every side.
    let [across, down] = [cells.size.width, cells.size.height].map(|side| (side - WINDOW) / 2);
    let corner = |at: usize| [2 * (at % across) + 1, 2 * (at / across) + 1];
    let (mut windows, mut scratch) = (Rows::zeros(across.max(9), DEPTH / 2), Vec::new());
    let mut scores = vec![f32::MIN; across * down];
    let mut places = Vec::with_capacity(across);
    for y in 0..down {
        places.clear();
        for x in (0..across).filter(|x| !cells.is_empty([2 * x + 1, 2 * y + 1])) {
            cells.window([2 * x + 1, 2 * y + 1], windows.row_mut(places.len()));
            places.push(y * across + x);
        }
        family.groups.score(
            &windows,
            places.len(),
            &mut scratch,
            #[inline(always)]
            |window, _, best| scores[places[window]] = best,
        );
    }
    let is_peak = |&at: &usize| {
        let near = |along: usize, count: usize| along.saturating_sub(1)..(along + 2).min(count);
        scores[at] > LEAST_GROUP_SCORE
            && near(at / across, down)
                .all(|y| near(at % across, across).all(|x| scores[y * across + x] <= scores[at]))
    };
    let peaks = (0..scores.len()).filter(is_peak).map(|at| (at, f64::from(scores[at])));
    let peaks = best(peaks, FEWEST_PEAKS + cells.size.pixels() / CELLS_A_PEAK);
    peaks
        .iter()
        .map(|peak| look_closely(cells, &family.templates, corner(peak.index), &mut windows))
        .collect()
}

/// The best template in a window and its eight neighbours, placed to a fraction of a cell.
fn look_closely(
    cells: &Cells,
    templates: &Filters,
    [x, y]: [usize; 2],
    windows: &mut Rows,
) -> Peak {
    for near in 0..9 {
        cells.window([x + near % 3 - 1, y + near / 3 - 1], windows.row_mut(near));
    }
    let (mut all, mut best) = (Vec::new(), (0, 0, f32::MIN));
    templates.score(windows, 9, &mut all, |near, scores, peak| {
        if peak > best.2 {
            best = (
                near,
                cast_slice::<_, f32>(scores).iter().position(|&score| score == peak).unwrap_or(0),
                peak,
            );
        }
    });
    let (near, template, score) = best;
    let all: &[f32] = cast_slice(&all);
    let score_at = |near: usize| all[near * all.len() / 9 + template];
    // The top of the parabola through the three scores along an axis.
    let offset = |place: usize, step: usize| {
        let [before, middle, after] =
            [0, 1, 2].map(|along| score_at(near + along * step - place * step));
        let bend = 2.0 * middle - before - after;
        let top = if bend > 0.0 { (after - before) / (2.0 * bend) } else { place as f32 - 1.0 };
        f64::from(top.clamp(place as f32 - 1.5, place as f32 - 0.5).clamp(-1.25, 1.25))
    };
    let middle = |corner: usize| (corner + WINDOW / 2) as f64;
    Peak {
        centre: [middle(x) + offset(near % 3, 1), middle(y) + offset(near / 3, 3)],
        template,
        score,
    }
}
