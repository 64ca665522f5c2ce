//! A picture that is turned upside down has the same entries in each cue, in another order.

use super::cues::{CELLS, Cue, DIRECTIONS, GREYS, PIXEL_SIDE, TONE_SIDE};
use super::form::Form;
use crate::algebra::Matrix;

/// Rows of each cue of some pictures, as they would be after a half turn.
pub(crate) fn half_turned(cues: &[Matrix<f32>], form: Form) -> Vec<Matrix<f32>> {
    let mut turned = cues.to_vec();
    for cue in [Cue::Edges, Cue::Pixels, Cue::FoldedEdges, Cue::Tones] {
        turned[cue as usize].each_row_mut().for_each(|row| turn(row, cue, form));
    }
    turned
}

fn turn(row: &mut [f32], cue: Cue, Form { side, channels, .. }: Form) {
    match cue {
        Cue::Edges => {
            reverse_runs(row, DIRECTIONS);
            row.as_chunks_mut::<DIRECTIONS>()
                .0
                .iter_mut()
                .for_each(|cell| cell.rotate_left(DIRECTIONS / 2));
        }
        Cue::Pixels => {
            let (greys, colours) = row.split_at_mut(side.min(PIXEL_SIDE).pow(2));
            greys.reverse();
            reverse_runs(colours, 2);
        }
        // Left and right are added together, so only top and bottom change places.
        Cue::FoldedEdges => {
            reverse_runs(row, CELLS / 2 * DIRECTIONS);
            row.as_chunks_mut::<DIRECTIONS>().0.iter_mut().for_each(|cell| cell[1..].reverse());
        }
        Cue::Tones => {
            let side = side.min(TONE_SIDE);
            let (shading, histogram) = row.split_at_mut(side * side.div_ceil(2));
            reverse_runs(shading, side.div_ceil(2));
            if channels == 1 {
                reverse_runs(histogram, GREYS);
            }
        }
    }
}

/// Reverses the order of runs of `length` values, but not the values in a run.
fn reverse_runs(values: &mut [f32], length: usize) {
    values.reverse();
    values.chunks_exact_mut(length).for_each(<[f32]>::reverse);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stage::describe::cues::describe;
    use crate::stage::describe::form::LADDER;
    use crate::stage::describe::stack::{Stack, lanes_as_rows};

    #[test]
    fn it_equals_describing_the_turned_picture() {
        let mut rng = fastrand::Rng::with_seed(1);
        for form in
            LADDER.into_iter().flat_map(|side| [1, 3].map(|channels| Form::new(side, channels)))
        {
            let picture = Vec::from_iter((0..form.values()).map(|_| 0.2 + rng.f32()));
            let mut stack = Stack::of(form, std::iter::repeat(&picture[..])).levelled();
            let cues = |stack: &Stack| describe(stack).map(|cue| lanes_as_rows(&cue));
            let found = half_turned(&cues(&stack), form);
            stack.turn_a_quarter();
            stack.turn_a_quarter();
            for (found, expected) in found.iter().zip(cues(&stack)) {
                let errors =
                    found.values().iter().zip(expected.values()).map(|(a, b)| (a - b).abs());
                assert!(errors.fold(0.0, f32::max) < 1e-3, "{form:?}");
            }
        }
    }
}
