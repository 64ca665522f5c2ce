//! `subspan audit` and `subspan group`.

use std::path::PathBuf;

use serde_json::json;
use subspan::input::{ReadOptions, Reader};
use subspan::report::Report;
use subspan::text::counted;
use subspan::{Doubt, Gallery, Settings};

use super::groups_of;
use crate::arguments::ReportTo;
use crate::flags::{Flags, Pictures};
use crate::terminal::Terminal;
use crate::usage;

/// Look for mistakes in a gallery; it is not changed
///
/// It lists pictures that look mislabelled, near copies, identities that cannot be told apart, and
/// pictures that are framed unlike the rest. Remove a picture with `remove --sample ID`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  subspan audit parts.subspan --report doubts.html")]
pub struct Audit {
    /// The gallery file
    gallery: PathBuf,
    #[command(flatten)]
    report: ReportTo,
}

impl Audit {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let page = self.report.checked()?;
        let gallery = Gallery::open(&self.gallery)?;
        let doubts = gallery.audit()?;
        if let Some(path) = page {
            let mut page = Report::new(&format!("Audit of {}", self.gallery.display()));
            page.add_doubts(&doubts, &gallery)?;
            page.save(&path)?;
        }
        if terminal.wants_json {
            return Ok(doubts.iter().try_for_each(|doubt| terminal.json(doubt))?);
        }
        if doubts.is_empty() {
            return Ok(terminal.line("Nothing looks wrong")?);
        }
        let row = |Doubt { kind, label, sample, source, detail, .. }: Doubt| {
            vec![
                kind.to_string(),
                label,
                sample.unwrap_or_default(),
                source.unwrap_or_default(),
                detail,
            ]
        };
        let rows = Vec::from_iter(doubts.into_iter().map(row));
        Ok(terminal.table(&["KIND", "LABEL", "SAMPLE", "SOURCE", "DOUBT"], &rows)?)
    }
}

/// Sort unlabelled crops or tracks into likely identities; no file is moved or changed
///
/// Each file in a folder is a crop, and each folder or video in it is a track. Enrol a group with
/// `enroll --label NAME` and its paths.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan group crops/ --report groups.html
  subspan group unknown/ --turn any --json     the tracks that watch --save-unknown saved")]
pub struct Group {
    /// Folders of crops and tracks
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Take each file at any depth as a crop of its own
    #[arg(long)]
    each: bool,
    /// Pass over files and folders that match, such as '*.bad'; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    report: ReportTo,
    #[command(flatten)]
    pictures: Flags<Pictures>,
}

impl Group {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let settings = self.pictures.over(Settings::default())?;
        let reading = ReadOptions { exclude: self.exclude, ..ReadOptions::default() };
        let reader = Reader::new(settings, reading).map_err(usage)?;
        let page = self.report.checked()?;
        let list = if self.each { Reader::query_per_file } else { Reader::query_per_entry };
        let listed = groups_of(&self.folders, terminal, |folder| list(&reader, folder));
        let read = reader.things(&listed)?.into_iter();
        let (names, things): (Vec<_>, Vec<_>) =
            read.map(|(place, thing)| (listed[place].name.clone(), thing)).unzip();
        terminal.log(&reader.take_log());
        let groups = subspan::group(&things, &settings)?;
        if let Some(path) = page {
            let mut page = Report::new("Likely identities");
            page.add_groups(&groups, &things, &names)?;
            page.save(&path)?;
        }
        for (group, number) in groups.iter().zip(1..) {
            let paths = Vec::from_iter(group.iter().map(|&thing| &names[thing]));
            if terminal.wants_json {
                terminal.json(&json!({ "group": number, "paths": paths }))?;
            } else {
                terminal
                    .line(format_args!("Group {number}, {}:", counted(paths.len(), "thing")))?;
                paths.iter().try_for_each(|path| terminal.line(format_args!("  {path}")))?;
            }
        }
        Ok(())
    }
}
