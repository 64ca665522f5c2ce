//! How many of each thing have passed, with none counted twice for being hidden a while.

use std::collections::{BTreeMap, HashMap, VecDeque};

/// A track that comes back after it has ended is recognised among so many that ended since.
const TRACKS_REMEMBERED: usize = 4096;

/// The things that a [`Watch`](super::Watch) has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// How many were given each label.
    #[serde(rename = "counts")]
    pub named: BTreeMap<String, usize>,
    /// How many were given none.
    pub unknown: usize,
}

/// What a track's ended parts have added to the counts.
#[derive(Clone, Default)]
struct History {
    parts: usize,
    last_label: Option<String>,
    /// The parts without a name since then, and their frames.
    unnamed: usize,
    unnamed_frames: usize,
    /// Whether the track was lost, so that its next part is probably more of the same thing.
    was_lost: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    ended: Counts,
    histories: HashMap<i64, History>,
    /// The tracks that were lost, with the parts that they then had, oldest first.
    lost: VecDeque<(i64, usize)>,
}

impl History {
    /// A thing that is unknown for up to `patience` frames between two parts of one name was only hidden.
    fn count(
        &mut self,
        label: Option<&String>,
        frames: usize,
        patience: usize,
        counts: &mut Counts,
    ) {
        self.parts += 1;
        let was_lost = std::mem::take(&mut self.was_lost);
        let Some(label) = label else {
            counts.unknown += usize::from(!was_lost);
            self.unnamed += usize::from(!was_lost);
            self.unnamed_frames += frames;
            return;
        };
        if self.last_label.as_ref() == Some(label) && (was_lost || self.unnamed_frames <= patience)
        {
            counts.unknown -= self.unnamed;
        } else {
            counts.unknown -= usize::from(was_lost && self.unnamed > 0);
            *counts.named.entry(label.clone()).or_default() += 1;
        }
        *self = Self { parts: self.parts, last_label: Some(label.clone()), ..Self::default() };
    }
}

impl Ledger {
    /// The number of a track's open part, from 1.
    pub fn part_number(&self, track: i64) -> usize {
        1 + self.histories.get(&track).map_or(0, |history| history.parts)
    }

    pub fn end_part(&mut self, track: i64, label: Option<&String>, frames: usize, patience: usize) {
        self.histories.entry(track).or_default().count(label, frames, patience, &mut self.ended);
    }

    pub fn lose(&mut self, track: i64) {
        let history = self.histories.entry(track).or_default();
        history.was_lost = true;
        self.lost.push_back((track, history.parts));
        if self.lost.len() > TRACKS_REMEMBERED
            && let Some((track, parts)) = self.lost.pop_front()
            && self.part_number(track) == parts + 1
        {
            self.histories.remove(&track);
        }
    }

    /// The counts, were these open parts to end now.
    pub fn with_open<'a>(
        &self,
        open: impl Iterator<Item = (i64, Option<&'a String>)>,
        patience: usize,
    ) -> Counts {
        let mut counts = self.ended.clone();
        for (track, label) in open {
            let mut history = self.histories.get(&track).cloned().unwrap_or_default();
            history.count(label, 0, patience, &mut counts);
        }
        counts
    }
}
