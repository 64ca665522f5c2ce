//! A picture with its finds boxed and numbered, beside what each matched.

use base64::Engine;
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;

use super::{Block, Report, Thumbnail};
use crate::error::Result;
use crate::find::Found;
use crate::frame::Picture;
use crate::gallery::Gallery;
use crate::text::counted;

/// Past this a page is too heavy to open.
const SCENES: usize = 200;
const LONGEST_SIDE: f64 = 1400.0;
const QUALITY: u8 = 85;

pub(super) struct Scene {
    pub name: String,
    pub details: String,
    /// A JPEG file in base 64.
    pub data: String,
    pub finds: Vec<Mark>,
}

pub(super) struct Mark {
    /// The style sheet's class: `named` or `unknown`.
    pub kind: &'static str,
    /// Its box, in per cent of the picture.
    pub place: [f64; 4],
    pub caption: String,
    pub confidence: f64,
    pub crop: Thumbnail,
    pub portraits: Vec<usize>,
}

impl Report {
    /// Adds a picture with what `gallery` found in it.
    pub fn add_finds(
        &mut self,
        name: &str,
        picture: &Picture<'_>,
        finds: &[Found],
        gallery: &Gallery,
    ) -> Result<()> {
        self.scenes += 1;
        if self.scenes == SCENES + 1 {
            self.add_text(&format!("Only the first {SCENES} pictures are shown."));
        }
        if self.scenes > SCENES {
            return Ok(());
        }
        let size = picture.size();
        let sides = [size.width as f64, size.height as f64];
        let mut marks = Vec::new();
        for found in finds {
            let labels = found.label.iter().chain(found.matches.iter().map(|other| &other.label));
            let numbers = found.region.to_array();
            marks.push(Mark {
                kind: if found.label.is_some() { "named" } else { "unknown" },
                place: std::array::from_fn(|at| 100.0 * numbers[at] / sides[at % 2]),
                caption: found.caption(),
                confidence: found.confidence,
                crop: Thumbnail::of(&found.crop, String::new(), 32)?,
                portraits: labels
                    .map(|label| self.portrait(gallery, label))
                    .collect::<Result<_>>()?,
            });
        }
        let shown = picture
            .at_size(size.scaled((LONGEST_SIDE / sides[0].max(sides[1])).min(1.0)))
            .with_channels(3);
        let (mut jpeg, bytes) =
            (Vec::new(), shown.in_bytes(picture.black_and_white()).collect::<Vec<_>>());
        JpegEncoder::new_with_quality(&mut jpeg, QUALITY)
            .encode(
                &bytes,
                shown.size().width as u32,
                shown.size().height as u32,
                ExtendedColorType::Rgb8,
            )
            .map_err(std::io::Error::other)?;
        self.blocks.push(Block::Scene(Scene {
            name: name.to_owned(),
            details: format!("{size} · {}", counted(finds.len(), "find")),
            data: base64::engine::general_purpose::STANDARD.encode(jpeg),
            finds: marks,
        }));
        Ok(())
    }
}
