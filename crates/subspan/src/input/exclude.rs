//! Globs of files and folders to pass over.

use std::path::{Component, Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Error, Result};

/// Globs match what lies below the folder or table that the user named, and never the folders above
/// it, unless they spell one out.
#[derive(Debug)]
pub(super) struct Exclusions {
    below: GlobSet,
    whole_path: GlobSet,
}

impl Exclusions {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid = |error: globset::Error| {
            let pattern = format!("{:?}", error.glob().unwrap_or_default());
            Error::invalid("the pattern to exclude", pattern, format!("a glob ({})", error.kind()))
        };
        let mut below = GlobSetBuilder::new();
        let mut whole_path = GlobSetBuilder::new();
        for pattern in patterns.iter().map(|pattern| pattern.trim_end_matches('/')) {
            let at_any_depth = format!("**/{pattern}");
            let glob = GlobBuilder::new(&at_any_depth).literal_separator(true).build();
            below.add(glob.map_err(invalid)?);
            if pattern.split_once('/').is_some_and(|(first, _)| !first.contains(['*', '?'])) {
                whole_path.add(Glob::new(pattern).map_err(invalid)?);
                whole_path.add(Glob::new(&at_any_depth).map_err(invalid)?);
            }
        }
        Ok(Self {
            below: below.build().map_err(invalid)?,
            whole_path: whole_path.build().map_err(invalid)?,
        })
    }

    /// Whether to pass over `path`, whose last `depth` parts lie below what the user named.
    pub fn has(&self, path: &Path, depth: usize) -> bool {
        if self.below.is_empty() {
            return false;
        }
        let parts: Vec<Component<'_>> = path.components().collect();
        let inner: PathBuf = parts[parts.len().saturating_sub(depth)..].iter().collect();
        // `*/old/*` expects a folder before `old`: the one that was named, whatever it is called.
        let inner = Path::new("\0").join(inner);
        let mut levels = inner.ancestors().take(depth);
        self.whole_path.is_match(path) || levels.any(|level| self.below.is_match(level))
    }
}
