//! What to look for.

use std::fmt;
use std::str::FromStr;

use crate::choices::{choices, textual};
use crate::error::{Error, Result};
use crate::limits;

/// Under this a thing cannot be told from clutter.
const SMALLEST: usize = 6;

/// A range of long sides, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Sizes {
    pub least: usize,
    pub most: usize,
}

textual!(Sizes, []);

choices! {
    /// How to find things. Make it with `Finding { false_finds: 1.0, ..Finding::default() }`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Finding {
        /// The things' long side in pixels, such as 16-128; by default from 10 to the whole picture
        sizes: Option<Sizes> = None, "LEAST-MOST";
        /// How many wrong finds a picture may have, on average
        false_finds: f64 = 0.1, "N";
    }
}

impl Finding {
    /// Checks that every option is in its range.
    pub fn check(&self) -> Result<()> {
        if !(self.false_finds > 0.0 && self.false_finds <= limits::FALSE_FINDS) {
            let allowed = format!("over 0, and at most {}", limits::FALSE_FINDS);
            return Err(Error::invalid("the number of false finds", self.false_finds, allowed));
        }
        match self.sizes {
            Some(sizes) if sizes.least < SMALLEST || sizes.most < sizes.least => {
                Err(Error::invalid(
                    "the range of sizes",
                    sizes,
                    format!("the least and then the most, from {SMALLEST} pixels"),
                ))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for Sizes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (least, most) = text.split_once(['-', '–', ',', ':']).unwrap_or((text, text));
        match [least, most].map(|side| side.trim().parse()) {
            [Ok(least), Ok(most)] => Ok(Self { least, most }),
            _ => Err(Error::invalid(
                "the range of sizes",
                format!("{text:?}"),
                "whole pixels, such as 16-128 or 32",
            )),
        }
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.least, self.most)
    }
}
