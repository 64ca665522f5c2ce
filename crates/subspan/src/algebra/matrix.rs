//! A row-major matrix. Sets of vectors are always its rows.

use std::ops::{Index, IndexMut};

use faer::{MatMut, MatRef};

use crate::error::{Error, Result};

/// A dense row-major matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<T = f64> {
    rows: usize,
    cols: usize,
    values: Vec<T>,
}

impl<T: Copy + Default> Matrix<T> {
    /// Wraps `rows × cols` values, given row after row.
    pub fn new(rows: usize, cols: usize, values: Vec<T>) -> Result<Self> {
        if rows.checked_mul(cols) != Some(values.len()) {
            return Err(Error::invalid(
                "the number of values",
                values.len(),
                format!("{rows}×{cols}"),
            ));
        }
        Ok(Self { rows, cols, values })
    }

    /// A matrix whose entry `(i, j)` is `entry(i, j)`.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(rows * cols);
        for i in 0..rows {
            values.extend((0..cols).map(|j| entry(i, j)));
        }
        Self { rows, cols, values }
    }

    pub(crate) fn zeros(rows: usize, cols: usize) -> Self {
        Self { rows, cols, values: vec![T::default(); rows * cols] }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// All values, row after row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Gives up all values, row after row.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// Row `i`.
    pub fn row(&self, i: usize) -> &[T] {
        &self.values[i * self.cols..][..self.cols]
    }

    /// Every row in turn.
    pub fn each_row(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.cols.max(1))
    }

    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    pub(crate) fn row_mut(&mut self, i: usize) -> &mut [T] {
        &mut self.values[i * self.cols..][..self.cols]
    }

    pub(crate) fn each_row_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.cols.max(1))
    }

    pub(crate) fn push_row(&mut self, row: impl IntoIterator<Item = T>) {
        self.values.extend(row);
        self.rows += 1;
        assert_eq!(self.values.len(), self.rows * self.cols);
    }

    /// Keeps the first `rows` rows.
    pub(crate) fn truncated(mut self, rows: usize) -> Self {
        self.rows = self.rows.min(rows);
        self.values.truncate(self.rows * self.cols);
        self
    }

    pub(crate) fn map<U>(&self, change: impl Fn(T) -> U) -> Matrix<U> {
        let values = self.values.iter().map(|&value| change(value)).collect();
        Matrix { rows: self.rows, cols: self.cols, values }
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |i, j| self[(j, i)])
    }

    pub(crate) fn view(&self) -> MatRef<'_, T> {
        MatRef::from_row_major_slice(&self.values, self.rows, self.cols)
    }

    /// A view of the transpose.
    pub(crate) fn t(&self) -> MatRef<'_, T> {
        self.view().transpose()
    }

    pub(crate) fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_row_major_slice_mut(&mut self.values, self.rows, self.cols)
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.values[i * self.cols + j]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.values[i * self.cols + j]
    }
}
