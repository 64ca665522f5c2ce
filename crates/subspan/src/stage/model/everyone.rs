//! The whole models of all candidates of a gallery that is not large.

use std::ops::Range;
use std::sync::Arc;

use super::index::{Index, candidates};
use super::subspaces::Model;
use crate::algebra::Matrix;
use crate::algebra::bytes::{ByteRows, Bytes};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::search::best;
use crate::stage::describe::cues::EDGES;

pub(crate) struct Everyone {
    pub models: Vec<Arc<Model>>,
    /// Their mean edges.
    means: Bytes,
}

impl Everyone {
    pub fn of(catalog: Catalog<'_>, index: &Index) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_gallery(), index.form, || {
            let models = index.models(catalog, &candidates(catalog, 0..catalog.len()))?;
            let mut means = Matrix::zeros(0, EDGES);
            models.iter().for_each(|model| means.push_row(model.mean_edges()));
            Ok(Self { means: Bytes::new(&means), models })
        })
    }

    /// Of the candidates that are not `left_out`, the `count` whose mean is nearest to any of some rows of edges.
    pub fn nearest(
        &self,
        edges: &ByteRows,
        rows: Range<usize>,
        count: usize,
        left_out: &Range<usize>,
    ) -> Vec<usize> {
        let wanted = (0..self.models.len()).filter(|candidate| !left_out.contains(candidate));
        if self.models.len() <= count {
            return wanted.collect();
        }
        let mut cosines = Matrix::zeros(rows.len(), self.means.rows());
        self.means.multiply(edges, rows, cosines.values_mut(), self.means.rows());
        let mut greatest = vec![f32::MIN; self.models.len()];
        for cosines in cosines.each_row() {
            greatest.iter_mut().zip(cosines).for_each(|(most, &cosine)| *most = most.max(cosine));
        }
        let nearest = |candidate: usize| (candidate, greatest[candidate].into());
        best(wanted.map(nearest), count).iter().map(|found| found.index).collect()
    }
}

impl Cached for Everyone {
    /// The models are counted where they are filed.
    fn bytes(&self) -> usize {
        self.means.bytes() + size_of_val(&self.models[..])
    }
}
