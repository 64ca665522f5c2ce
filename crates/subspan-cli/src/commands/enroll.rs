//! `subspan enroll`.

use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;
use subspan::input::{Group, Source, Tracking};
use subspan::text::counted;
use subspan::{Enrolled, Gallery, GalleryFault, Identity, Settings};

use super::groups_of;
use crate::arguments::Reading;
use crate::flags::{Flags, Pictures};
use crate::terminal::Terminal;
use crate::usage;

/// Add pictures to a gallery, which is created if there is none
///
/// The gallery keeps a small copy of each picture. The options under "Pictures" are stored when it
/// is created, and then apply to its queries too; --detail is 64 unless given.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan enroll parts.subspan photos/                    one identity for each sub-folder
  subspan enroll icons.subspan --each icons/              one identity for each file
  subspan enroll belt.subspan photos/ --cut-out --turn any   things that lie on anything, at any angle
  subspan enroll parts.subspan --label bolt a.jpg b.mp4   one identity from files, folders or videos
  subspan enroll signs.subspan --manifest signs/*.csv     labels and boxes from tables
  subspan enroll parts.subspan --label clip belt.mp4 --boxes tracks.txt --track 7")]
pub struct Enroll {
    /// The gallery file
    gallery: PathBuf,
    /// Folders with a sub-folder for each identity; or what --each or --label reads
    #[arg(value_name = "PATH", required_unless_present = "manifest")]
    paths: Vec<PathBuf>,
    /// Make one identity of each file, named after it
    #[arg(long, conflicts_with = "label")]
    each: bool,
    /// Make one identity of all the paths
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, value_parser = subspan::canonical_label)]
    label: Option<String>,
    /// Read paths, labels and boxes from tables
    #[arg(long, value_name = "FILE.csv", num_args = 1.., conflicts_with_all = ["paths", "each", "label"])]
    manifest: Vec<PathBuf>,
    /// A tracker's file, or folder of YOLO labels; PATH is its video or folder of frames
    #[arg(long, value_name = "FILE", requires_all = ["label", "track"])]
    boxes: Option<PathBuf>,
    /// The id of a track in --boxes that shows the identity; may be repeated
    #[arg(long, value_name = "ID", requires = "boxes")]
    track: Vec<i64>,
    /// The box file's number for the first frame or picture, where --origin does not say it
    #[arg(long, value_name = "N", requires = "boxes")]
    first_frame: Option<usize>,
    /// Read everything and say what would be enrolled, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pictures: Flags<Pictures>,
    #[command(flatten)]
    reading: Reading,
}

impl Enroll {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let given = self.pictures.over(Settings::default())?;
        given.check().map_err(usage)?;
        if self.boxes.is_some() && self.paths.len() > 1 {
            return Err(usage("--boxes goes with one video or one folder of frames"));
        }
        let mut gallery = Gallery::open_or_create(&self.gallery, given)?;
        let stored = gallery.settings();
        let wanted = self.pictures.over(stored)?;
        if stored != wanted {
            return Err(usage(GalleryFault::OtherSettings {
                stored: stored.to_string(),
                given: wanted.to_string(),
            }));
        }
        let reader = self.reading.reader(stored)?;
        let groups = match self.label.clone() {
            Some(_) if self.boxes.is_some() => Vec::new(),
            Some(name) => {
                vec![Group { name, sources: self.paths.iter().map(Source::path).collect() }]
            }
            None if !self.manifest.is_empty() => reader.identities_in_manifests(&self.manifest)?,
            None if self.each => {
                groups_of(&self.paths, terminal, |folder| reader.identity_per_file(folder))
            }
            None => groups_of(&self.paths, terminal, |folder| reader.by_sub_folder(folder)),
        };
        let mut identities = reader.identities(&groups)?;
        if let (Some(label), Some(boxes)) = (self.label, &self.boxes) {
            let tracking = Tracking { video: &self.paths[0], boxes, first_frame: self.first_frame };
            identities.push((label, reader.identity_in_tracks(tracking, &self.track)?));
        }
        let log = reader.take_log();
        terminal.log(&log);
        if identities.is_empty() {
            bail!("nothing was enrolled, as no usable picture was found");
        }
        if self.dry_run {
            return preview(&identities, terminal);
        }
        let enrolled = gallery.enroll_many(identities)?;
        gallery.warnings_after(&enrolled)?.iter().for_each(|warning| terminal.warning(warning));
        let mut summary = json!(enrolled);
        (summary["failed"], summary["skipped"]) =
            (json!(log.failures.len()), json!(log.skipped.len()));
        let others = if terminal.has_failed() {
            "Apart from the errors above, enrolled"
        } else {
            "Enrolled"
        };
        Ok(terminal.result(
            &summary,
            format_args!("{others} {} in {}", describe(enrolled), self.gallery.display()),
        )?)
    }
}

pub fn describe(enrolled: Enrolled) -> String {
    let duplicates = if enrolled.duplicates > 0 {
        format!(", leaving out {}", counted(enrolled.duplicates, "duplicate"))
    } else {
        String::new()
    };
    format!(
        "{} of {} ({} new{duplicates})",
        counted(enrolled.samples, "picture"),
        counted(enrolled.identities, "identity"),
        enrolled.new_identities
    )
}

fn preview(identities: &[(String, Identity)], terminal: &mut Terminal) -> anyhow::Result<()> {
    if terminal.wants_json {
        identities.iter().try_for_each(|(label, identity)| {
            terminal.json(&json!({ "label": label, "samples": identity.samples().len() }))
        })?;
    } else {
        let rows: Vec<_> = identities
            .iter()
            .map(|(label, identity)| vec![label.clone(), identity.samples().len().to_string()])
            .collect();
        terminal.table(&["LABEL", "SAMPLES"], &rows)?;
    }
    terminal.note("this was a dry run; nothing was changed");
    Ok(())
}
