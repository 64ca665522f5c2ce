//! Python's arguments as the library's types. Arrays arrive contiguous and aligned, and are borrowed.

use std::borrow::Cow;
use std::path::PathBuf;

use numpy::{PyReadonlyArray2, PyReadonlyArray4, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use subspan::choices::Choices;
use subspan::cross_scale::{Shrinking, ToSubspace};
use subspan::input::{BasisLayout, Columns, Group, Location, ReadOptions, Reader, Source};
use subspan::{
    Among, Channels, Error, Finding, Kernel, Matrix, Options, Picture, Region, Result, Settings,
    Shape, Size, Subspace, Values,
};

/// Keywords as text, for the library to parse. Those that are None are left at their defaults.
pub struct Keywords(Vec<(String, String)>);

impl FromPyObject<'_, '_> for Keywords {
    type Error = PyErr;

    fn extract(keywords: pyo3::Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let keywords = keywords.cast::<PyDict>()?;
        let given = keywords.iter().filter(|(_, value)| !value.is_none());
        given
            .map(|(name, value)| Ok((name.extract()?, value.str()?.extract()?)))
            .collect::<PyResult<_>>()
            .map(Self)
    }
}

impl Keywords {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(given, _)| given == name)
    }

    pub fn settings_over(&self, base: Settings) -> Result<Settings> {
        base.with(self.0.clone())
    }

    pub fn settings(&self) -> Result<Settings> {
        self.settings_over(Settings::default())
    }

    pub fn finding(&self) -> Result<Finding> {
        Finding::default().with(self.0.clone())
    }

    pub fn options(&self) -> Result<Options> {
        self.options_over(Options::default())
    }

    pub fn options_over(&self, base: Options) -> Result<Options> {
        let options = base.with(self.0.clone())?;
        options.check().map(|()| options)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ReadingArgument {
    exclude: Vec<String>,
    keep_all: bool,
    nested: bool,
    columns: Vec<(String, String)>,
    origin: Option<i64>,
    shape: Option<Vec<usize>>,
    order: Option<String>,
    among: Option<Vec<String>>,
    pub tolerant: bool,
    /// Set for the later batches of one call, which should not repeat what the first said of framing.
    #[pyo3(default)]
    pub is_continued: bool,
    #[pyo3(default)]
    whole_tracks: bool,
}

impl ReadingArgument {
    pub fn among(&self) -> Result<Option<Among>> {
        self.among.as_ref().map(Among::new).transpose()
    }

    pub fn reader(&self, settings: Settings) -> Result<Reader> {
        let mut columns = Columns::default();
        self.columns.iter().try_for_each(|(role, header)| columns.set(role, header))?;
        let layout = basis_layout(self.shape.as_deref(), self.order.as_deref())?;
        Reader::new(
            settings,
            ReadOptions {
                exclude: self.exclude.clone(),
                keep_all: self.keep_all,
                nested: self.nested,
                layout,
                columns,
                origin: self.origin.map(|origin| origin.to_string().parse()).transpose()?,
                among: self.among()?,
                whole_tracks: self.whole_tracks,
                ..ReadOptions::default()
            },
        )
    }
}

pub fn basis_layout(shape: Option<&[usize]>, order: Option<&str>) -> Result<BasisLayout> {
    Ok(BasisLayout {
        shape: shape.map(Shape::from_axes).transpose()?,
        order: order.map(str::parse).transpose()?,
    })
}

pub fn count(what: &'static str, value: i64) -> Result<usize> {
    usize::try_from(value).map_err(|_| Error::invalid(what, value, "positive"))
}

/// Some of an identity's or a query's content. `Frames` are `(count, height, width, channels)`, and blue first or not.
#[derive(FromPyObject)]
pub enum Item<'py> {
    Frames(Stack<'py>, bool),
    Basis((Floats<'py>,)),
    Path(PathBuf),
}

#[derive(FromPyObject)]
pub enum Stack<'py> {
    U8(PyReadonlyArray4<'py, u8>),
    F32(PyReadonlyArray4<'py, f32>),
    F64(PyReadonlyArray4<'py, f64>),
    U16(PyReadonlyArray4<'py, u16>),
}

#[derive(FromPyObject)]
pub enum Floats<'py> {
    F64(PyReadonlyArrayDyn<'py, f64>),
    F32(PyReadonlyArrayDyn<'py, f32>),
}

/// An array's memory, which may be read without the GIL.
#[derive(Clone, Copy)]
pub struct Borrowed<'a> {
    pub axes: &'a [usize],
    values: Slice<'a>,
}

#[derive(Clone, Copy)]
enum Slice<'a> {
    U8(&'a [u8]),
    U16(&'a [u16]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

/// Runs the same code on a slice of any type, and wraps the result like it if asked.
macro_rules! each_slice {
    ($slice:expr, $values:ident => $body:expr) => {
        match $slice {
            Slice::U8($values) => $body,
            Slice::U16($values) => $body,
            Slice::F32($values) => $body,
            Slice::F64($values) => $body,
        }
    };
}

impl Floats<'_> {
    pub fn borrowed(&self) -> PyResult<Borrowed<'_>> {
        Ok(match self {
            Self::F64(array) => {
                Borrowed { axes: array.shape(), values: Slice::F64(array.as_slice()?) }
            }
            Self::F32(array) => {
                Borrowed { axes: array.shape(), values: Slice::F32(array.as_slice()?) }
            }
        })
    }
}

impl Stack<'_> {
    fn borrowed(&self) -> PyResult<Borrowed<'_>> {
        Ok(match self {
            Self::U8(array) => {
                Borrowed { axes: array.shape(), values: Slice::U8(array.as_slice()?) }
            }
            Self::U16(array) => {
                Borrowed { axes: array.shape(), values: Slice::U16(array.as_slice()?) }
            }
            Self::F32(array) => {
                Borrowed { axes: array.shape(), values: Slice::F32(array.as_slice()?) }
            }
            Self::F64(array) => {
                Borrowed { axes: array.shape(), values: Slice::F64(array.as_slice()?) }
            }
        })
    }
}

impl<'a> Borrowed<'a> {
    #[allow(clippy::useless_conversion)] // One of the types is f64 already.
    pub fn to_f64(self) -> Vec<f64> {
        each_slice!(self.values, values => values.iter().map(|&value| f64::from(value)).collect())
    }

    pub fn subspace(self) -> Result<Subspace> {
        BasisLayout::default().subspace(self.axes, self.to_f64())
    }

    /// The arrays along the first axis.
    pub fn along_first(self) -> impl Iterator<Item = Self> {
        let (count, axes) =
            self.axes.split_first().map_or((0, self.axes), |(&count, axes)| (count, axes));
        let length: usize = axes.iter().product();
        (0..count).map(move |i| {
            let range = i * length..(i + 1) * length;
            let values = match self.values {
                Slice::U8(values) => Slice::U8(&values[range]),
                Slice::U16(values) => Slice::U16(&values[range]),
                Slice::F32(values) => Slice::F32(&values[range]),
                Slice::F64(values) => Slice::F64(&values[range]),
            };
            Self { axes, values }
        })
    }

    fn picture(self, is_blue_first: bool) -> Result<Picture<'a>> {
        let channels = match (self.axes[2], is_blue_first) {
            (1, _) => Channels::Grey,
            (2, _) => Channels::GreyAlpha,
            (3, false) => Channels::Rgb,
            (3, true) => Channels::Bgr,
            (4, false) => Channels::Rgba,
            (4, true) => Channels::Bgra,
            (other, _) => {
                return Err(Error::invalid("the number of channels", other, "from 1 to 4"));
            }
        };
        Picture::new(
            Size::new(self.axes[0], self.axes[1]),
            channels,
            each_slice!(self.values, values => Values::from(values)),
        )
    }
}

/// A basis that is widened and orthonormalised only while it is in use.
pub struct LazyBasis<'a>(Borrowed<'a>, Shape);

impl<'a> LazyBasis<'a> {
    pub fn new(array: Borrowed<'a>) -> Result<Self> {
        Ok(Self(array, Shape::from_axes(array.axes.get(1..).unwrap_or_default())?))
    }
}

impl ToSubspace for LazyBasis<'_> {
    fn shape(&self) -> Shape {
        self.1
    }

    fn rank(&self) -> usize {
        self.0.axes[0]
    }

    fn to_subspace(&self) -> Result<Cow<'_, Subspace>> {
        self.0.subspace().map(Cow::Owned)
    }
}

pub type GroupArgument<'py> = (String, Vec<Item<'py>>);

enum BorrowedItem<'a> {
    Frames(Borrowed<'a>, bool),
    Basis(Borrowed<'a>),
    Path(&'a PathBuf),
}

/// Groups whose arrays may be read without the GIL.
pub struct Groups<'a>(Vec<(&'a str, Vec<BorrowedItem<'a>>)>);

impl<'a> Groups<'a> {
    pub fn borrow(groups: &'a [GroupArgument<'_>]) -> PyResult<Self> {
        let item = |item: &'a Item<'_>| {
            Ok(match item {
                Item::Frames(stack, is_blue_first) => {
                    BorrowedItem::Frames(stack.borrowed()?, *is_blue_first)
                }
                Item::Basis((floats,)) => BorrowedItem::Basis(floats.borrowed()?),
                Item::Path(path) => BorrowedItem::Path(path),
            })
        };
        groups
            .iter()
            .map(|(name, items)| {
                Ok((name.as_str(), items.iter().map(item).collect::<PyResult<_>>()?))
            })
            .collect::<PyResult<_>>()
            .map(Self)
    }

    pub fn get(&self) -> Result<Vec<Group<'a>>> {
        let group = |(name, items): &(&str, Vec<BorrowedItem<'a>>)| {
            let mut sources = Vec::new();
            for item in items {
                match *item {
                    BorrowedItem::Frames(stack, is_blue_first) => {
                        sources.extend(
                            stack
                                .along_first()
                                .map(|frame| frame.picture(is_blue_first).map(Source::Picture))
                                .collect::<Result<Vec<_>>>()?,
                        );
                    }
                    BorrowedItem::Basis(basis) => sources.push(Source::Basis(basis.subspace()?)),
                    BorrowedItem::Path(path) => sources.push(Source::path(path)),
                }
            }
            Ok(Group { name: (*name).to_owned(), sources })
        };
        self.0.iter().map(group).collect()
    }
}

/// Gives every source of a query its box: the only one, or its own.
pub fn with_boxes<'a>(mut groups: Vec<Group<'a>>, boxes: &[[f64; 4]]) -> Result<Vec<Group<'a>>> {
    for Group { sources, .. } in groups.iter_mut().filter(|_| !boxes.is_empty()) {
        if boxes.len() > 1 && boxes.len() != sources.len() {
            return Err(Error::invalid(
                "the number of boxes",
                boxes.len(),
                format!("1, or {} like the frames", sources.len()),
            ));
        }
        let regions = boxes.iter().cycle().map(|&[left, top, width, height]| Region {
            left,
            top,
            width,
            height,
        });
        let boxed = |(source, region)| match source {
            Source::Picture(picture) => Picture::with_box(picture, region).map(Source::Picture),
            Source::Path(location) => {
                Ok(Source::Path(Location { region: Some(region), ..location }))
            }
            Source::Basis(_) => {
                Err(Error::invalid("the query", "a basis", "pictures, to have a box"))
            }
        };
        *sources = sources.drain(..).zip(regions).map(boxed).collect::<Result<_>>()?;
    }
    Ok(groups)
}

pub fn matrix(array: &PyReadonlyArray2<'_, f64>) -> Matrix {
    let view = array.as_array();
    Matrix::from_fn(view.nrows(), view.ncols(), |i, j| view[(i, j)])
}

pub fn shrinking(kernel: Kernel, projection: Option<Matrix>) -> Shrinking {
    projection.map_or(Shrinking::Kernel(kernel), Shrinking::Matrix)
}

/// Files that the library sorts into groups.
#[derive(FromPyObject)]
pub struct Layout(String, Vec<PathBuf>);

impl Layout {
    pub fn groups(&self, reader: &Reader) -> Result<Vec<Group<'static>>> {
        let each = |read: fn(&Reader, &std::path::Path) -> Result<Vec<Group<'static>>>| {
            Ok(self
                .1
                .iter()
                .map(|folder| read(reader, folder))
                .collect::<Result<Vec<_>>>()?
                .concat())
        };
        match self.0.as_str() {
            "identity per folder" => each(Reader::by_sub_folder),
            "identity per file" => each(Reader::identity_per_file),
            "query per file" => each(Reader::query_per_file),
            "query per entry" => each(Reader::query_per_entry),
            "identities in manifests" => reader.identities_in_manifests(&self.1),
            "queries in manifests" => reader.queries_in_manifests(&self.1),
            other => Err(subspan::Error::invalid("the layout", other, "a known one")),
        }
    }
}
