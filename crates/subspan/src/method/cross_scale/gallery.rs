//! The cross-scale methods against a gallery: fits each identity, and keeps what it prepares.

use std::sync::Arc;

use super::batch::{Block, score};
use super::canvas::{canvas, canvas_note};
use super::operator::Operator;
use crate::algebra::lanes::LANES;
use crate::cache::{Cached, Scope};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::identity::Identity;
use crate::method::similarity::{QueryKind, Similarities};
use crate::options::{DEFAULT_RANK, Options};
use crate::parallel;
use crate::projection::Kernel;
use crate::query::Query;
use crate::shape::Shape;
use crate::subspace::Subspace;

pub(in crate::method) fn similarities(
    catalog: Catalog<'_>,
    kind: QueryKind,
    queries: &[&Query],
    options: &Options,
) -> Result<Similarities> {
    let entries = &catalog.roster.entries;
    let shapes: Vec<Shape> = entries.iter().map(|entry| entry.shape).collect();
    let canvas = canvas(&shapes).ok_or(Error::EmptyGallery)?;
    let operator_key = (options.method, kind.shape, canvas, options.kernel);
    let operator = catalog.cache.get_or_build(Scope::default(), operator_key, || {
        Operator::new(options.method, kind.shape, canvas, &options.kernel.into())
    })?;
    let most = |count: usize, is_basis: bool| {
        count.min(options.rank.unwrap_or(if is_basis { count } else { DEFAULT_RANK }))
    };
    let reference_rank = entries
        .iter()
        .map(|entry| most(entry.samples + entry.rank, entry.rank > 0))
        .max()
        .unwrap_or(1);
    let ranks = operator.ranks(most(kind.count, kind.is_basis), reference_rank)?;

    let blocks: Vec<Arc<Block>> =
        parallel::map("preparing", (0..entries.len()).step_by(LANES), |first| {
            let key = (first, operator_key, ranks.reference, options.center);
            catalog.cache.get_or_build(catalog.on_gallery(), key, || {
                let references =
                    parallel::map("preparing", first..entries.len().min(first + LANES), |index| {
                        let entry = catalog.entry(index);
                        let fit = || {
                            subspace_of(
                                &*catalog.identity(index, usize::MAX)?,
                                operator.large,
                                options,
                            )
                        };
                        let subspace = catalog.cache.get_or_build(
                            catalog.on_identity(index),
                            (operator.large, options.rank, options.center),
                            fit,
                        );
                        let reference = subspace.and_then(|subspace| {
                            operator.reference(&*operator.reference_basis(&subspace, ranks)?)
                        });
                        reference.map_err(|error| error.in_identity(&entry.label))
                    })?;
                Block::pack(&operator, ranks, references.into_iter().map(Ok))
            })
        })?;

    let prepared = parallel::map("preparing", queries, |query| {
        Ok(match query.basis() {
            Some(basis) => operator.query(basis, ranks),
            None => Subspace::fit_at(
                &query.repeated_frames(),
                operator.small,
                options.kernel,
                ranks.query,
                options.center,
            )
            .and_then(|fit| operator.query(&fit, ranks)),
        })
    })?;
    let usable: Vec<_> = prepared.iter().flatten().cloned().collect();
    let mut scored = score(&operator, ranks, &usable, &blocks)?.into_iter();
    let rows = prepared
        .into_iter()
        .map(|query| query.map(|_| scored.next().unwrap_or_default()[..entries.len()].to_vec()));
    Ok(Similarities {
        rows: rows.collect(),
        note: ranks.note.or(canvas_note(&shapes, canvas, kind.shape)),
    })
}

/// An identity's subspace: its pictures fitted at `shape`, or its basis at its own.
pub(crate) fn subspace_of(
    identity: &Identity,
    shape: Shape,
    options: &Options,
) -> Result<Subspace> {
    match identity {
        Identity::Basis(basis) => Ok(basis.truncated(options.rank.unwrap_or(usize::MAX))),
        Identity::Samples(_) => {
            let frames: Vec<Frame> = identity.frames();
            Subspace::fit_at(
                &frames,
                shape,
                Kernel::Bicubic,
                options.rank.unwrap_or(DEFAULT_RANK),
                options.center,
            )
        }
    }
}

impl Cached for Subspace {
    fn bytes(&self) -> usize {
        (self.rank() + 1) * self.shape().values() * size_of::<f64>()
    }
}
