//! Finds as MOTChallenge's rows, for a tracker or for [`Reader::ask_tracks`].

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Searched;
use crate::algebra::rounded;
use crate::error::Result;
use crate::input::Reader;

/// Numbers frames as `ask_tracks` will, for one video, picture or folder of frames.
#[derive(Debug)]
pub struct MotRows {
    /// `None` unless it is a folder.
    numbers: Option<HashMap<PathBuf, usize>>,
}

impl MotRows {
    /// For what is found at `path`.
    pub fn new(reader: &Reader, path: &Path) -> Result<Self> {
        let sequence = path.is_dir().then(|| reader.sequence(path)).transpose()?;
        Ok(Self { numbers: sequence.map(|sequence| sequence.frames_by_file(1)) })
    }

    /// `frame, -1, left, top, width, height, confidence, -1, -1, -1`, with frames and pixels from 1.
    /// A picture that is no frame of its folder has none.
    pub fn rows(&self, searched: &Searched<'_>) -> Vec<String> {
        let number = match (&self.numbers, &searched.file) {
            (Some(numbers), Some(file)) => numbers.get(file).copied(),
            _ => Some(searched.frame.unwrap_or(1)),
        };
        let (Some(number), Ok((_, finds))) = (number, &searched.outcome) else {
            return Vec::new();
        };
        let rows = finds.iter().map(|found| {
            let [left, top, width, height] = found.region.to_array();
            let [left, top] = [left, top].map(|at| rounded(at + 1.0, 100.0));
            format!("{number},-1,{left},{top},{width},{height},{:.4},-1,-1,-1", found.confidence)
        });
        rows.collect()
    }
}
