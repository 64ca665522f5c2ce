//! EXIF's eight ways of storing a picture turned or mirrored.

use super::{Frame, Mask, Region};
use crate::shape::Size;

/// To stand a stored picture upright: reverse the marked axes, then swap them if `transpose`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Orientation {
    reverse_rows: bool,
    reverse_cols: bool,
    transpose: bool,
}

impl Orientation {
    pub fn from_exif(code: u8) -> Self {
        Self {
            reverse_rows: matches!(code, 3 | 4 | 6 | 7),
            reverse_cols: matches!(code, 2 | 3 | 7 | 8),
            transpose: matches!(code, 5..=8),
        }
    }

    /// A stored size when upright, or the other way round.
    pub fn size(self, size: Size) -> Size {
        if self.transpose { Size::new(size.width, size.height) } else { size }
    }

    /// Where a box of the upright picture lies in the stored one: its top left corner and size.
    pub fn stored_box(
        self,
        stored: Size,
        (top, left): (i64, i64),
        size: Size,
    ) -> ((i64, i64), Size) {
        let ((top, left), size) =
            (if self.transpose { (left, top) } else { (top, left) }, self.size(size));
        let along = |reverse: bool, start: i64, length: usize, side: usize| {
            if reverse { side as i64 - start - length as i64 } else { start }
        };
        (
            (
                along(self.reverse_rows, top, size.height, stored.height),
                along(self.reverse_cols, left, size.width, stored.width),
            ),
            size,
        )
    }

    pub fn upright(self, frame: Frame) -> Frame {
        if self == Self::default() {
            return frame;
        }
        let stored = frame.size();
        let channels = frame.shape.channels;
        let turn_mask =
            |mask: Mask| Mask { opacity: self.turned(&mask.opacity, stored, 1), ..mask };
        Frame {
            shape: self.size(stored).with_channels(channels),
            native: self.size(frame.native),
            place: Region::of(self.size(frame.native)),
            values: self.turned(&frame.values, stored, channels),
            mask: frame.mask.map(turn_mask),
            ..frame
        }
    }

    fn turned<T: Copy, C: FromIterator<T>>(self, values: &[T], stored: Size, channels: usize) -> C {
        let size = self.size(stored);
        let pixels = (0..size.pixels()).flat_map(|at| {
            let upright = ((at / size.width) as i64, (at % size.width) as i64);
            let ((y, x), _) = self.stored_box(stored, upright, Size::new(1, 1));
            &values[(y as usize * stored.width + x as usize) * channels..][..channels]
        });
        pixels.copied().collect()
    }
}
