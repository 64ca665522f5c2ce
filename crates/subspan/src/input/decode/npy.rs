//! Bases and projection matrices as NumPy `.npy` files.

use std::io::Write;
use std::path::Path;

use npyz::{DType, NpyFile, Order, WriterBuilder};

use super::{damaged, read_bounded};
use crate::algebra::{Matrix, norm};
use crate::error::{Error, FileFault, Result, named};
use crate::shape::Shape;
use crate::subspace::Subspace;

/// A plain array's header is one short line. The parser's time explodes on deeply nested ones.
const HEADER_BYTES: usize = 4096;
const HEADER_BRACKETS: usize = 4;

/// The order in which an image was flattened into a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelOrder {
    /// Row by row, as NumPy's `ravel` does.
    C,
    /// Column by column, as MATLAB's `X(:)` does.
    F,
}

named!(PixelOrder, "the pixel order", C = "c", F = "f");

/// What a basis saved as a plain matrix does not say. Neither part is guessed: the wrong order
/// still gives high scores, for the wrong identities.
#[derive(Clone, Copy, Debug, Default)]
pub struct BasisLayout {
    /// The shape of one image.
    pub shape: Option<Shape>,
    /// The order of its pixels.
    pub order: Option<PixelOrder>,
}

impl BasisLayout {
    /// The span of an array in C order: `(rank, h, w)`, `(rank, h, w, 3)`, or a `(d, D)` matrix laid out like this.
    pub fn subspace(self, axes: &[usize], values: Vec<f64>) -> Result<Subspace> {
        let (rows, cols) = match *axes {
            [rows] => (rows, 1),
            [rows, cols] => (rows, cols),
            _ => {
                let shape = Shape::from_axes(axes.get(1..).unwrap_or_default()).map_err(|_| {
                    Error::invalid(
                        "the basis's shape",
                        format!("{axes:?}"),
                        "(rank, h, w), (rank, h, w, 3) or (pixels, rank)",
                    )
                })?;
                return Subspace::from_basis(shape, Matrix::new(axes[0], shape.values(), values)?);
            }
        };
        let (Some(shape), Some(order)) = (self.shape, self.order) else {
            return Err(FileFault::BasisLayoutUnknown { rows, cols }.into());
        };
        let matrix = Matrix::new(rows, cols, values)?;
        let directions = match shape.values() {
            values if values == rows => matrix.transposed(),
            values if values == cols => matrix,
            values => {
                return Err(Error::invalid(
                    "the basis's shape",
                    format!("{axes:?}"),
                    format!("({values}, rank) for {shape} images"),
                ));
            }
        };
        let image = [shape.size.height, shape.size.width, shape.channels];
        let in_c_order = |i: usize, j: usize| {
            directions[(i, if order == PixelOrder::F { fortran_index(&image, j) } else { j })]
        };
        Subspace::from_basis(
            shape,
            Matrix::from_fn(directions.rows(), directions.cols(), in_c_order),
        )
    }
}

/// Reads a basis file, and orthonormalises it.
pub fn read_basis(path: &Path, layout: BasisLayout) -> Result<Subspace> {
    read_bounded(path)
        .and_then(|bytes| parse_basis(&bytes, layout))
        .map_err(|error| error.in_file(path))
}

/// Reads a basis from the bytes of a `.npy` file.
pub fn parse_basis(bytes: &[u8], layout: BasisLayout) -> Result<Subspace> {
    let (axes, values) = parse(bytes)?;
    if is_picture(&axes, &values) {
        return Err(FileFault::PictureAsBasis(axes).into());
    }
    layout.subspace(&axes, values)
}

/// Whether the last axis counts channels. A real basis so narrow has directions of unit length.
fn is_picture(axes: &[usize], values: &[f64]) -> bool {
    let is_unit = |direction: &[f64]| (norm(direction) - 1.0).abs() < 1e-4;
    matches!(*axes, [_, width @ (1..), channels @ 1..=4] if !values.chunks(width * channels).all(is_unit))
}

/// Reads a two-dimensional array, such as a projection matrix.
pub fn read_matrix(path: &Path) -> Result<Matrix> {
    let matrix = read_bounded(path).and_then(|bytes| match parse(&bytes)? {
        (axes, values) if axes.len() == 2 => Matrix::new(axes[0], axes[1], values),
        (axes, _) => {
            Err(Error::invalid("the array's shape", format!("{axes:?}"), "two-dimensional"))
        }
    });
    matrix.map_err(|error| error.in_file(path))
}

/// The axes, and the values in C order.
fn parse(bytes: &[u8]) -> Result<(Vec<usize>, Vec<f64>)> {
    let broken = |error: std::io::Error| damaged("npy", error);
    check_header(bytes)?;
    let file = NpyFile::new(bytes).map_err(broken)?;
    let (axes, order): (Vec<usize>, _) =
        (file.shape().iter().map(|&axis| axis as usize).collect(), file.order());
    let width = match file.dtype() {
        DType::Plain(kind)
            if kind.type_char() == npyz::TypeChar::Float && [4, 8].contains(&kind.size_field()) =>
        {
            kind.size_field() as usize
        }
        other => {
            return Err(Error::invalid(
                "the array's type",
                other.descr(),
                "float32 or float64, as a .npy file is read as a basis",
            ));
        }
    };
    if axes.iter().product::<usize>() > bytes.len() / width {
        return Err(FileFault::CutShort(bytes.len()).into());
    }
    let values = if width == 4 {
        file.into_vec::<f32>().map(|values| values.into_iter().map(f64::from).collect())
    } else {
        file.into_vec()
    };
    let values: Vec<f64> = values.map_err(|_| FileFault::CutShort(bytes.len()))?;
    let values = if order == Order::Fortran {
        (0..values.len()).map(|at| values[fortran_index(&axes, at)]).collect()
    } else {
        values
    };
    Ok((axes, values))
}

/// Refuses what `npyz` would allocate for, overflow on, or parse for minutes.
fn check_header(bytes: &[u8]) -> Result<()> {
    let (start, length) = match *bytes {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, ..] => {
            (10, usize::from(u16::from_le_bytes([a, b])))
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d, ..] => {
            (12, u32::from_le_bytes([a, b, c, d]) as usize)
        }
        _ => return Err(damaged("npy", "it does not start like one")),
    };
    let header = bytes[start..].get(..length).ok_or(FileFault::CutShort(bytes.len()))?;
    let numbers = String::from_utf8_lossy(header)
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse::<f64>().ok())
        .fold(1.0, |product, number| product * number.max(1.0));
    let brackets = header.iter().filter(|byte| b"([{".contains(byte)).count();
    if length > HEADER_BYTES || brackets > HEADER_BRACKETS || numbers > 1e15 {
        return Err(damaged("npy", "its header does not describe a plain array of a usable size"));
    }
    Ok(())
}

/// Where the element at `index` in C order lies in Fortran order.
fn fortran_index(axes: &[usize], mut index: usize) -> usize {
    axes.iter().rev().fold(0, |found, &axis| {
        let along = index % axis;
        index /= axis;
        found * axis + along
    })
}

/// Writes `(rank, h, w)` or `(rank, h, w, 3)` in float64.
pub(crate) fn write_basis(subspace: &Subspace, out: impl Write) -> Result<()> {
    let axes: Vec<u64> = [subspace.rank()]
        .into_iter()
        .chain(subspace.shape().axes())
        .map(|axis| axis as u64)
        .collect();
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(&axes).writer(out).begin_nd()?;
    writer.extend(subspace.basis().values().iter().copied())?;
    Ok(writer.finish()?)
}
