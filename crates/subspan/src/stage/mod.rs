//! The stages of the default method. Each knows nothing of those after it.
//!
//! ```text
//! picture ─→ propose
//!              ↓
//! frames ─→ fit ─→ describe ─→ score ─→ join ─→ standings ─→ twins ─→ decide
//!                                ↑
//! samples → views → describe → model
//! ```
//!
//! Words used throughout:
//!
//! - A **form** is a square size, in grey or colour, at which a frame and an identity are compared.
//! - A **cue** is one of four vectors that describe a picture.
//! - A **view** is what a sample would look like to some small camera.
//! - A **candidate** is an identity within one sector of angles. Unless things may turn, it has just one.
//! - A **promise** is a cheap estimate of a score. A **brief** is a small model that is built only to give one.
//! - **Twins** are identities whose pictures are the same but for colour, brightness, proportions or a mark.
//! - The **cohort** is the sample of identities that a gallery's statistics come from.

pub(crate) mod decide;
pub(crate) mod describe;
pub(crate) mod fit;
pub(crate) mod join;
pub(crate) mod model;
pub(crate) mod propose;
pub(crate) mod score;
pub(crate) mod standings;
pub(crate) mod twins;
