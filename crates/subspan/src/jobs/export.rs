//! Writes a gallery back out as folders of pictures, or as bases.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::keepsake::png_of;
use super::staging::Staging;
use crate::error::{Error, Result};
use crate::frame::Settings;
use crate::gallery::Gallery;
use crate::identity::{Identity, canonical_label};
use crate::input::decode::{has_picture_extension, write_basis};
use crate::method::cross_scale::subspace_of;
use crate::options::Options;
use crate::parallel;
use crate::text::for_spreadsheet;

const MANIFEST: &str = "manifest.csv";
const NAME_BYTES: usize = 120;
const DEVICE_NAMES: &[&str] = &["con", "prn", "aux", "nul"];

/// What an export wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// Identities written.
    pub identities: usize,
    /// Their pictures and bases.
    pub files: usize,
}

/// Writes the identities with these `labels`, or all, into a new or empty `folder`.
///
/// Each becomes a sub-folder of PNG files, named after their sources, or a `.npy` file if it is a basis or if `bases` says how
/// to fit one. Names are made safe for any file system; `manifest.csv` has the exact labels.
/// An export that fails or is killed can be run again into the same folder.
pub fn export(
    gallery: &Gallery,
    folder: &Path,
    labels: &[String],
    bases: Option<&Options>,
) -> Result<Exported> {
    bases.map_or(Ok(()), Options::check)?;
    let labels =
        labels.iter().map(|label| canonical_label(label)).collect::<Result<HashSet<_>>>()?;
    gallery.read(|catalog| {
        if let Some(unknown) =
            labels.iter().filter(|label| catalog.roster.find(label).is_none()).min()
        {
            return Err(Error::UnknownLabel(unknown.clone()));
        }
        let staging = Staging::begin(folder)?;
        let folder = staging.path();
        let mut taken = HashSet::from([MANIFEST.to_owned()]);
        let chosen = (0..catalog.len())
            .filter(|&index| labels.is_empty() || labels.contains(&catalog.entry(index).label));
        let named: Vec<_> = chosen
            .map(|index| (index, safe_name(&catalog.entry(index).label, &mut taken)))
            .collect();
        let written = parallel::map("writing", &named, |(index, name)| {
            let (entry, identity) = (catalog.entry(*index), catalog.identity(*index, usize::MAX)?);
            if bases.is_none() && entry.samples > 0 {
                return write_pictures(&identity, &gallery.settings(), folder, name);
            }
            let subspace =
                subspace_of(&identity, entry.shape, bases.unwrap_or(&Options::default()))
                    .map_err(|error| error.in_identity(&entry.label))?;
            let (mut bytes, file) = (Vec::new(), format!("{name}.npy"));
            write_basis(&subspace, &mut bytes)?;
            write_new(&folder.join(&file), &bytes).map(|()| vec![file])
        })?;
        let mut table = csv::Writer::from_writer(Vec::new());
        let rows = named.iter().zip(&written).flat_map(|((index, _), files)| {
            files.iter().map(|file| [file.as_str(), &catalog.entry(*index).label])
        });
        for row in [["path", "label"]].into_iter().chain(rows) {
            table
                .write_record(row.map(|cell| for_spreadsheet(cell).into_owned()))
                .map_err(std::io::Error::from)?;
        }
        table.flush()?;
        write_new(&folder.join(MANIFEST), table.get_ref())?;
        staging.finish()?;
        Ok(Exported { identities: named.len(), files: written.iter().map(Vec::len).sum() })
    })
}

fn write_pictures(
    identity: &Identity,
    settings: &Settings,
    folder: &Path,
    name: &str,
) -> Result<Vec<String>> {
    fs::create_dir(folder.join(name))
        .map_err(|error| Error::from(error).in_file(&folder.join(name)))?;
    let mut taken = HashSet::new();
    let named = identity.by_source().into_iter().zip(1..).map(|(sample, number)| {
        let stem = stem_of(sample.source()).unwrap_or_else(|| format!("{number:04}"));
        (sample, format!("{name}/{}.png", safe_name(&stem, &mut taken)))
    });
    parallel::map("writing", named, |(sample, file)| {
        write_new(&folder.join(&file), &png_of(sample, settings)?).map(|()| file)
    })
}

/// A source without its extension: `07` for `07.jpg`, and `clip#12` for `clip.mp4#12`.
fn stem_of(source: &str) -> Option<String> {
    let is_number = |text: &str| text.parse::<usize>().is_ok();
    let (file, frame) = source.split_at(
        source.rfind('#').filter(|at| is_number(&source[at + 1..])).unwrap_or(source.len()),
    );
    let file = Path::new(file);
    let stem = if has_picture_extension(file) { file.file_stem()? } else { file.file_name()? };
    Some(format!("{}{frame}", stem.display()))
}

pub(super) fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    File::create_new(path)
        .and_then(|mut file| file.write_all(bytes))
        .map_err(|error| Error::from(error).in_file(path))
}

/// One path component that is not hidden, and differs from those `taken` even where case is ignored.
fn safe_name(label: &str, taken: &mut HashSet<String>) -> String {
    let stem = label.split('.').next().unwrap_or_default().to_lowercase();
    let is_device = DEVICE_NAMES.contains(&stem.as_str())
        || matches!(
            stem.as_bytes(),
            [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        );
    let mut name = String::new();
    for (at, c) in label.char_indices() {
        let is_at_end = at == 0 || at + c.len_utf8() == label.len();
        if crate::text::steers_terminal(c)
            || "/\\:*?\"<>|%~".contains(c)
            || is_at_end && ". ".contains(c)
            || is_device && at == 0
        {
            name.extend(c.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        } else {
            name.push(c);
        }
        if name.len() > NAME_BYTES {
            name.push('~');
            break;
        }
    }
    let forms = |name: &str| [name.to_lowercase(), name.to_lowercase() + ".npy"];
    // A tilde of the label's own was escaped, and the count only grows, so the numbered name is free.
    let unique = if forms(&name).iter().any(|form| taken.contains(form)) {
        format!("{name}~{}", taken.len())
    } else {
        name
    };
    taken.extend(forms(&unique));
    unique
}
