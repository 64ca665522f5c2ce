//! Doubtful pictures beside those that they are held against, and groups of unlabelled things.

use std::path::Path;

use super::{Block, Report, Row, Thumbnail};
use crate::audit::{Doubt, DoubtKind};
use crate::error::Result;
use crate::gallery::{Gallery, SampleEntry};
use crate::query::Query;
use crate::text::counted;

/// Past these a page is too heavy to open.
const PANELS: usize = 1000;
const THINGS_SHOWN: usize = 5000;
const THINGS_A_GROUP: usize = 100;
const FELLOWS_SHOWN: usize = 5;
const PICTURE_SIDE: usize = 64;

impl Report {
    /// Adds what an [audit](Gallery::audit) of `gallery` found.
    pub fn add_doubts(&mut self, doubts: &[Doubt], gallery: &Gallery) -> Result<()> {
        if doubts.is_empty() {
            self.add_text("Nothing looks wrong.");
        }
        for kind in doubts.chunk_by(|a, b| a.kind == b.kind) {
            let most = PANELS / DoubtKind::ALL.len();
            let part = if kind.len() > most {
                format!(", of which the first {most} are shown")
            } else {
                String::new()
            };
            self.blocks.push(Block::Heading(format!("{}: {}{part}", kind[0].kind, kind.len())));
            for doubt in kind.iter().take(most) {
                let title = doubt.to_string();
                self.blocks.push(Block::Strips { title, rows: rows_of(doubt, gallery)? });
            }
        }
        Ok(())
    }

    /// Adds the groups that [`group`](crate::group) made of some `things`, which have these `names`.
    pub fn add_groups(
        &mut self,
        groups: &[Vec<usize>],
        things: &[Query],
        names: &[String],
    ) -> Result<()> {
        let (several, single) = groups.split_at(groups.partition_point(|group| group.len() > 1));
        let alone = single.concat();
        self.add_text(&format!(
            "{} in {}, and {} like no other. A track is shown by its middle frame.",
            counted(things.len() - alone.len(), "thing"),
            counted(several.len(), "group"),
            alone.len()
        ));
        let titled =
            several.iter().zip(1..).map(|(group, number)| (format!("Group {number}"), &group[..]));
        let mut room = THINGS_SHOWN;
        for (title, group) in titled.chain([("Like no other".to_owned(), &alone[..])]).take(PANELS)
        {
            let shown = &group[..group.len().min(THINGS_A_GROUP).min(room)];
            room -= shown.len();
            let thumbnail = |&thing: &usize| {
                let frames = things[thing].frames();
                let name =
                    Path::new(&names[thing]).file_name().unwrap_or_default().display().to_string();
                Some(Thumbnail::of(frames.get(frames.len() / 2)?, name, PICTURE_SIDE))
            };
            let thumbnails = shown.iter().filter_map(thumbnail).collect::<Result<_>>()?;
            let name = if shown.len() < group.len() {
                format!("The first {}", shown.len())
            } else {
                String::new()
            };
            if !group.is_empty() {
                let title = format!("{title}: {}", group.len());
                self.blocks.push(Block::Strips { title, rows: vec![Row { name, thumbnails }] });
            }
        }
        Ok(())
    }
}

fn rows_of(doubt: &Doubt, gallery: &Gallery) -> Result<Vec<Row>> {
    let pictures = |name: String, label: &str, is_wanted: &dyn Fn(&Option<String>) -> bool| {
        let identity = gallery.identity(label)?;
        let all = identity.by_source().into_iter();
        let wanted = all.filter(|sample| is_wanted(&Some(SampleEntry::of(label, sample).sample)));
        let wanted = Vec::from_iter(wanted);
        let shown = wanted.len().min(FELLOWS_SHOWN);
        let thumbnails = (0..shown)
            .map(|place| wanted[place * wanted.len() / shown])
            .map(|sample| Thumbnail::of(&sample.frame(), sample.source().to_owned(), PICTURE_SIDE));
        Ok(Row { name, thumbnails: thumbnails.collect::<Result<_>>()? })
    };
    let Doubt { label, sample, other, other_sample, .. } = doubt;
    let mut rows = Vec::new();
    if let Some(id) = sample {
        rows.push(pictures(format!("Sample {id}"), label, &|each| each == sample));
    }
    match (other, other_sample) {
        (Some(other), Some(id)) => {
            rows.push(pictures(format!("Sample {id}"), other, &|each| each == other_sample))
        }
        _ => {
            for label in [label].into_iter().chain(other) {
                rows.push(pictures(label.clone(), label, &|each| each != sample));
            }
        }
    }
    rows.into_iter().collect()
}
