//! `subspan list`, `remove`, `rename`, `merge` and `export`.

use std::path::PathBuf;

use serde_json::json;
use subspan::text::counted;
use subspan::{Entry, Gallery, Options};

use super::enroll::describe;
use crate::terminal::Terminal;
use crate::usage;

/// Show a gallery's identities
#[derive(clap::Args)]
#[command(after_help = "Example:\n  subspan list parts.subspan --json")]
pub struct List {
    /// The gallery file
    gallery: PathBuf,
    /// Show each picture, with the ID that `remove --sample` takes
    #[arg(long)]
    samples: bool,
}

impl List {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let gallery = Gallery::open(&self.gallery)?;
        if self.samples {
            return list_samples(&gallery, terminal);
        }
        let entries = gallery.list()?;
        if terminal.wants_json {
            return Ok(entries.iter().try_for_each(|entry| terminal.json(entry))?);
        }
        let row = |entry: &Entry| {
            let basis = if entry.rank > 0 {
                format!(", a basis of rank {}", entry.rank)
            } else {
                String::new()
            };
            vec![entry.label.clone(), entry.samples.to_string(), format!("{}{basis}", entry.shape)]
        };
        terminal.table(
            &["LABEL", "SAMPLES", "STORED AS"],
            &entries.iter().map(row).collect::<Vec<_>>(),
        )?;
        let samples = counted(entries.iter().map(|entry| entry.samples).sum(), "sample");
        let calibration =
            gallery.calibration()?.map_or(String::new(), |saved| format!("; {saved}"));
        Ok(terminal.line(format_args!(
            "{}, {samples}; {}{calibration}",
            counted(entries.len(), "identity"),
            gallery.settings()
        ))?)
    }
}

fn list_samples(gallery: &Gallery, terminal: &mut Terminal) -> anyhow::Result<()> {
    let entries = gallery.samples()?;
    if terminal.wants_json {
        return Ok(entries.iter().try_for_each(|entry| terminal.json(entry))?);
    }
    let rows = entries.into_iter().map(|entry| vec![entry.label, entry.sample, entry.source]);
    Ok(terminal.table(&["LABEL", "SAMPLE", "SOURCE"], &Vec::from_iter(rows))?)
}

/// Remove identities or single pictures, leaving no trace of them in the file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan remove parts.subspan bolt \"wing nut\"
  subspan remove parts.subspan --sample 5d41402abc4b2a76")]
pub struct Remove {
    /// The gallery file
    gallery: PathBuf,
    /// The identities; if one is unknown, none is removed
    #[arg(value_name = "LABEL", required_unless_present = "sample")]
    labels: Vec<String>,
    /// Remove pictures instead, by the IDs that `list --samples` and `audit` give
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with = "labels")]
    sample: Vec<String>,
}

impl Remove {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let mut gallery = Gallery::open(&self.gallery)?;
        let removed = if self.sample.is_empty() {
            gallery.remove(&self.labels).map(|()| self.labels)?
        } else {
            gallery.remove_samples(&self.sample).map(|()| self.sample)?
        };
        Ok(terminal.result(
            &json!({ "removed": removed }),
            format_args!("Removed {}", removed.join(", ")),
        )?)
    }
}

/// Give an identity another label
#[derive(clap::Args)]
#[command(after_help = "Example:\n  subspan rename parts.subspan bolt \"M8 bolt\"")]
pub struct Rename {
    /// The gallery file
    gallery: PathBuf,
    /// Its label now
    old: String,
    /// A label that no other identity has
    #[arg(value_parser = subspan::canonical_label)]
    new: String,
}

impl Rename {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        Gallery::open(&self.gallery)?.rename(&self.old, &self.new)?;
        Ok(terminal.result(
            &json!({ "old": self.old, "new": self.new }),
            format_args!("Renamed {} to {}", self.old, self.new),
        )?)
    }
}

/// Add other galleries to one, exactly as if their pictures had been enrolled in it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  subspan merge all.subspan line1.subspan line2.subspan")]
pub struct Merge {
    /// The gallery to add to, which is created if there is none
    gallery: PathBuf,
    /// Galleries with the same settings; they are not changed
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
}

impl Merge {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let sources = self.sources.iter().map(Gallery::open).collect::<Result<Vec<_>, _>>()?;
        let mut gallery = Gallery::open_or_create(&self.gallery, sources[0].settings())?;
        let merged = gallery.merge(&sources.iter().collect::<Vec<_>>())?;
        gallery.warnings_after(&merged)?.iter().for_each(|warning| terminal.warning(warning));
        Ok(terminal.result(
            &merged,
            format_args!("Merged {} into {}", describe(merged), self.gallery.display()),
        )?)
    }
}

/// Write a gallery's pictures out as folders, or its subspaces as .npy files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan export parts.subspan copy/
  subspan export parts.subspan bases/ bolt nut --bases --rank 6 --center")]
pub struct Export {
    /// The gallery file
    gallery: PathBuf,
    /// A new or empty folder
    dir: PathBuf,
    /// The identities to write [default: all]
    #[arg(value_name = "LABEL")]
    labels: Vec<String>,
    /// Write one (rank, height, width) basis for each identity, and no pictures
    #[arg(long)]
    bases: bool,
    /// The most directions in a basis [default: 6, or all of an imported one]
    #[arg(long, value_name = "D", requires = "bases")]
    rank: Option<usize>,
    /// Subtract each identity's mean before fitting
    #[arg(long, alias = "centre", requires = "bases")]
    center: bool,
}

impl Export {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let fitting = Options { rank: self.rank, center: self.center, ..Options::default() };
        fitting.check().map_err(usage)?;
        let exported = subspan::input::export(
            &Gallery::open(&self.gallery)?,
            &self.dir,
            &self.labels,
            self.bases.then_some(&fitting),
        )?;
        let (identities, files) =
            (counted(exported.identities, "identity"), counted(exported.files, "file"));
        Ok(terminal.result(
            &exported,
            format_args!(
                "Exported {identities} as {files} and a manifest in {}",
                self.dir.display()
            ),
        )?)
    }
}
