//! Rows to identities. Everything read is checked against its hash, so damage is never a wrong answer.

use std::sync::Arc;

use rusqlite::{OptionalExtension, Row, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Transaction, damaged};
use crate::algebra::Matrix;
use crate::catalog::Records;
use crate::error::Result;
use crate::identity::{Digest, Entry, Identity, Sample};
use crate::shape::{Shape, Size};
use crate::subspace::Subspace;

const ENTRIES: &str = "SELECT label, digest, samples, height, width, channels, rank FROM identity";
const SAMPLES: &str = "SELECT source, digest, levels, height, width, channels, native_height, native_width, offset, step
    FROM sample WHERE identity = (SELECT id FROM identity WHERE label = ?) ORDER BY digest LIMIT ?";
const BASIS: &str =
    "SELECT directions FROM basis WHERE identity = (SELECT id FROM identity WHERE label = ?)";

fn shape(row: &Row<'_>) -> rusqlite::Result<Shape> {
    Ok(Size::new(row.get(3)?, row.get(4)?).with_channels(row.get(5)?))
}

fn entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        label: row.get(0)?,
        digest: Digest::from_be_bytes(row.get(1)?),
        samples: row.get(2)?,
        shape: shape(row)?,
        rank: row.get(6)?,
    })
}

fn sample(row: &Row<'_>) -> rusqlite::Result<Sample> {
    Ok(Sample {
        source: row.get(0)?,
        digest: Digest::from_be_bytes(row.get(1)?),
        levels: row.get(2)?,
        shape: shape(row)?,
        native: Size::new(row.get(6)?, row.get(7)?),
        offset: row.get(8)?,
        step: row.get(9)?,
    })
}

pub(super) fn derived_checksum(key: Digest, value: &[u8]) -> i64 {
    xxh3_64_with_seed(value, (key ^ key >> 64) as u64) as i64
}

impl Transaction<'_> {
    pub(super) fn entry(&self, label: &str) -> Result<Option<Entry>> {
        self.with(|connection| {
            Ok(connection
                .prepare_cached(&format!("{ENTRIES} WHERE label = ?"))?
                .query_row([label], entry)
                .optional()?)
        })
    }

    fn basis(&self, entry: &Entry) -> Result<Identity> {
        let bytes: Vec<u8> = self.with(|connection| {
            Ok(connection.prepare_cached(BASIS)?.query_row([&entry.label], |row| row.get(0))?)
        })?;
        let values = bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value)).collect();
        let directions = Matrix::new(entry.rank, entry.shape.values(), values).map_err(damaged)?;
        Ok(Identity::Basis(Subspace::from_orthonormal(entry.shape, directions)))
    }
}

impl Records for Transaction<'_> {
    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let entries: Vec<Entry> = self.with(|connection| {
            Ok(connection
                .prepare_cached(&format!("{ENTRIES} ORDER BY label"))?
                .query_map([], entry)?
                .collect::<Result<_, _>>()?)
        })?;
        if entries.iter().map(Entry::checksum).fold(0, u64::wrapping_add) != self.fingerprint {
            return Err(damaged("its list of identities fails its checksum"));
        }
        Ok(entries)
    }

    fn identity(&self, entry: &Entry, samples: usize) -> Result<Arc<Identity>> {
        let wanted = samples.min(entry.samples);
        let identity = match entry.samples {
            0 => self.basis(entry)?,
            _ => Identity::Samples(self.with(|connection| {
                Ok(connection
                    .prepare_cached(SAMPLES)?
                    .query_map(params![entry.label, wanted], sample)?
                    .collect::<Result<_, _>>()?)
            })?),
        };
        let intact = |sample: &Sample| {
            sample.shape.check(sample.levels.len()).is_ok()
                && sample.content_digest() == sample.digest
        };
        let whole = identity.samples().len() == wanted
            && (wanted < entry.samples || identity.digest() == entry.digest);
        if !whole || !identity.samples().iter().all(intact) {
            return Err(damaged(format!("the pixels of {:?} fail their checksum", entry.label)));
        }
        Ok(Arc::new(identity))
    }

    fn derived(&self, kind: &str, visit: &mut dyn FnMut(Digest, &[u8])) -> Result<()> {
        self.with(|connection| {
            // Scanning in the table's own order reads each page once.
            let order = "SELECT key, checksum, value FROM derived WHERE rowid IN (SELECT rowid FROM derived WHERE kind = ?)";
            let mut statement = connection.prepare_cached(order)?;
            let mut rows = statement.query([kind])?;
            while let Some(row) = rows.next()? {
                let (key, value) = (Digest::from_be_bytes(row.get(0)?), row.get_ref(2)?.as_blob().unwrap_or_default());
                if derived_checksum(key, value) == row.get::<_, i64>(1)? {
                    visit(key, value);
                }
            }
            Ok(())
        })
    }
}
