//! Saves a few crops of each track that ended without a name, to be grouped and enrolled.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::export::write_new;
use crate::algebra::median;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::watch::Event;

const CROPS_SAVED: usize = 6;
/// A box with this many times more or less area than the track's usual one has missed its thing, or taken in another.
const ODD_AREA: f64 = 1.5;

/// A folder that gets a sub-folder for each unknown track. Nothing in it is ever replaced.
#[derive(Debug)]
pub struct UnknownFolder(PathBuf);

impl UnknownFolder {
    /// Creates the folder, if there is none.
    pub fn new(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(|error| Error::from(error).in_file(path))?;
        Ok(Self(path.to_owned()))
    }

    /// Saves an event's crops, if it has any, and notes in it where.
    pub fn add(&self, event: &mut Event) -> Result<()> {
        let area = |crop: &Frame| crop.native_size().pixels() as f64;
        let usual = median(event.crops.iter().map(area)).unwrap_or(0.0);
        let is_good = |crop: &&Frame| {
            !crop.is_flat() && (usual / ODD_AREA..=usual * ODD_AREA).contains(&area(crop))
        };
        let good: Vec<&Frame> = event.crops.iter().filter(is_good).collect();
        if good.is_empty() {
            return Ok(());
        }
        let folder = self.new_folder(event).map_err(|error| error.in_file(&self.0))?;
        let count = good.len().min(CROPS_SAVED);
        for place in 0..count {
            let crop = good[place * good.len() / count].in_proportion();
            write_new(&folder.join(format!("{}.png", place + 1)), &crop.to_png()?)?;
        }
        event.saved = Some(folder);
        Ok(())
    }

    fn new_folder(&self, Event { track, part, .. }: &Event) -> Result<PathBuf> {
        let name =
            if *part == 1 { format!("track-{track}") } else { format!("track-{track}-{part}") };
        let (mut folder, mut copies) = (self.0.join(&name), 1);
        loop {
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    copies += 1;
                    folder = self.0.join(format!("{name}~{copies}"));
                }
                other => return Ok(other.map(|()| folder)?),
            }
        }
    }
}
