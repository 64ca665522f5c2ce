//! Says which known thing a few tiny images show, at any resolution down to 5×5 pixels, with no
//! training, weights or GPU.
//!
//! Enrol each identity from a few good pictures, then ask with one frame or a short track:
//!
//! ```
//! use subspan::{Channels, Gallery, Options, Picture, Size};
//!
//! // Draws a ring, a cross or a bar at any size.
//! fn draw(shape: &str, side: usize) -> subspan::Result<Picture<'static>> {
//!     let at = |i: usize| (i as f32 + 0.5) / side as f32 * 2.0 - 1.0;
//!     let ink = |x: f32, y: f32| match shape {
//!         "ring" => (x.hypot(y) - 0.6).abs(),
//!         "cross" => x.abs().min(y.abs()),
//!         _ => (x - y).abs() / 2.0,
//!     };
//!     let pixels: Vec<f32> = (0..side * side).map(|i| ink(at(i % side), at(i / side)).min(0.4)).collect();
//!     Picture::new(Size::new(side, side), Channels::Grey, pixels)
//! }
//!
//! let mut gallery = Gallery::new();
//! for shape in ["ring", "cross", "bar"] {
//!     gallery.enroll(shape, &[draw(shape, 48)?])?;
//! }
//! let answer = gallery.identify(&[draw("ring", 8)?], &Options::default())?;
//! assert_eq!(answer.label.as_deref(), Some("ring"));
//! # Ok::<(), subspan::Error>(())
//! ```
//!
//! The two papers are in [`cross_scale`] and [`morphing`].
//!
//! # Features
//!
//! All are on by default. `store` keeps galleries in files, `input` reads images, folders, tables
//! and video, and `report` writes HTML.

#![warn(missing_docs)]

mod advice;
mod algebra;
mod audit;
mod cache;
mod catalog;
pub mod choices;
mod compare;
mod digest;
mod error;
pub mod evaluate;
mod find;
mod frame;
mod gallery;
mod group;
mod identity;
#[cfg(feature = "input")]
pub mod input;
#[cfg(feature = "input")]
mod jobs;
pub mod limits;
mod method;
mod options;
mod parallel;
mod projection;
mod query;
#[cfg(feature = "report")]
pub mod report;
mod sample;
mod screen;
mod search;
mod shape;
mod stage;
mod store;
mod subspace;
#[cfg(test)]
mod testing;
pub mod text;
mod watch;

pub use advice::Advice;
pub use algebra::Matrix;
pub use audit::{Doubt, DoubtKind};
pub use compare::{Comparison, Set, compare, compare_every_way};
pub use error::{Degenerate, Error, FileFault, GalleryFault, Result, TableFault};
pub use find::{Finding, Found, Sizes};
pub use frame::{Background, Channels, Frame, Picture, Region, Settings, Turn, Values};
pub use gallery::{Answer, Calibrated, Enrolled, Gallery, Match, SampleEntry, SharedPictures};
pub use group::group;
pub use identity::{Entry, Identity, canonical_label};
pub use method::{Note, cross_scale, morphing};
pub use options::{DEFAULT_RANK, Method, Options};
pub use parallel::{Progress, Supervisor};
pub use projection::Kernel;
pub use query::{Among, FRAMES_USED, Query, Reason, Track};
pub use sample::Sample;
pub use shape::{Shape, Size};
pub use stage::decide::calibration::Calibration;
pub use subspace::{Fit, Subspace, principal_angles};
pub use watch::{Counts, Event, Happening, USUAL_PATIENCE, Watch};
