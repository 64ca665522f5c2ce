//! The similarity of many pairs, in f32: one GEMM for all `C`, then one eigenproblem a SIMD lane.
//!
//! For `hallucinate` the eigenvalue taken is that of `CᵀC − AᵀA`, which is `ρ² − 1`, so that scores
//! near 1 keep their distance from it.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;

use super::canvas::{canvas, canvas_note};
use super::eigenvalue;
use super::operator::{Operator, Ranks, Shrinking};
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{Matrix, gram, panels};
use crate::cache::Cached;
use crate::error::Result;
use crate::method::Note;
use crate::options::Method;
use crate::parallel;
use crate::shape::Shape;
use crate::subspace::Subspace;

/// A tile's queries stay in the first-level cache while its references pass by.
const TILE_QUERIES: usize = 16;
const TILE_BLOCKS: usize = 32;

/// The similarity of every small subspace to every large one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SimilarityMatrix {
    /// `lows × highs` largest canonical correlations, good to about 1e-6.
    pub values: Matrix,
    /// Set if the ranks had to be capped.
    pub note: Option<Note>,
}

/// A subspace, or something that becomes one when it is needed, so that many need not be held at once.
pub trait ToSubspace: Sync {
    /// The shape of its directions.
    fn shape(&self) -> Shape;
    /// At least its rank.
    fn rank(&self) -> usize;
    /// The subspace itself.
    fn to_subspace(&self) -> Result<Cow<'_, Subspace>>;
}

impl ToSubspace for Subspace {
    fn shape(&self) -> Shape {
        self.shape()
    }

    fn rank(&self) -> usize {
        self.rank()
    }

    fn to_subspace(&self) -> Result<Cow<'_, Subspace>> {
        Ok(Cow::Borrowed(self))
    }
}

/// Compares every pair by `hallucinate`, `naive` or `msm`.
///
/// `highs` of different sizes are brought to one, since `hallucinate` rewards a reference for its detail.
pub fn similarity_matrix<S: ToSubspace>(
    lows: &[S],
    highs: &[S],
    method: Method,
    shrinking: &Shrinking,
) -> Result<SimilarityMatrix> {
    let mut found = SimilarityMatrix { values: Matrix::zeros(lows.len(), highs.len()), note: None };
    let shapes: Vec<Shape> = highs.iter().map(S::shape).collect();
    let Some(canvas) = canvas(&shapes) else {
        return Ok(found);
    };
    let reference_rank = highs.iter().map(S::rank).max().unwrap_or(1);
    let mut by_form: BTreeMap<(Shape, usize), Vec<usize>> = BTreeMap::new();
    for (position, low) in lows.iter().enumerate() {
        by_form.entry((low.shape(), low.rank())).or_default().push(position);
    }
    for ((shape, rank), positions) in by_form {
        let operator = Operator::new(method, shape, canvas, shrinking)?;
        let ranks = operator.ranks(rank, reference_rank)?;
        let blocks = parallel::map("preparing", highs.chunks(LANES), |highs| {
            let references = highs.iter().map(|high| {
                operator.reference(&*operator.reference_basis(&*high.to_subspace()?, ranks)?)
            });
            Block::pack(&operator, ranks, references)
        })?;
        let queries = parallel::map("preparing", &positions, |&position| {
            operator.query(&*lows[position].to_subspace()?, ranks)
        })?;
        for (position, row) in
            positions.into_iter().zip(score(&operator, ranks, &queries, &blocks)?)
        {
            found.values.row_mut(position).copy_from_slice(&row[..highs.len()]);
        }
        found.note = found.note.or(ranks.note).or(canvas_note(&shapes, canvas, shape));
    }
    Ok(found)
}

/// Up to [`LANES`] references, one in each lane.
pub(super) struct Block {
    /// `A`, as one panel for each direction.
    a: Vec<Lanes>,
    /// What `CᵀC` is added to: `−AᵀA` for `hallucinate`, and otherwise zero.
    base: Vec<Lanes>,
}

impl Block {
    pub fn pack(
        operator: &Operator,
        ranks: Ranks,
        references: impl Iterator<Item = Result<Matrix>>,
    ) -> Result<Self> {
        let (rank, depth) = (ranks.reference, operator.small.values());
        let mut block =
            Self { a: vec![Lanes::ZERO; rank * depth], base: vec![Lanes::ZERO; rank * rank] };
        // A direction that a reference lacks gets the eigenvalue −1, and never wins.
        (0..rank).for_each(|i| block.base[i * rank + i] = Lanes::splat(-1.0));
        for (lane, a) in references.enumerate() {
            let a = a?;
            block
                .a
                .iter_mut()
                .zip(a.values())
                .for_each(|(packed, &value)| packed.0[lane] = value as f32);
            let kept = if operator.method == Method::Hallucinate {
                gram(&a)
            } else {
                Matrix::zeros(a.rows(), a.rows())
            };
            for (i, j) in (0..a.rows()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                block.base[i * rank + j].0[lane] = -kept[(i, j)] as f32;
            }
        }
        Ok(block)
    }
}

impl Cached for Block {
    fn bytes(&self) -> usize {
        size_of_val(&self.a[..]) + size_of_val(&self.base[..])
    }
}

/// Each query's similarity to every lane of every block.
pub(super) fn score(
    operator: &Operator,
    ranks: Ranks,
    queries: &[Matrix],
    blocks: &[impl Borrow<Block> + Sync],
) -> Result<Vec<Vec<f64>>> {
    let mut rows = vec![vec![0.0; blocks.len() * LANES]; queries.len()];
    let mut tiles = Vec::new();
    for (queries, rows) in queries.chunks(TILE_QUERIES).zip(rows.chunks_mut(TILE_QUERIES)) {
        let mut parts: Vec<_> =
            rows.iter_mut().map(|row| row.chunks_mut(TILE_BLOCKS * LANES)).collect();
        for blocks in blocks.chunks(TILE_BLOCKS) {
            let blocks: Vec<&Block> = blocks.iter().map(Borrow::borrow).collect();
            tiles.push((
                queries,
                blocks,
                parts.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>(),
            ));
        }
    }
    parallel::map("comparing", tiles, |(queries, blocks, mut out)| {
        score_tile(operator, ranks.reference, queries, &blocks, &mut out);
        Ok(())
    })?;
    Ok(rows)
}

fn score_tile(
    operator: &Operator,
    rank: usize,
    queries: &[Matrix],
    blocks: &[&Block],
    out: &mut [&mut [f64]],
) {
    let depth = operator.small.values();
    let shift = if operator.method == Method::Hallucinate { 1.0 } else { 0.0 };
    let q: Vec<f32> = queries.iter().flat_map(Matrix::values).map(|&value| value as f32).collect();
    let mut c = vec![Lanes::ZERO; q.len() / depth * rank];
    let (mut m, mut scratch) = (vec![Lanes::ZERO; rank * rank], vec![Lanes::ZERO; 2 * rank]);
    for (b, block) in blocks.iter().enumerate() {
        panels::multiply(&q, &block.a, depth, &mut c);
        vectorised(
            #[inline(always)]
            || {
                let mut rest = &c[..];
                for (query, out) in queries.iter().zip(out.iter_mut()) {
                    let c;
                    (c, rest) = rest.split_at(query.rows() * rank);
                    for i in 0..rank {
                        for j in 0..=i {
                            let mut sum = block.base[i * rank + j];
                            for k in 0..query.rows() {
                                sum += c[k * rank + i] * c[k * rank + j];
                            }
                            m[i * rank + j] = sum;
                        }
                    }
                    let largest = eigenvalue::largest(&mut m, rank, 1.0 - shift, &mut scratch);
                    for (out, value) in out[b * LANES..][..LANES].iter_mut().zip(largest.0) {
                        *out = (f64::from(value) + f64::from(shift)).clamp(0.0, 1.0).sqrt();
                    }
                }
            },
        );
    }
}
