//! How pictures become frames. A gallery stores this, so that its queries are read like its samples.

use std::fmt;
use std::str::FromStr;

use crate::choices::{choices, textual};
use crate::digest::hash_words;
use crate::error::{Error, Result};
use crate::limits;

/// What shows through a transparent picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Background {
    /// Anything: transparency is kept as a mask. The papers' methods, which cannot use one, see white,
    /// or black for a picture that would vanish on white.
    #[default]
    Auto,
    /// This red, green and blue.
    Colour([u8; 3]),
}

/// How far things may be turned from how they were enrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Turn {
    /// Up to so many degrees either way.
    Degrees(u8),
    /// By right angles, and a little more or less.
    Quarters,
    /// By any angle.
    Any,
}

impl Turn {
    /// What a hand-held camera or a detector's box does to an upright thing.
    pub(crate) const TILT: u8 = 15;
}

textual!(Background, []);
textual!(Turn, []);

choices! {
    /// A gallery's way of reading pictures, fixed when it is created. Make it with
    /// `Settings { trim: true, ..Settings::default() }`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Settings {
        /// The most pixels kept along each axis
        detail: usize = 64, "PIXELS";
        /// What shows through transparency: white, black or #rrggbb; with auto, anything may
        background: Background = Background::Auto, "COLOUR";
        /// Make a plain backdrop around an enrolled picture transparent, and cut the picture to the thing
        cut_out: bool = false, "";
        /// How far things may be turned: any, quarters, or degrees either way
        turn: Turn = Turn::Degrees(Turn::TILT), "HOW";
        /// Remove a flat border around the content, of enrolled pictures and queries alike
        trim: bool = false, "";
        /// Let light on dark match dark on light
        either_polarity: bool = false, "";
    }
}

impl Settings {
    /// Settings that keep as much of a picture as any method can use.
    pub fn full_size() -> Self {
        Self { detail: limits::DETAIL, ..Self::default() }
    }

    /// Checks that `detail` is in its range.
    pub fn check(&self) -> Result<()> {
        if !(5..=limits::DETAIL).contains(&self.detail) {
            return Err(Error::invalid(
                "detail",
                self.detail,
                format!("from 5 to {}", limits::DETAIL),
            ));
        }
        match self.turn {
            Turn::Degrees(degrees @ 180..) => {
                Err(Error::invalid("the turn", degrees, "under 180 degrees, or any"))
            }
            _ => Ok(()),
        }
    }

    /// A hash of those settings that change what becomes of a picture.
    pub(crate) fn recipe(&self) -> u64 {
        let background = match self.background {
            Background::Auto => u64::MAX,
            Background::Colour([r, g, b]) => u32::from_be_bytes([0, r, g, b]).into(),
        };
        hash_words([self.detail as u64, background, self.trim.into(), self.cut_out.into()])
    }
}

impl FromStr for Background {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim_start_matches('#');
        match (
            text.to_ascii_lowercase().as_str(),
            u32::from_str_radix(digits, 16).map(u32::to_be_bytes),
        ) {
            ("auto", _) => Ok(Self::Auto),
            ("white", _) => Ok(Self::Colour([255; 3])),
            ("black", _) => Ok(Self::Colour([0; 3])),
            (_, Ok([_, r, g, b])) if digits.len() == 6 => Ok(Self::Colour([r, g, b])),
            _ => Err(Error::invalid(
                "the background",
                format!("{text:?}"),
                "auto, white, black or a colour such as #1e90ff",
            )),
        }
    }
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => write!(f, "auto"),
            Self::Colour([r, g, b]) => write!(f, "#{r:02x}{g:02x}{b:02x}"),
        }
    }
}

impl FromStr for Turn {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text.to_ascii_lowercase().as_str(), text.trim_end_matches('°').parse::<f64>()) {
            ("any", _) | (_, Ok(180.0..=360.0)) => Ok(Self::Any),
            ("quarters", _) => Ok(Self::Quarters),
            (_, Ok(degrees @ 0.0..180.0)) => Ok(Self::Degrees(degrees.round().min(179.0) as u8)),
            _ => Err(Error::invalid(
                "the turn",
                format!("{text:?}"),
                "any, quarters or degrees from 0 to 180",
            )),
        }
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Degrees(degrees) => write!(f, "{degrees}"),
            Self::Quarters => write!(f, "quarters"),
            Self::Any => write!(f, "any"),
        }
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trim = if self.trim { ", trim" } else { "" };
        let polarity = if self.either_polarity { ", either polarity" } else { "" };
        let cut_out = if self.cut_out { ", cut out" } else { "" };
        write!(
            f,
            "detail {}, background {}{cut_out}{trim}{polarity}",
            self.detail, self.background
        )?;
        if self.turn == Self::default().turn { Ok(()) } else { write!(f, ", turn {}", self.turn) }
    }
}
