//! Identities to rows.

use rusqlite::params;

use super::Transaction;
use super::read::derived_checksum;
use crate::catalog::Derived;
use crate::digest::Digest;
use crate::error::Result;
use crate::identity::{Entry, Identity, Outline};
use crate::stage::decide::calibration::Calibration;
use crate::store::{Edit, refingerprint};

const PUT_IDENTITY: &str = "INSERT INTO identity VALUES (?1, (SELECT ifnull(max(id), 0) + 1 FROM identity), ?2, ?3, ?4, ?5, ?6, ?7)
    ON CONFLICT (label) DO UPDATE SET digest = ?2, samples = ?3, rank = ?4, height = ?5, width = ?6, channels = ?7 RETURNING id";
const PUT_SAMPLE: &str =
    "INSERT INTO sample VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

impl Edit for Transaction<'_> {
    fn find(&self, label: &str) -> Result<Option<Entry>> {
        self.entry(label)
    }

    fn outline(&self, entry: &Entry) -> Result<Outline> {
        self.read_outline(entry)
    }

    fn add(&mut self, old: Option<&Entry>, new: Entry, identity: Identity) -> Result<()> {
        self.header.fingerprint = refingerprint(self.header.fingerprint, old, Some(&new));
        let (size, channels) = (new.shape.size, new.shape.channels);
        let row = params![
            new.label,
            new.digest.to_be_bytes(),
            new.samples,
            new.rank,
            size.height,
            size.width,
            channels
        ];
        let id: i64 = self.with(|connection| {
            Ok(connection.prepare_cached(PUT_IDENTITY)?.query_row(row, |row| row.get(0))?)
        })?;
        if let Identity::Basis(subspace) = &identity {
            let bytes: Vec<u8> =
                subspace.basis().values().iter().flat_map(|value| value.to_le_bytes()).collect();
            self.execute("INSERT INTO basis VALUES (?, ?)", params![id, bytes])?;
        }
        identity.samples().iter().try_for_each(|sample| {
            let size = sample.shape.size;
            let native = sample.native;
            let mask = sample.mask.as_ref();
            self.execute(
                PUT_SAMPLE,
                params![
                    id,
                    sample.digest.to_be_bytes(),
                    sample.source,
                    size.height,
                    size.width,
                    sample.shape.channels,
                    native.height,
                    native.width,
                    sample.offset,
                    sample.step,
                    &sample.levels[..],
                    sample.sensor.bits,
                    sample.sensor.has_colour && sample.shape.channels == 1,
                    mask.map(|mask| &mask.opacity[..]),
                    mask.map(|mask| mask.white),
                    mask.map(|mask| mask.backdrop),
                ],
            )
        })
    }

    fn rename(&mut self, old: &Entry, new: Entry) -> Result<()> {
        self.header.fingerprint = refingerprint(self.header.fingerprint, Some(old), Some(&new));
        self.execute("UPDATE identity SET label = ? WHERE label = ?", params![new.label, old.label])
    }

    fn delete(&mut self, old: &Entry) -> Result<()> {
        self.header.fingerprint = refingerprint(self.header.fingerprint, Some(old), None);
        for table in ["sample", "basis"] {
            self.execute(
                &format!(
                    "DELETE FROM {table} WHERE identity = (SELECT id FROM identity WHERE label = ?)"
                ),
                params![old.label],
            )?;
        }
        self.execute("DELETE FROM identity WHERE label = ?", params![old.label])
    }

    fn set_calibration(&mut self, calibration: Option<Calibration>) -> Result<()> {
        self.header.calibration = calibration;
        self.with(|connection| self.header.write_calibration(connection))
    }

    fn has_picture(&self, digest: Digest) -> Result<bool> {
        self.with(|connection| {
            Ok(connection
                .prepare_cached("SELECT 1 FROM sample WHERE digest = ?")?
                .exists([digest.to_be_bytes()])?)
        })
    }

    fn derived_store(&self) -> Option<&dyn Derived> {
        Some(self)
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.finish()
    }
}

impl Derived for Transaction<'_> {
    fn keep_only(&self, kind: Option<&str>) -> Result<()> {
        // Two ranges of the index, where `<>` would scan the table.
        self.execute(
            "DELETE FROM derived WHERE kind < ?1 OR kind > ?1",
            params![kind.unwrap_or("")],
        )
    }

    fn keys(&self, kind: &str) -> Result<Vec<Digest>> {
        self.with(|connection| {
            Ok(connection
                .prepare_cached("SELECT key FROM derived WHERE kind = ?")?
                .query_map([kind], |row| row.get(0).map(Digest::from_be_bytes))?
                .collect::<Result<_, _>>()?)
        })
    }

    fn put(&self, kind: &str, key: Digest, value: &[u8]) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO derived VALUES (?, ?, ?, ?)",
            params![kind, key.to_be_bytes(), derived_checksum(key, value), value],
        )
    }

    fn delete(&self, kind: &str, key: Digest) -> Result<()> {
        self.execute(
            "DELETE FROM derived WHERE kind = ? AND key = ?",
            params![kind, key.to_be_bytes()],
        )
    }
}
