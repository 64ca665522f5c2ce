//! Fills an empty folder so that a run which fails, or is killed, never stands in the way of the next.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, FileFault, Result};

/// Inside the folder, so that moving out of it never crosses file systems.
const HIDDEN: &str = ".subspan-unfinished";
/// In there: the files being written, and the names of those that are on their way out.
const FILES: &str = "files";
const MOVING: &str = "moving";

/// A hidden place to write in. Dropping it removes whatever has not been moved out.
pub(super) struct Staging {
    folder: PathBuf,
    files: PathBuf,
    /// Locked for as long as this run lives.
    moving: File,
}

impl Staging {
    pub fn begin(folder: &Path) -> Result<Self> {
        Self::try_begin(folder).map_err(|error| error.in_file(folder))
    }

    fn try_begin(folder: &Path) -> Result<Self> {
        let hidden = folder.join(HIDDEN);
        fs::create_dir_all(folder)?;
        let moved = fs::read_to_string(hidden.join(MOVING)).unwrap_or_default();
        let moved: HashSet<OsString> = moved.lines().map(OsString::from).collect();
        let left: Vec<OsString> =
            names(folder)?.into_iter().filter(|name| name != HIDDEN).collect();
        if !left.iter().all(|name| moved.contains(name)) {
            return Err(FileFault::FolderNotEmpty.into());
        }
        fs::create_dir_all(&hidden)?;
        let moving = File::options().create(true).append(true).open(hidden.join(MOVING))?;
        if let Err(fs::TryLockError::WouldBlock) = moving.try_lock() {
            return Err(FileFault::FolderNotEmpty.into());
        }
        let files = hidden.join(FILES);
        fs::create_dir_all(&files)?;
        for name in left {
            fs::rename(folder.join(&name), files.join(&name))?;
        }
        fs::remove_dir_all(&files)?;
        moving.set_len(0)?;
        fs::create_dir(&files)?;
        Ok(Self { folder: folder.to_owned(), files, moving })
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.files
    }

    /// Moves everything into the folder.
    pub fn finish(&self) -> Result<()> {
        let move_out = || {
            let names = names(&self.files)?;
            let lines: String = names.iter().map(|name| format!("{}\n", name.display())).collect();
            io::Write::write_all(&mut &self.moving, lines.as_bytes())?;
            names
                .iter()
                .try_for_each(|name| fs::rename(self.files.join(name), self.folder.join(name)))
        };
        move_out().map_err(|error| Error::from(error).in_file(&self.folder))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next run.
        let _ = fs::remove_dir_all(self.folder.join(HIDDEN));
    }
}

fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}
