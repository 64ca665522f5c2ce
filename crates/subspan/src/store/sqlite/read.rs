//! Rows to identities. Everything read is checked against its hash, so damage is never a wrong answer.

use std::sync::Arc;

use rusqlite::{OptionalExtension, Row, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Transaction, damaged};
use crate::algebra::Matrix;
use crate::catalog::Records;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::frame::{Mask, Sensor};
use crate::identity::{Entry, Identity, Outline};
use crate::sample::Sample;
use crate::shape::{Shape, Size};
use crate::stage::decide::calibration::Calibration;
use crate::subspace::Subspace;

const ENTRIES: &str = "SELECT label, digest, samples, height, width, channels, rank FROM identity";
const OF_IDENTITY: &str =
    "FROM sample WHERE identity = (SELECT id FROM identity WHERE label = ?) ORDER BY digest";
const SAMPLE_COLUMNS: &str =
    "source, digest, levels, height, width, channels, native_height, native_width, offset, step";
const BASIS: &str =
    "SELECT directions FROM basis WHERE identity = (SELECT id FROM identity WHERE label = ?)";

const SHARED: &str = "SELECT sample.digest, label FROM sample JOIN identity ON identity = id
    WHERE sample.digest IN (SELECT digest FROM sample GROUP BY digest HAVING count(*) > 1) ORDER BY 1, 2";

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

fn sample(row: &Row<'_>, recipe: u64) -> rusqlite::Result<Sample> {
    let shape = shape(row)?;
    let bytes = |column: usize| {
        Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_blob_or_null()?.map(Arc::from))
    };
    let mask = match bytes(12)? {
        Some(opacity) => Some(Mask { opacity, white: row.get(13)?, backdrop: row.get(14)? }),
        None => None,
    };
    Ok(Sample {
        source: row.get(0)?,
        digest: Digest::from_be_bytes(row.get(1)?),
        levels: bytes(2)?.unwrap_or_default(),
        shape,
        native: Size::new(row.get(6)?, row.get(7)?),
        offset: row.get(8)?,
        step: row.get(9)?,
        sensor: Sensor { bits: row.get(10)?, has_colour: shape.channels > 1 || row.get(11)? },
        mask,
        recipe: Some(recipe),
    })
}

fn fails_checksum(entry: &Entry) -> Error {
    damaged(format!("the pixels of {:?} fail their checksum", entry.label))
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

    pub(super) fn read_outline(&self, entry: &Entry) -> Result<Outline> {
        let read = |row: &Row<'_>| Ok((Digest::from_be_bytes(row.get(1)?), shape(row)?));
        let outline = self.with(|connection| {
            let sql = format!("SELECT 0, digest, 0, height, width, channels {OF_IDENTITY}");
            Ok(connection
                .prepare_cached(&sql)?
                .query_map([&entry.label], read)?
                .collect::<Result<_, _>>()?)
        })?;
        let is_intact = Entry::of_samples(entry.label.clone(), &outline) == *entry;
        if is_intact { Ok(outline) } else { Err(fails_checksum(entry)) }
    }

    fn samples(&self, entry: &Entry, count: usize) -> Result<Vec<Sample>> {
        let recipe = self.header.settings.recipe();
        let newer_columns = match self.header.format {
            1 => "8, 0, NULL, NULL, NULL",
            _ => "bits, grey_in_colour, mask, white, backdrop",
        };
        let sql = format!("SELECT {SAMPLE_COLUMNS}, {newer_columns} {OF_IDENTITY} LIMIT ?");
        self.with(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            Ok(statement
                .query_map(params![entry.label, count], |row| sample(row, recipe))?
                .collect::<Result<_, _>>()?)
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
        self.header.fingerprint
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let entries: Vec<Entry> = self.with(|connection| {
            Ok(connection
                .prepare_cached(&format!("{ENTRIES} ORDER BY label"))?
                .query_map([], entry)?
                .collect::<Result<_, _>>()?)
        })?;
        if entries.iter().map(Entry::checksum).fold(0, u64::wrapping_add) != self.header.fingerprint
        {
            return Err(damaged("its list of identities fails its checksum"));
        }
        Ok(entries)
    }

    fn identity(&self, entry: &Entry, samples: usize) -> Result<Arc<Identity>> {
        let wanted = samples.min(entry.samples);
        let identity = match entry.samples {
            0 => self.basis(entry)?,
            _ => Identity::Samples(self.samples(entry, wanted)?),
        };
        let whole = identity.samples().len() == wanted
            && (wanted < entry.samples || identity.digest() == entry.digest);
        if !whole || !identity.samples().iter().all(Sample::is_intact) {
            return Err(fails_checksum(entry));
        }
        Ok(Arc::new(identity))
    }

    fn calibration(&self) -> Option<Calibration> {
        self.header.calibration
    }

    fn shared_pictures(&self) -> Result<Vec<Vec<String>>> {
        let rows: Vec<([u8; 16], String)> = self.with(|connection| {
            Ok(connection
                .prepare(SHARED)?
                .query_map([], |row| row.try_into())?
                .collect::<Result<_, _>>()?)
        })?;
        let labels = |rows: &[(_, String)]| rows.iter().map(|(_, label)| label.clone()).collect();
        Ok(rows.chunk_by(|a, b| a.0 == b.0).map(labels).collect())
    }

    fn derived(&self, kind: &str, visit: &mut dyn FnMut(Digest, &[u8])) -> Result<()> {
        self.with(|connection| {
            // Scanning in the table's own order reads each page once.
            let order = "SELECT key, checksum, value FROM derived WHERE rowid IN (SELECT rowid FROM derived WHERE kind = ?)";
            let mut statement = connection.prepare_cached(order)?;
            let mut rows = statement.query([kind])?;
            while let Some(row) = rows.next()? {
                intact(row)?.into_iter().for_each(|(key, value)| visit(key, value));
            }
            Ok(())
        })
    }

    fn derived_value(&self, kind: &str, key: Digest) -> Result<Option<Vec<u8>>> {
        self.with(|connection| {
            let one = "SELECT key, checksum, value FROM derived WHERE kind = ? AND key = ?";
            let mut statement = connection.prepare_cached(one)?;
            let mut rows = statement.query((kind, key.to_be_bytes()))?;
            Ok(rows.next()?.map(intact).transpose()?.flatten().map(|(_, value)| value.to_vec()))
        })
    }
}

/// The key and value in a row of key, checksum and value, unless it is damaged.
fn intact<'a>(row: &'a rusqlite::Row<'_>) -> Result<Option<(Digest, &'a [u8])>> {
    let key = Digest::from_be_bytes(row.get(0)?);
    let value = row.get_ref(2)?.as_blob().unwrap_or_default();
    Ok((derived_checksum(key, value) == row.get::<_, i64>(1)?).then_some((key, value)))
}
