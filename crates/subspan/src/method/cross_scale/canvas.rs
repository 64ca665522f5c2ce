//! The one shape at which all references are fitted: `hallucinate` rewards a reference for its detail.

use crate::method::Note;
use crate::shape::{Shape, Size};

/// A reference with under this share of the usual side is enlarged. Shrinking all the others to its
/// size would cost every query its detail.
const TOO_SMALL_TO_FOLLOW: f64 = 0.5;

/// The largest shape that all references can fill, but for a few that are far smaller than the rest.
pub(super) fn canvas(shapes: &[Shape]) -> Option<Shape> {
    let channels = shapes.iter().map(|shape| shape.channels).min()?;
    let along = |axis: fn(Size) -> usize| {
        let mut sides: Vec<usize> = shapes.iter().map(|shape| axis(shape.size)).collect();
        let usual = *sides.select_nth_unstable(shapes.len() / 2).1;
        sides.into_iter().filter(|&side| side as f64 >= TOO_SMALL_TO_FOLLOW * usual as f64).min()
    };
    Some(Size::new(along(|size| size.height)?, along(|size| size.width)?).with_channels(channels))
}

/// What a few odd references do to queries of the shape `query`.
pub(super) fn canvas_note(shapes: &[Shape], canvas: Shape, query: Shape) -> Option<Note> {
    let grey = shapes.iter().filter(|shape| shape.channels == 1).count();
    if query.channels > 1 && grey > 0 && 2 * grey < shapes.len() {
        return Some(Note::ComparedInGrey { grey });
    }
    let enlarged =
        shapes.iter().filter(|shape| canvas.size.capped(shape.size) != canvas.size).count();
    (enlarged > 0).then_some(Note::Enlarged { enlarged, size: canvas.size })
}
