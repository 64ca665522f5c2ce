//! A card for each query: its frames, enlarged, beside its best matches.

use super::{Report, Row, Thumbnail, rows, spread};
use crate::algebra::rounded;
use crate::compare::Set;
use crate::error::{Error, Result};
use crate::evaluate::{LEANS, modes};
use crate::frame::{Frame, Region};
use crate::gallery::{Answer, Gallery};
use crate::identity::Identity;
use crate::options::Options;
use crate::query::{Query, Reason};
use crate::text::counted;

/// Past this a page is too heavy to open; the rest are only counted.
const CARDS: usize = 5_000;
/// Modes are large pictures, and slow to make.
const CARDS_WITH_MODES: usize = 100;
const MATCHES_SHOWN: usize = 3;

#[derive(Default)]
pub(super) struct Tally {
    pub named: usize,
    pub unknown: usize,
    pub failed: usize,
}

impl Tally {
    pub fn total(&self) -> usize {
        self.named + self.unknown + self.failed
    }
}

#[derive(Default)]
pub(super) struct Card {
    pub name: String,
    /// The style sheet's class: `named`, `unknown` or `failed`.
    pub kind: &'static str,
    pub verdict: String,
    pub details: String,
    pub frames: Vec<Thumbnail>,
    pub matches: Vec<Candidate>,
    pub modes: Vec<Row>,
}

pub(super) struct Candidate {
    pub label: String,
    pub score: f64,
    pub portrait: usize,
}

impl Report {
    /// Adds a query with the answer that `gallery` gave it under `options`.
    pub fn add_answer(
        &mut self,
        name: &str,
        query: &Query,
        answer: &Answer,
        gallery: &Gallery,
        options: &Options,
    ) -> Result<()> {
        let (kind, count) = if answer.label.is_some() {
            ("named", &mut self.tally.named)
        } else {
            ("unknown", &mut self.tally.unknown)
        };
        *count += 1;
        if self.cards.len() >= CARDS {
            return Ok(());
        }
        let verdict = match (&answer.label, answer.reason) {
            (Some(label), _) => label,
            (None, Some(Reason::Ambiguous)) => "ambiguous",
            (None, Some(Reason::Blank)) => "unknown: blank",
            (None, Some(Reason::TooSmall)) => "unknown: too small",
            (None, _) => "unknown",
        };
        let content = if query.basis().is_some() {
            "a basis".to_owned()
        } else {
            counted(answer.frames, "frame")
        };
        let note = answer.note.map_or(String::new(), |note| format!(" · {note}"));
        let place = match (answer.region, answer.angle) {
            (Some(Region { left, top, width, height }), Some(angle)) => {
                // Formatting alone would print "-0".
                let [left, top] = [left, top].map(|at| rounded(at, 10.0));
                let angle = rounded(angle, 1.0);
                format!(
                    " · found at {left:.1}, {top:.1}, {width:.1}×{height:.1}, turned {angle:.0}°"
                )
            }
            _ => String::new(),
        };
        let details = format!(
            "confidence {:.3} · {content} of {}×{}{place}{note}",
            answer.confidence, answer.width, answer.height
        );
        let mut card = Card {
            name: name.to_owned(),
            kind,
            verdict: verdict.to_owned(),
            details,
            frames: spread(query.frames(), 32)?,
            ..Card::default()
        };
        if let Some(found) = &answer.found {
            card.frames.push(Thumbnail::of(&found.crop, "fitted".to_owned(), 32)?);
        }
        for found in answer.matches.iter().take(MATCHES_SHOWN) {
            card.matches.push(Candidate {
                label: found.label.clone(),
                score: found.score,
                portrait: self.portrait(gallery, &found.label)?,
            });
        }
        if let Some(best) = answer
            .matches
            .first()
            .filter(|_| options.method.is_cross_scale() && self.cards.len() < CARDS_WITH_MODES)
        {
            let high = gallery.subspace(&best.label, options)?;
            let low = query
                .basis()
                .map_or_else(
                    || Set::Frames(query.frames().to_vec()),
                    |basis| Set::Basis(basis.clone()),
                )
                .subspace(options)?;
            card.modes = rows(&modes(&low, &high, &options.kernel.into(), 1)?)?;
            if !self.paragraphs.iter().any(|text| text == LEANS) {
                self.add_text(LEANS);
            }
        }
        self.cards.push(card);
        Ok(())
    }

    /// Adds a query that could not be read or answered.
    pub fn add_failure(&mut self, name: &str, error: &Error) {
        self.tally.failed += 1;
        if self.cards.len() < CARDS {
            self.cards.push(Card {
                name: name.to_owned(),
                kind: "failed",
                verdict: "error".to_owned(),
                details: error.to_string(),
                ..Card::default()
            });
        }
    }

    pub(super) fn portrait(&mut self, gallery: &Gallery, label: &str) -> Result<usize> {
        if let Some(&known) = self.portrait_of.get(label) {
            return Ok(known);
        }
        let frame = match &*gallery.identity_sampled(label, 1)? {
            Identity::Samples(samples) => samples[0].frame(),
            Identity::Basis(basis) => Frame::from_parts(
                basis.shape(),
                basis.shape().size,
                basis.basis().row(0).iter().map(|&value| value as f32).collect(),
            ),
        };
        self.portraits.push(Thumbnail::of(&frame, String::new(), 64)?);
        self.portrait_of.insert(label.to_owned(), self.portraits.len() - 1);
        Ok(self.portraits.len() - 1)
    }
}
