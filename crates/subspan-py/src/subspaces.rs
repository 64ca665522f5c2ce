//! The papers' building blocks, on arrays.

use numpy::{IntoPyArray, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use subspan::cross_scale;
use subspan::morphing::{self, Essential};
use subspan::{Error, Fit, Frame, Kernel, Matrix, Result, Set, Settings, Shape, Size, Subspace};

use crate::arguments::{
    Floats, GroupArgument, Groups, Keywords, LazyBasis, ReadingArgument, basis_layout, count,
    matrix, shrinking,
};
use crate::call::{run, settle, warn};

type Array<'py> = Bound<'py, PyArrayDyn<f64>>;
/// Count, mean and singular values.
type FitFields = (usize, Option<Vec<f64>>, Vec<f64>);
type SubspaceFields<'py> = (Array<'py>, Option<Array<'py>>, Bound<'py, PyArray1<f64>>, usize);

pub fn basis_array<'py>(py: Python<'py>, rows: &Matrix, shape: Shape) -> PyResult<Array<'py>> {
    rows.values().to_vec().into_pyarray(py).reshape([vec![rows.rows()], shape.axes()].concat())
}

fn matrix_array(py: Python<'_>, matrix: Matrix) -> PyResult<Array<'_>> {
    let axes = vec![matrix.rows(), matrix.cols()];
    matrix.into_values().into_pyarray(py).reshape(axes)
}

fn fields<'py>(py: Python<'py>, subspace: &Subspace) -> PyResult<SubspaceFields<'py>> {
    let Fit { count, mean, singular_values } = subspace.fitted().cloned().unwrap_or(Fit {
        count: 0,
        mean: None,
        singular_values: Vec::new(),
    });
    let mean =
        mean.map(|mean| mean.into_pyarray(py).reshape(subspace.shape().axes())).transpose()?;
    Ok((
        basis_array(py, subspace.basis(), subspace.shape())?,
        mean,
        singular_values.into_pyarray(py),
        count,
    ))
}

/// Images of one shape, which keep their precision and units; or anything else that can be read.
#[derive(FromPyObject)]
pub enum Images<'py> {
    Exact(Floats<'py>),
    Read(GroupArgument<'py>, ReadingArgument),
}

fn read_frames(
    py: Python<'_>,
    group: GroupArgument<'_>,
    reading: &ReadingArgument,
) -> PyResult<Vec<Frame>> {
    let groups = [group];
    let groups = Groups::borrow(&groups)?;
    let (frames, log) = run(py, || {
        let reader = reading.reader(Settings::full_size())?;
        match reader.set(&groups.get()?[0])? {
            Set::Frames(frames) => Ok((frames, reader.take_log())),
            Set::Basis(_) => Err(Error::invalid("the input", "a basis", "pictures")),
        }
    })?;
    settle(py, log, reading.tolerant).map(|()| frames)
}

#[pyfunction]
pub fn fit<'py>(
    py: Python<'py>,
    images: Images<'py>,
    rank: i64,
    center: bool,
) -> PyResult<SubspaceFields<'py>> {
    let subspace = match images {
        Images::Exact(stack) => {
            let stack = stack.borrowed()?;
            run(py, || {
                let shape = Shape::from_axes(stack.axes.get(1..).unwrap_or_default())?;
                Subspace::fit_rows(
                    shape,
                    Matrix::new(stack.axes[0], shape.values(), stack.to_f64())?,
                    count("the rank", rank)?,
                    center,
                )
            })?
        }
        Images::Read(group, reading) => {
            let frames = read_frames(py, group, &reading)?;
            run(py, || Subspace::fit(&frames, count("the rank", rank)?, center))?
        }
    };
    fields(py, &subspace)
}

#[pyfunction]
pub fn orthonormalize<'py>(
    py: Python<'py>,
    array: Floats<'py>,
    shape: Option<Vec<usize>>,
    order: Option<&str>,
) -> PyResult<Array<'py>> {
    let array = array.borrowed()?;
    let subspace =
        run(py, || basis_layout(shape.as_deref(), order)?.subspace(array.axes, array.to_f64()))?;
    basis_array(py, subspace.basis(), subspace.shape())
}

#[pyfunction]
pub fn merge<'py>(
    py: Python<'py>,
    bases: [Floats<'py>; 2],
    fits: [Option<FitFields>; 2],
    rank: i64,
) -> PyResult<SubspaceFields<'py>> {
    let bases = [bases[0].borrowed()?, bases[1].borrowed()?];
    let merged = run(py, || {
        let side = |i: usize| match fits[i].clone() {
            Some((count, mean, singular_values)) => {
                bases[i].subspace()?.with_fit(Fit { count, mean, singular_values })
            }
            None => bases[i].subspace(),
        };
        side(0)?.merge(&side(1)?, count("the rank", rank)?)
    })?;
    fields(py, &merged)
}

#[pyfunction]
pub fn principal_angles<'py>(
    py: Python<'py>,
    a: Floats<'py>,
    b: Floats<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (a, b) = (a.borrowed()?, b.borrowed()?);
    Ok(run(py, || subspan::principal_angles(&a.subspace()?, &b.subspace()?))?.into_pyarray(py))
}

#[pyfunction]
pub fn align<'py>(
    py: Python<'py>,
    low: Floats<'py>,
    high: Floats<'py>,
    options: Keywords,
    projection: Option<PyReadonlyArray2<'py, f64>>,
) -> PyResult<(Bound<'py, PyArray1<f64>>, Array<'py>, Array<'py>)> {
    let (low, high, projection) =
        (low.borrowed()?, high.borrowed()?, projection.as_ref().map(matrix));
    let found = run(py, || {
        let options = options.options()?;
        cross_scale::align(
            &low.subspace()?,
            &high.subspace()?,
            options.method,
            &shrinking(options.kernel, projection),
        )
    })?;
    found.note.map(|note| warn(py, note)).transpose()?;
    Ok((
        found.correlations.into_pyarray(py),
        basis_array(py, &found.reconstruction, found.shape)?,
        basis_array(py, &found.reference_modes, found.shape)?,
    ))
}

/// Each of `lows` and `highs` is a stack of bases.
#[pyfunction]
pub fn similarity_matrix<'py>(
    py: Python<'py>,
    lows: Vec<Floats<'py>>,
    highs: Vec<Floats<'py>>,
    options: Keywords,
    projection: Option<PyReadonlyArray2<'py, f64>>,
) -> PyResult<Array<'py>> {
    let [lows, highs] = [&lows, &highs]
        .map(|stacks| stacks.iter().map(Floats::borrowed).collect::<PyResult<Vec<_>>>());
    let (lows, highs, projection) = (lows?, highs?, projection.as_ref().map(matrix));
    let found = run(py, || {
        let [lows, highs] = [lows, highs].map(|stacks| {
            stacks
                .into_iter()
                .flat_map(|stack| stack.along_first())
                .map(LazyBasis::new)
                .collect::<Result<Vec<_>>>()
        });
        let options = options.options()?;
        cross_scale::similarity_matrix(
            &lows?,
            &highs?,
            options.method,
            &shrinking(options.kernel, projection),
        )
    })?;
    found.note.map(|note| warn(py, note)).transpose()?;
    matrix_array(py, found.values)
}

#[pyfunction]
pub fn kernel_matrix<'py>(
    py: Python<'py>,
    kernel: &str,
    inputs: i64,
    outputs: i64,
) -> PyResult<Array<'py>> {
    let weights = run(py, || {
        let sides = size((outputs, inputs))?;
        Ok(kernel.parse::<Kernel>()?.matrix(sides.width, sides.height))
    })?;
    matrix_array(py, weights)
}

#[pyfunction]
pub fn essential_vector<'py>(
    py: Python<'py>,
    image: Images<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let vector = match image {
        Images::Exact(grey) => {
            let grey = grey.borrowed()?;
            run(py, || {
                let size = Shape::from_axes(grey.axes)?.size;
                Essential::of_matrix(&Matrix::new(size.height, size.width, grey.to_f64())?)
            })?
        }
        Images::Read(group, reading) => {
            let frames = read_frames(py, group, &reading)?;
            run(py, || match &frames[..] {
                [frame] => Essential::of(frame),
                _ => Err(Error::invalid("the number of frames", frames.len(), "1")),
            })?
        }
    };
    Ok(vector.0.into_pyarray(py))
}

#[pyfunction]
pub fn collection_matrix(
    py: Python<'_>,
    vectors: Vec<Vec<f64>>,
    shape: (i64, i64),
) -> PyResult<Array<'_>> {
    let collected = run(py, || {
        Ok(morphing::collection_matrix(
            &vectors.into_iter().map(essential).collect::<Result<Vec<_>>>()?,
            size(shape)?,
        ))
    })?;
    matrix_array(py, collected)
}

#[pyfunction]
pub fn combine<'py>(
    py: Python<'py>,
    operation: &str,
    a: Vec<f64>,
    b: Vec<f64>,
    shape: (i64, i64),
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let combined = run(py, || {
        let (a, b, size) = (essential(a)?, essential(b)?, size(shape)?);
        match operation {
            "add" => Ok(a.add(&b, size)),
            "subtract" => Ok(a.subtract(&b, size)),
            "dot" => Ok(vec![a.dot(&b, size)]),
            _ => a.cross(&b, size),
        }
    })?;
    Ok(combined.into_pyarray(py))
}

fn essential(values: Vec<f64>) -> Result<Essential> {
    if values.iter().all(|value| value.is_finite()) {
        Ok(Essential(values))
    } else {
        Err(Error::NotFinite)
    }
}

fn size((height, width): (i64, i64)) -> Result<Size> {
    Ok(Shape::from_axes(&[count("the height", height)?, count("the width", width)?])?.size)
}
