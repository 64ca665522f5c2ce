//! Subspace morphing, after Z. Zhang and R. K. Srihari, "Subspace morphing theory for appearance
//! based object identification".
//!
//! An `m × n` image's essential vector is its singular values over `√(m n)`. A query `w` goes to the
//! identity whose collection matrix `U` leaves the least residual in `w = U α` (Eq. 11).

use super::Note;
use super::similarity::{QueryKind, Similarities};
use crate::algebra::{Matrix, check_finite, dot, norm, remove_span, singular_values, svd};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::options::Options;
use crate::parallel;
use crate::query::Query;
use crate::shape::Size;

/// An image's singular values, scaled so that duplicating its pixels changes nothing (Lemma 3).
#[derive(Clone, Debug, PartialEq)]
pub struct Essential(pub Vec<f64>);

impl Essential {
    /// Of a grey image, given as a `height × width` matrix.
    pub fn of_matrix(image: &Matrix) -> Result<Self> {
        let size = Size::new(image.rows(), image.cols());
        size.check()?;
        check_finite(image.values())?;
        Ok(Self(
            singular_values(image)?
                .iter()
                .map(|value| value / (size.pixels() as f64).sqrt())
                .collect(),
        ))
    }

    /// Of a frame, in grey.
    pub fn of(frame: &Frame) -> Result<Self> {
        let (grey, Size { height, width }) = (frame.clone().with_channels(1), frame.size());
        Self::of_matrix(&Matrix::from_fn(height, width, |y, x| grey.values()[y * width + x].into()))
    }

    /// Cut or padded with zeros to `length` (Definition 2).
    pub fn project(&self, length: usize) -> Vec<f64> {
        self.0.iter().copied().chain(std::iter::repeat(0.0)).take(length).collect()
    }

    /// The singular values that the image would have at `size` (Definition 3).
    pub fn morph(&self, size: Size) -> Vec<f64> {
        self.project(size.short_side())
            .iter()
            .map(|value| value * (size.pixels() as f64).sqrt())
            .collect()
    }

    /// The sum of both, morphed to `size` (Definition 4).
    pub fn add(&self, other: &Self, size: Size) -> Vec<f64> {
        self.morph(size).iter().zip(other.morph(size)).map(|(a, b)| a + b).collect()
    }

    /// The difference of both, morphed to `size`.
    pub fn subtract(&self, other: &Self, size: Size) -> Vec<f64> {
        self.morph(size).iter().zip(other.morph(size)).map(|(a, b)| a - b).collect()
    }

    /// The dot product of both, morphed to `size`.
    pub fn dot(&self, other: &Self, size: Size) -> f64 {
        dot(&self.morph(size), &other.morph(size))
    }

    /// The cross product of both, morphed to a `size` whose short side is 3.
    pub fn cross(&self, other: &Self, size: Size) -> Result<Vec<f64>> {
        if size.short_side() != 3 {
            return Err(Error::invalid(
                "the short side",
                size.short_side(),
                "3 for a cross product",
            ));
        }
        let (a, b) = (self.morph(size), other.morph(size));
        Ok([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]).to_vec())
    }
}

/// The vectors morphed to `size`, one a column (Definition 5).
pub fn collection_matrix(vectors: &[Essential], size: Size) -> Matrix {
    let morphed: Vec<Vec<f64>> = vectors.iter().map(|vector| vector.morph(size)).collect();
    Matrix::from_fn(size.short_side(), vectors.len(), |i, j| morphed[j][i])
}

/// The span of an identity's vectors, for least squares.
pub(crate) struct Collection {
    span: Matrix,
    note: Option<Note>,
}

impl Collection {
    /// Spans the rows of `vectors`. If they could fill the space, any query would leave no residual,
    /// so only the leading half of its directions is kept.
    pub fn spanning(vectors: &Matrix, rank: Option<usize>) -> Result<Self> {
        let (wanted, values) = (rank.unwrap_or(usize::MAX).min(vectors.rows()), vectors.cols());
        let rank = if wanted < values { wanted } else { (values / 2).max(1) };
        let found = svd(vectors)?;
        let independent =
            found.values.iter().filter(|&&value| value > 1e-10 * found.values[0]).count();
        let note = (rank < wanted).then_some(Note::RanksCapped { rank, values });
        Ok(Self { span: found.right.truncated(rank.min(independent)), note })
    }

    /// The essential collection matrix, cut or padded to `length`.
    pub fn of(vectors: &[Essential], length: usize, rank: Option<usize>) -> Result<Self> {
        let mut rows = Matrix::zeros(0, length);
        vectors.iter().for_each(|vector| rows.push_row(vector.project(length)));
        Self::spanning(&rows, rank)
    }

    /// The least `‖w − U α‖`.
    pub fn residual(&self, w: &[f64]) -> f64 {
        let mut rest = w.to_vec();
        remove_span(&mut rest, &self.span);
        norm(&rest)
    }
}

struct Vectors(Vec<Essential>);

impl Cached for Vectors {
    fn bytes(&self) -> usize {
        self.0.iter().map(|vector| size_of_val(&vector.0[..])).sum()
    }
}

struct Collections(Vec<Collection>);

impl Cached for Collections {
    fn bytes(&self) -> usize {
        self.0.iter().map(|collection| size_of_val(collection.span.values())).sum()
    }
}

/// One minus the residuals' sum over the frames, as a share of the sum of their vectors' lengths.
pub(super) fn similarities(
    catalog: Catalog<'_>,
    _: QueryKind,
    queries: &[&Query],
    options: &Options,
) -> Result<Similarities> {
    let mut lengths: Vec<usize> = queries
        .iter()
        .flat_map(|query| query.frames())
        .map(|frame| frame.size().short_side())
        .collect();
    lengths.sort_unstable();
    lengths.dedup();
    let by_length = lengths
        .iter()
        .map(|&length| collections(catalog, length, options.rank))
        .collect::<Result<Vec<_>>>()?;
    let similarities = |query: &Query| {
        if query.basis().is_some() {
            return Err(Error::NeedsPictures(options.method.name()));
        }
        let (mut residuals, mut total) = (vec![0.0; catalog.len()], 0.0);
        for (frame, &votes) in query.frames().iter().zip(query.votes()) {
            let votes = f64::from(votes);
            let w = Essential::of(frame)?.0;
            let collections = &by_length[lengths.partition_point(|&length| length < w.len())].0;
            residuals
                .iter_mut()
                .zip(collections)
                .for_each(|(sum, collection)| *sum += votes * collection.residual(&w));
            total += votes * norm(&w);
        }
        Ok(residuals.iter().map(|residual| 1.0 - residual / total.max(f64::MIN_POSITIVE)).collect())
    };
    let rows = parallel::map("comparing", queries, |query| Ok(similarities(query)))?;
    Ok(Similarities {
        rows,
        note: by_length
            .iter()
            .flat_map(|collections| &collections.0)
            .find_map(|collection| collection.note),
    })
}

fn collections(
    catalog: Catalog<'_>,
    length: usize,
    rank: Option<usize>,
) -> Result<std::sync::Arc<Collections>> {
    catalog.cache.get_or_build(catalog.on_gallery(), (length, rank), || {
        let all = parallel::map("preparing", 0..catalog.len(), |index| {
            let vectors = catalog.cache.get_or_build(catalog.on_identity(index), (), || {
                let identity = catalog.identity(index, usize::MAX)?;
                parallel::map("preparing", identity.samples(), |sample| {
                    Essential::of(&sample.frame())
                })
                .map(Vectors)
            })?;
            Collection::of(&vectors.0, length, rank)
        });
        all.map(Collections)
    })
}
