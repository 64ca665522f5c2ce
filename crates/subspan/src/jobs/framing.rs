//! Notices when a whole run's crops are framed unlike the gallery's pictures.

use crate::algebra::median;
use crate::gallery::Answer;
use crate::input::{Framing, Warning};

/// Fewer answers than this say nothing of a habit.
const FEWEST: usize = 8;
/// More tell nothing new, and would only take memory.
const MOST: usize = 4096;
/// A usual error of the log of size, or of position as a share of the side, that is worth a word. A
/// detector with no bias stays at half of the shift, but on clutter its size can seem to be off by 0.12.
const NOTABLE_SIZE: f64 = 0.15;
const NOTABLE_SHIFT: f64 = 0.07;

/// For each answer: its confidence, then the log of the thing's size over the crop's, and the
/// thing's shift across and down.
#[derive(Default)]
pub(super) struct Habit(Vec<(f64, [f64; 3])>);

impl Habit {
    pub fn add(&mut self, answer: &Answer) {
        if let Some(found) = answer.found.as_ref().filter(|_| self.0.len() < MOST) {
            let [given, fitted] = [found.given, found.region];
            let size = (fitted.width * fitted.height / (given.width * given.height)).ln() / 2.0;
            let across = (fitted.left + fitted.width / 2.0 - given.left) / given.width - 0.5;
            let down = (fitted.top + fitted.height / 2.0 - given.top) / given.height - 0.5;
            self.0.push((answer.confidence, [size, across, down]));
        }
    }

    pub fn warning(mut self) -> Option<Warning> {
        if self.0.len() < FEWEST {
            return None;
        }
        // The fit of a stranger, or of a wrong match, goes anywhere.
        self.0.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.0.truncate(self.0.len().div_ceil(2));
        let [size, across, down] = [0, 1, 2]
            .map(|axis| median(self.0.iter().map(|(_, errors)| errors[axis])).unwrap_or(0.0));
        let percent =
            |share: f64, notable: bool| if notable { (100.0 * share).round() as i32 } else { 0 };
        let framing = Framing {
            wider: percent((-size).exp_m1(), size.abs() >= NOTABLE_SIZE),
            right: percent(-across, across.abs() >= NOTABLE_SHIFT),
            lower: percent(-down, down.abs() >= NOTABLE_SHIFT),
        };
        (framing != Framing::default()).then_some(Warning::Framing(framing))
    }
}
