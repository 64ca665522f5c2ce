//! The top-k collector that every method uses.

/// An identity, by its place in the roster, and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scored {
    pub index: usize,
    pub score: f64,
}

/// Keeps the `count` highest scores. Of equal scores the lower index wins, which is the earlier label.
struct Top {
    count: usize,
    kept: Vec<Scored>,
    floor: f64,
}

impl Top {
    pub fn new(count: usize) -> Self {
        Self { count: count.max(1), kept: Vec::new(), floor: f64::NEG_INFINITY }
    }

    #[inline]
    pub fn offer(&mut self, index: usize, score: f64) {
        if score >= self.floor {
            self.kept.push(Scored { index, score });
            if self.kept.len() >= self.count.saturating_mul(2) {
                self.floor = self.kept.select_nth_unstable_by(self.count - 1, order).1.score;
                self.kept.truncate(self.count);
            }
        }
    }

    /// Best first.
    pub fn finish(mut self) -> Vec<Scored> {
        self.kept.sort_unstable_by(order);
        self.kept.truncate(self.count);
        self.kept
    }
}

fn order(a: &Scored, b: &Scored) -> std::cmp::Ordering {
    b.score.total_cmp(&a.score).then(a.index.cmp(&b.index))
}

/// The `count` best of some `(index, score)` pairs, best first.
pub(crate) fn best(scores: impl IntoIterator<Item = (usize, f64)>, count: usize) -> Vec<Scored> {
    let mut top = Top::new(count);
    scores.into_iter().for_each(|(index, score)| top.offer(index, score));
    top.finish()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::cases(100))]

        #[test]
        fn it_agrees_with_a_stable_sort(scores in prop::collection::vec(0u8..20, 0..200), count in 1usize..30) {
            let mut sorted: Vec<usize> = (0..scores.len()).collect();
            sorted.sort_by_key(|&i| std::cmp::Reverse(scores[i]));
            sorted.truncate(count);
            let found = best(scores.iter().map(|&score| f64::from(score)).enumerate().rev(), count);
            prop_assert_eq!(found.iter().map(|scored| scored.index).collect::<Vec<_>>(), sorted);
        }
    }
}
