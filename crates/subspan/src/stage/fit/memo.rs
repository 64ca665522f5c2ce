//! The fits of a live track's frames, which are judged again and again as the track grows.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use super::search::Found;

use crate::frame::Frame;

/// More than a track judges at once, both ways round, with the looks that come between.
const REMEMBERED: usize = 96;

/// The hash of a frame's values, and what the search found for it.
type Known = (u64, Found);

/// Clones share their contents. It serves one state of one gallery, under one set of options.
#[derive(Clone, Debug, Default)]
pub(crate) struct FitMemo(Arc<Mutex<VecDeque<Known>>>);

impl FitMemo {
    pub(super) fn get(&self, frame: &Frame) -> Option<Found> {
        let hash = hash(frame);
        self.lock().iter().find(|known| known.0 == hash).map(|known| known.1.clone())
    }

    pub(super) fn insert(&self, frame: &Frame, found: &Found) {
        let (hash, mut recent) = (hash(frame), self.lock());
        recent.retain(|known| known.0 != hash);
        recent.push_front((hash, found.clone()));
        recent.truncate(REMEMBERED);
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hash(frame: &Frame) -> u64 {
    xxh3_64(bytemuck::cast_slice(frame.values()))
}
