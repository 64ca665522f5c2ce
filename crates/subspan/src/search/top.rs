//! The top-k collector that every method uses.

/// An identity, by its place in the roster, and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scored {
    pub index: usize,
    pub score: f64,
}

fn order(a: &Scored, b: &Scored) -> std::cmp::Ordering {
    b.score.total_cmp(&a.score).then(a.index.cmp(&b.index))
}

/// The `count` best of some `(index, score)` pairs, best first. Of equal scores the lower index wins,
/// which is the earlier label.
pub(crate) fn best(scores: impl IntoIterator<Item = (usize, f64)>, count: usize) -> Vec<Scored> {
    let (count, mut kept, mut floor) = (count.max(1), Vec::new(), f64::NEG_INFINITY);
    for (index, score) in scores {
        if score >= floor {
            kept.push(Scored { index, score });
            if kept.len() >= count.saturating_mul(2) {
                floor = kept.select_nth_unstable_by(count - 1, order).1.score;
                kept.truncate(count);
            }
        }
    }
    kept.sort_unstable_by(order);
    kept.truncate(count);
    kept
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
