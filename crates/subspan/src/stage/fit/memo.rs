//! The fits of a live track's frames, which are judged again and again as the track grows.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use super::pose::Step;
use crate::error::Result;
use crate::frame::Frame;

/// More than a track judges at once, both ways round, with the looks that come between.
const REMEMBERED: usize = 96;

/// The hash of a frame's values, and the steps that the search found for it.
type Known = (u64, Vec<Step>);

/// Clones share their contents. It serves one state of one gallery, under one set of options.
#[derive(Clone, Debug, Default)]
pub(crate) struct FitMemo(Arc<Mutex<VecDeque<Known>>>);

impl FitMemo {
    pub(super) fn get_or(
        &self,
        frame: &Frame,
        search: impl FnOnce() -> Result<Vec<Step>>,
    ) -> Result<Vec<Step>> {
        let hash = xxh3_64(bytemuck::cast_slice(frame.values()));
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().iter().find(|known| known.0 == hash).map(|known| known.1.clone());
        let steps = known.map_or_else(search, Ok)?;
        let mut recent = lock();
        recent.retain(|known| known.0 != hash);
        recent.push_front((hash, steps.clone()));
        recent.truncate(REMEMBERED);
        Ok(steps)
    }
}
