//! How many of each thing have passed, with none counted twice for being hidden a while.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::gallery::Answer;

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
    /// The last part's best match, named or not, and whether the track was then lost.
    leader: Option<String>,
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
    /// One that comes back after it was lost is the same thing if it has the same best match.
    fn count(&mut self, answer: &Answer, patience: usize, counts: &mut Counts) {
        let leader = answer.matches.first().map(|first| first.label.clone());
        let is_still_unknown = answer.label.is_none() && self.unnamed > 0;
        let is_back =
            std::mem::take(&mut self.was_lost) && (leader == self.leader || is_still_unknown);
        self.leader = leader;
        self.parts += 1;
        let Some(label) = &answer.label else {
            counts.unknown += usize::from(!is_back);
            self.unnamed += usize::from(!is_back);
            self.unnamed_frames += answer.frames;
            return;
        };
        let is_same_name = self.last_label.as_ref() == Some(label);
        if is_same_name && self.unnamed_frames <= patience {
            counts.unknown -= self.unnamed;
        } else {
            counts.unknown -= usize::from(is_back && self.unnamed > 0);
            *counts.named.entry(label.clone()).or_default() +=
                usize::from(!(is_back && is_same_name));
        }
        self.last_label = Some(label.clone());
        self.unnamed = 0;
        self.unnamed_frames = 0;
    }
}

impl Ledger {
    /// The number of a track's open part, from 1.
    pub fn part_number(&self, track: i64) -> usize {
        1 + self.histories.get(&track).map_or(0, |history| history.parts)
    }

    pub fn end_part(&mut self, track: i64, answer: &Answer, patience: usize) {
        self.histories.entry(track).or_default().count(answer, patience, &mut self.ended);
    }

    /// Notes that a track has ended, and forgets the one that ended longest ago unless it `is_open` again.
    pub fn lose(&mut self, track: i64, is_open: impl Fn(i64) -> bool) {
        let Some(history) = self.histories.get_mut(&track) else { return };
        history.was_lost = true;
        self.lost.push_back((track, history.parts));
        if self.lost.len() > TRACKS_REMEMBERED
            && let Some((track, parts)) = self.lost.pop_front()
            && self.part_number(track) == parts + 1
            && !is_open(track)
        {
            self.histories.remove(&track);
        }
    }

    /// The counts, were these open parts to end now.
    pub fn with_open<'a>(
        &self,
        open: impl Iterator<Item = (i64, &'a Answer)>,
        patience: usize,
    ) -> Counts {
        let mut counts = self.ended.clone();
        for (track, answer) in open {
            let mut history = self.histories.get(&track).cloned().unwrap_or_default();
            history.count(answer, patience, &mut counts);
        }
        counts
    }
}
