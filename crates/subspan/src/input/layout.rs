//! What a folder or a table means: which sources make which identity or query.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::{Format, Opened, has_picture_extension, read_bounded};
use super::folder::Listing;
use super::sequence::Sequence;
use super::table::{Manifest, ManifestRow};
use super::{Group, Location, Reader, Source, Warning};
use crate::error::{Error, FileFault, Result};

/// Folders with these names are parts of a data set, not identities.
const SPLITS: &[&str] = &[
    "train",
    "training",
    "test",
    "testing",
    "val",
    "valid",
    "validation",
    "gallery",
    "query",
    "queries",
    "probe",
];

impl Reader {
    /// One identity for each sub-folder, and for each `.npy` basis beside them.
    pub fn by_sub_folder(&self, root: &Path) -> Result<Vec<Group<'static>>> {
        let Listing { files, folders } = self.list(root, 0)?;
        let (bases, loose): (Vec<_>, Vec<_>) =
            files.into_iter().filter(|file| self.is_content(file)).partition(|file| is_basis(file));
        if folders.is_empty() && bases.is_empty() {
            return Err(Error::from(FileFault::NoSubFolders).in_file(root));
        }
        if !loose.is_empty() {
            self.log()
                .warnings
                .push(Warning::Loose { folder: root.to_owned(), count: loose.len() });
        }
        if !self.options.nested {
            self.check_level(root, &folders)?;
        }
        let mut groups = Vec::new();
        for path in folders.into_iter().chain(bases) {
            let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
            let label = self.tolerate(label(name.unwrap_or_default(), &path))?;
            groups.extend(label.map(|name| Group {
                name,
                sources: vec![Source::Path(Location { path, found: true, ..Location::default() })],
            }));
        }
        Ok(groups)
    }

    /// Folders of folders are either a level too high, or identities with tracks. Inner names that
    /// recur, such as `day` and `night`, speak for tracks.
    fn check_level(&self, root: &Path, folders: &[PathBuf]) -> Result<()> {
        let mut inner = Vec::new();
        for folder in folders {
            let listing = self.list(folder, 1).unwrap_or_default();
            if listing.files.iter().any(|file| holds_content(file)) {
                return Ok(());
            }
            inner.push((folder, listing.folders));
        }
        let Some((widest, _)) = inner
            .iter()
            .rev()
            .max_by_key(|(_, inner)| inner.len())
            .filter(|(_, inner)| inner.len() > 1)
        else {
            return Ok(());
        };
        let names: Vec<_> =
            inner.iter().flat_map(|(_, inner)| inner).map(|folder| folder.file_name()).collect();
        let names_recur = 3 * names.iter().collect::<HashSet<_>>().len() <= 2 * names.len();
        let is_split = |folder: &Path| {
            folder
                .file_name()
                .is_some_and(|name| SPLITS.iter().any(|split| name.eq_ignore_ascii_case(split)))
        };
        if !names_recur || inner.iter().any(|(folder, _)| is_split(folder)) {
            return Err(Error::from(FileFault::TooHigh(widest.to_path_buf())).in_file(root));
        }
        self.log().warnings.push(Warning::OnlyFolders(widest.to_path_buf()));
        Ok(())
    }

    /// One identity for each file at any depth, labelled by its path in `root` without the extension.
    pub fn identity_per_file(&self, root: &Path) -> Result<Vec<Group<'static>>> {
        let mut groups = Vec::new();
        for file in self.content_files(root)? {
            let inner = file
                .path
                .strip_prefix(root)
                .ok()
                .filter(|inner| *inner != Path::new(""))
                .or(file.path.file_name().map(Path::new));
            let inner = inner.unwrap_or(&file.path);
            // `subject01.happy` has no extension to lose.
            let name = if has_picture_extension(inner) {
                inner.with_extension("")
            } else {
                inner.to_owned()
            };
            let label = self.tolerate(label(name.as_os_str(), &file.path))?;
            groups.extend(label.map(|name| Group { name, sources: vec![Source::Path(file)] }));
        }
        Ok(groups)
    }

    /// One query for each file at any depth, named by its path.
    pub fn query_per_file(&self, root: &Path) -> Result<Vec<Group<'static>>> {
        let group = |file: Location| Group {
            name: file.path.display().to_string(),
            sources: vec![Source::Path(file)],
        };
        Ok(self.content_files(root)?.into_iter().map(group).collect())
    }

    /// One query for each file and each folder directly in `root`, named by its path. A folder is a track.
    pub fn query_per_entry(&self, root: &Path) -> Result<Vec<Group<'static>>> {
        if !root.is_dir() {
            return self.query_per_file(root);
        }
        let Listing { files, folders } = self.list(root, 0)?;
        let entries =
            folders.into_iter().chain(files.into_iter().filter(|file| self.is_content(file)));
        let groups = Vec::from_iter(entries.map(|path| Group {
            name: path.display().to_string(),
            sources: vec![Source::Path(Location { path, found: true, ..Location::default() })],
        }));
        if groups.is_empty() { Err(Error::NoPictures.in_file(root)) } else { Ok(groups) }
    }

    /// One identity for each label in some tables.
    pub fn identities_in_manifests(&self, tables: &[PathBuf]) -> Result<Vec<Group<'static>>> {
        self.group_rows(tables, true, |_, row| row.label.clone())
    }

    /// One query for each track in some tables, or for each row that has no track.
    pub fn queries_in_manifests(&self, tables: &[PathBuf]) -> Result<Vec<Group<'static>>> {
        // Track numbers often start again for each label and each table.
        self.group_rows(tables, false, |table, row| {
            let label = row.label.as_ref().map_or(String::new(), |label| format!("{label}/"));
            row.location.track.as_ref().map(|track| format!("{}#{label}{track}", table.display()))
        })
    }

    /// `name_of` gives the name of a row's group, or `None` for a row that stands alone.
    fn group_rows(
        &self,
        tables: &[PathBuf],
        needs_labels: bool,
        name_of: impl Fn(&Path, &ManifestRow) -> Option<String>,
    ) -> Result<Vec<Group<'static>>> {
        let (mut groups, mut places): (Vec<Group<'_>>, HashMap<String, usize>) = Default::default();
        for table in tables {
            for row in self.tolerate(self.manifest(table, needs_labels))?.unwrap_or_default() {
                let name = name_of(table, &row);
                let place = name
                    .clone()
                    .map_or(groups.len(), |name| *places.entry(name).or_insert(groups.len()));
                if place == groups.len() {
                    groups.push(Group {
                        name: name.unwrap_or_else(|| row.location.path.display().to_string()),
                        sources: Vec::new(),
                    });
                }
                groups[place].sources.push(Source::Path(row.location));
            }
        }
        Ok(groups)
    }

    /// A table's rows, with the paths at which their files are.
    fn manifest(&self, table: &Path, needs_labels: bool) -> Result<Vec<ManifestRow>> {
        let Manifest { rows, first_frame, remarks } = read_bounded(table)
            .and_then(|bytes| {
                Manifest::parse(&bytes, &self.options.columns, self.options.origin, needs_labels)
            })
            .map_err(|error| error.in_file(table))?;
        remarks.into_iter().for_each(|remark| self.log().remark(table, remark));
        let shared: Arc<Path> = table.into();
        let mut sequences: HashMap<PathBuf, Sequence> = HashMap::new();
        let mut kept = Vec::new();
        for mut row in rows {
            let location = &mut row.location;
            // An absolute path says nothing of what lies below the table but its file.
            let depth = if location.path.is_absolute() { 1 } else { location.path.iter().count() };
            location.path = table.parent().unwrap_or(table).join(&location.path);
            location.row = Some((shared.clone(), row.line));
            if self.exclude.has(&location.path, depth) {
                self.log().skipped.push(row.location.path);
                continue;
            }
            if let Some(place) = location.frame.filter(|_| location.path.is_dir()) {
                if !sequences.contains_key(&location.path) {
                    sequences.insert(location.path.clone(), self.sequence(&location.path)?);
                }
                let sequence = &sequences[&location.path];
                let found = sequence.frame(place + first_frame, sequence.usual_shift(first_frame));
                match self
                    .tolerate(found.map_err(|error| error.on_line(row.line).in_file(table)))?
                {
                    Some(file) => location.path = file.to_owned(),
                    None => continue,
                }
            }
            kept.push(row);
        }
        Ok(kept)
    }

    pub(crate) fn content_files(&self, root: &Path) -> Result<Vec<Location>> {
        let files = self.files(&Location { path: root.to_owned(), ..Location::default() })?;
        let files: Vec<Location> =
            files.into_iter().filter(|file| !file.found || self.is_content(&file.path)).collect();
        if files.is_empty() { Err(Error::NoPictures.in_file(root)) } else { Ok(files) }
    }

    /// Like `holds_content`, and logs what does not.
    pub(crate) fn is_content(&self, file: &Path) -> bool {
        holds_content(file) || {
            self.log().skipped.push(file.to_owned());
            false
        }
    }
}

/// Whether a file is, or claims to be, a picture, a video or a basis.
fn holds_content(file: &Path) -> bool {
    has_picture_extension(file)
        || Opened::new(file).is_ok_and(|opened| opened.format != Format::Other)
}

fn is_basis(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// A lossy name could make two folders one identity.
fn label(name: &OsStr, path: &Path) -> Result<String> {
    let name = name.to_str().ok_or(FileFault::NameNotUnicode.into());
    name.and_then(|name| crate::canonical_label(&name.replace(std::path::MAIN_SEPARATOR, "/")))
        .map_err(|error| error.in_file(path))
}
