//! The models of how a picture was shrunk.

use std::f64::consts::PI;

use crate::error::named;

/// How one axis is resampled. Assuming the wrong kernel can ruin the papers' methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// Pillow's `BILINEAR`, and PyTorch's with antialiasing.
    Bilinear,
    /// Pillow's `BICUBIC` (a = −0.5), and PyTorch's with antialiasing.
    #[default]
    Bicubic,
    /// Pillow's `LANCZOS`, with three lobes.
    Lanczos,
    /// The mean over each pixel's area: a camera's sensor, and OpenCV's `INTER_AREA`.
    Area,
    /// OpenCV's `INTER_LINEAR`, which does not antialias.
    OpenCvLinear,
    /// OpenCV's `INTER_CUBIC` (a = −0.75), which does not antialias.
    OpenCvCubic,
}

named!(
    Kernel,
    "the kernel",
    Bilinear = "bilinear",
    Bicubic = "bicubic",
    Lanczos = "lanczos",
    Area = "area",
    OpenCvLinear = "opencv-linear",
    OpenCvCubic = "opencv-cubic",
);

impl Kernel {
    /// How far the kernel reaches, in source pixels, when one output pixel covers `step` of them.
    pub(super) fn reach(self, step: f64) -> f64 {
        match self {
            Self::Bilinear => step.max(1.0),
            Self::Bicubic => 2.0 * step.max(1.0),
            Self::Lanczos => 3.0 * step.max(1.0),
            Self::Area => (step + 1.0) / 2.0,
            Self::OpenCvLinear => 1.0,
            Self::OpenCvCubic => 2.0,
        }
    }

    /// The unnormalised weight of a source pixel whose centre is `x` from the output pixel's.
    pub(super) fn weight(self, x: f64, step: f64) -> f64 {
        let x = x.abs();
        let stretched = x / step.max(1.0);
        match self {
            Self::Bilinear => (1.0 - stretched).max(0.0),
            Self::Bicubic => cubic(stretched, -0.5),
            Self::Lanczos if stretched < 3.0 => sinc(stretched) * sinc(stretched / 3.0),
            Self::Lanczos => 0.0,
            Self::Area => ((x + 0.5).min(step / 2.0) - (x - 0.5).max(-step / 2.0)).max(0.0),
            Self::OpenCvLinear => (1.0 - x).max(0.0),
            Self::OpenCvCubic => cubic(x, -0.75),
        }
    }

    /// Whether taps outside the picture go to its edge pixel. Otherwise they are dropped.
    pub(super) fn repeats_edge(self) -> bool {
        matches!(self, Self::Area | Self::OpenCvLinear | Self::OpenCvCubic)
    }
}

fn cubic(x: f64, a: f64) -> f64 {
    match x {
        ..1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        ..2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * a,
        _ => 0.0,
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}
