//! Finds the files in folders, in natural order.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Location, Reader};
use crate::error::{Error, Result};
use crate::limits;

/// Folders that archivers and file servers add, with a thumbnail or a stub for every picture.
const CLUTTER: &[&str] = &["__MACOSX", "@eaDir", "__pycache__", "$RECYCLE.BIN"];

/// The visible entries of one folder.
#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
}

impl Reader {
    /// The entries of a folder that is `depth` levels below the one that the user named.
    pub(super) fn list(&self, folder: &Path, depth: usize) -> Result<Listing> {
        let named = |error: std::io::Error| Error::from(error).in_file(folder);
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder).map_err(named)? {
            let entry = entry.map_err(named)?;
            entries.push((
                entry.file_name().to_string_lossy().into_owned(),
                entry.path(),
                entry.file_type().map_err(named)?,
            ));
        }
        entries.sort_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
        let mut listing = Listing::default();
        for (name, path, kind) in entries {
            let target = if kind.is_symlink() {
                path.metadata().map_or(kind, |target| target.file_type())
            } else {
                kind
            };
            let is_hidden = name.starts_with('.') || CLUTTER.contains(&name.as_str());
            if is_hidden
                || self.exclude.has(&path, depth + 1)
                || kind.is_symlink() && target.is_dir() && leads_back(&path)
            {
                self.log().skipped.push(path);
            } else if target.is_dir() {
                listing.folders.push(path);
            } else if target.is_file() || target.is_symlink() {
                // A broken link stays in, so that a missing picture is reported.
                listing.files.push(path);
            } else {
                self.log().skipped.push(path);
            }
        }
        Ok(listing)
    }

    /// A file itself, or every file at any depth in a folder. Each inner folder is a track.
    pub(crate) fn files(&self, location: &Location) -> Result<Vec<Location>> {
        if !location.path.is_dir() {
            return Ok(vec![location.clone()]);
        }
        let mut found = Vec::new();
        self.walk(location, &location.path, 0, &mut HashSet::new(), &mut found)?;
        Ok(found)
    }

    fn walk(
        &self,
        root: &Location,
        folder: &Path,
        depth: usize,
        seen: &mut HashSet<PathBuf>,
        found: &mut Vec<Location>,
    ) -> Result<()> {
        limits::check("the depth of folders", depth, limits::FOLDER_DEPTH)
            .map_err(|error| error.in_file(&root.path))?;
        let Listing { files, folders } = self.list(folder, depth + usize::from(root.found))?;
        let inner = folder
            .strip_prefix(&root.path)
            .ok()
            .filter(|_| depth > 0)
            .map(|inner| inner.to_string_lossy().into_owned());
        let track = root.track.clone().or(inner);
        found.extend(files.into_iter().map(|path| Location {
            path,
            track: track.clone(),
            found: true,
            ..root.clone()
        }));
        for folder in folders {
            // Links can reach one folder by exponentially many paths.
            if seen.insert(folder.canonicalize()?) {
                self.tolerate(self.walk(root, &folder, depth + 1, seen, found))?;
            }
        }
        Ok(())
    }
}

/// Whether a link points at a folder that holds it. Following it would loop, or reach other identities.
fn leads_back(link: &Path) -> bool {
    let target = link.canonicalize();
    target.is_ok_and(|target| {
        link.ancestors().skip(1).any(|above| {
            above.join(".").canonicalize().is_ok_and(|above| above.starts_with(&target))
        })
    })
}
