//! Identities to rows.

use rusqlite::params;

use super::read::derived_checksum;
use super::{APPLICATION_ID, FORMAT, Transaction, settings_checksum};
use crate::catalog::Derived;
use crate::error::Result;
use crate::identity::{Digest, Entry, Identity};
use crate::store::{Edit, refingerprint};

const PUT_IDENTITY: &str = "INSERT INTO identity VALUES (?1, (SELECT ifnull(max(id), 0) + 1 FROM identity), ?2, ?3, ?4, ?5, ?6, ?7)
    ON CONFLICT (label) DO UPDATE SET digest = ?2, samples = ?3, rank = ?4, height = ?5, width = ?6, channels = ?7 RETURNING id";
const PUT_SAMPLE: &str = "INSERT OR IGNORE INTO sample VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

impl Transaction<'_> {
    pub(super) fn create_schema(&self) -> Result<()> {
        let marks =
            format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
        self.with(|connection| {
            Ok(connection.execute_batch(&(marks + include_str!("schema.sql")))?)
        })?;
        let settings = self.store.settings;
        self.execute(
            "INSERT INTO gallery VALUES (?, ?, ?, ?, 0)",
            params![
                settings.detail,
                settings.background.to_string(),
                settings.trim,
                settings.either_polarity
            ],
        )
    }
}

impl Edit for Transaction<'_> {
    fn find(&self, label: &str) -> Result<Option<Entry>> {
        self.entry(label)
    }

    fn put(&mut self, old: Option<&Entry>, new: Entry, identity: Identity) -> Result<()> {
        self.fingerprint = refingerprint(self.fingerprint, old, Some(&new));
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
            let (size, native) = (sample.shape.size, sample.native);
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
                    sample.levels,
                ],
            )
        })
    }

    fn rename(&mut self, old: &Entry, new: Entry) -> Result<()> {
        self.fingerprint = refingerprint(self.fingerprint, Some(old), Some(&new));
        self.execute("UPDATE identity SET label = ? WHERE label = ?", params![new.label, old.label])
    }

    fn delete(&mut self, old: &Entry) -> Result<()> {
        self.fingerprint = refingerprint(self.fingerprint, Some(old), None);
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

    fn derived_store(&self) -> Option<&dyn Derived> {
        self.store.path.is_some().then_some(self)
    }

    fn commit(self: Box<Self>) -> Result<()> {
        let fingerprint = (self.fingerprint ^ settings_checksum(&self.store.settings)) as i64;
        self.execute(
            "UPDATE gallery SET fingerprint = ?1 WHERE fingerprint <> ?1",
            params![fingerprint],
        )?;
        self.execute("COMMIT", params![])
    }
}

impl Derived for Transaction<'_> {
    fn keep_only(&self, prefix: &str) -> Result<()> {
        // Kinds are ASCII, so two ranges of the index hold everything without the prefix.
        self.execute(
            "DELETE FROM derived WHERE kind < ?1 OR kind > ?1 || char(127)",
            params![prefix],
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
