//! A whole frame of a video, of which a watch reads only a little.

use crate::error::Result;
use crate::frame::{Frame, Picture, Purpose, Region, Settings};
use crate::shape::Size;

pub(crate) trait Scene: Sync {
    fn size(&self) -> Size;

    /// One pixel's three colours, in any fixed order and on any fixed scale.
    fn colour(&self, row: usize, column: usize) -> [f32; 3];

    /// A box, read as `identify` would read it.
    fn read(&self, region: Region, settings: &Settings, purpose: Purpose) -> Result<Frame>;
}

impl Scene for Picture<'_> {
    fn size(&self) -> Size {
        self.size()
    }

    fn colour(&self, row: usize, column: usize) -> [f32; 3] {
        self.pixel(row, column)
    }

    fn read(&self, region: Region, settings: &Settings, purpose: Purpose) -> Result<Frame> {
        Ok(settings.read(&self.borrowed().with_box(region)?, purpose))
    }
}
