//! Notices a thing that is entering or leaving the picture. A part of one thing can look like another.

use std::collections::VecDeque;

use crate::frame::Region;
use crate::shape::Size;

/// A box this many pixels from the edge touches it. Trackers clip their boxes a pixel short, or count
/// pixels from 1.
const AT_EDGE: f64 = 1.5;
/// A box is held against those of so many frames before it.
const REMEMBERED: usize = 4;
/// A box at the edge whose area changes by more than this share a frame is crossing it.
const STEADY_GROWTH: f64 = 0.025;
/// One with under this share of its area when it was last inside has partly left.
const WHOLE_FROM: f64 = 0.85;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    Inside,
    /// It touches the picture's edge, but seems to be all that there is to see.
    AtEdge,
    Partial,
}

#[derive(Default)]
pub(crate) struct EdgeWatch {
    /// The areas within the picture, oldest first.
    areas: VecDeque<f64>,
    last_inside: f64,
}

impl EdgeWatch {
    /// Takes a track's next box, in a picture of this `size`.
    pub fn view(&mut self, region: Region, size: Size) -> View {
        let area = region.common_area(Region::of(size));
        // A box that reaches from edge to edge is a crop, and crosses neither.
        let touches = |start: f64, length: f64, side: usize| {
            (start < AT_EDGE) != (start + length > side as f64 - AT_EDGE)
        };
        let is_at_edge = touches(region.left, region.width, size.width)
            || touches(region.top, region.height, size.height);
        let is_steady = self.areas.front().is_some_and(|earlier| {
            (area / earlier).ln().abs() <= STEADY_GROWTH * self.areas.len() as f64
        });
        self.areas.push_back(area);
        self.areas.drain(..self.areas.len().saturating_sub(REMEMBERED));
        if !is_at_edge {
            self.last_inside = area;
            View::Inside
        } else if is_steady && area >= WHOLE_FROM * self.last_inside {
            View::AtEdge
        } else {
            View::Partial
        }
    }
}
