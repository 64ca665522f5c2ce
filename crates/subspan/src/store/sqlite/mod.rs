//! A gallery in one SQLite file: opening it, and its transactions.
//!
//! It uses the rollback journal. A WAL database does not open in a read-only folder, and a copy
//! made without its side file loses inserts and brings deleted rows back.

mod read;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};

use super::{Edit, MemoryStore, Store};
use crate::catalog::Records;
use crate::error::{Error, GalleryFault, Result};
use crate::frame::Settings;
use crate::identity::hash_words;

const APPLICATION_ID: i64 = i32::from_be_bytes(*b"SSPN") as i64;
const FORMAT: i64 = 1;
/// Long enough for another program to write a very large gallery.
const PATIENCE: Duration = Duration::from_secs(300);
/// Samples of 1, 4 and 12 KB all fill at least three quarters of such pages.
const PAGE_BYTES: usize = 16_384;

pub(crate) struct SqliteStore {
    /// `None` for a database held in memory, which has just one connection.
    path: Option<PathBuf>,
    settings: Settings,
    /// Connections not in use, each with the process that opened it: none may be used after a fork.
    idle: Mutex<Vec<(u32, Connection)>>,
}

impl SqliteStore {
    /// Opens the gallery at `path`. If there is none, the first commit creates it with `settings`.
    /// Also says whether it exists.
    pub fn open(path: &Path, settings: Settings) -> Result<(Self, bool)> {
        // To SQLite, a relative name such as `:memory:` or `file:x` would not be a file name.
        Self { path: Some(std::path::absolute(path)?), settings, idle: Mutex::default() }
            .with_stored_settings()
    }

    /// A database in memory: empty, or a copy of a gallery file's bytes.
    pub fn in_memory(bytes: &[u8], settings: Settings) -> Result<(Self, bool)> {
        let mut connection = Connection::open_in_memory()?;
        if !bytes.is_empty() {
            connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
        }
        Self { path: None, settings, idle: Mutex::new(vec![(std::process::id(), connection)]) }
            .with_stored_settings()
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.connect(false)?.serialize(MAIN_DB)?.to_vec())
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    fn with_stored_settings(mut self) -> Result<(Self, bool)> {
        let stored = if self.is_absent()? { None } else { self.begin(false)?.stored };
        self.settings = stored.unwrap_or(self.settings);
        Ok((self, stored.is_some()))
    }

    fn is_absent(&self) -> Result<bool> {
        Ok(self.path.as_deref().map(Path::try_exists).transpose()? == Some(false))
    }

    fn connect(&self, create: bool) -> Result<Connection> {
        if let Some((owner, connection)) = locked(&self.idle).pop() {
            if owner == std::process::id() {
                return Ok(connection);
            }
            std::mem::forget(connection);
        }
        let path = self.path.as_ref().ok_or(GalleryFault::Busy)?;
        if path.is_dir() {
            return Err(GalleryFault::NotAGallery.into());
        }
        // Readers open for writing too, where they may, to undo what a killed writer left half done.
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, create);
        let mut connection = Connection::open_with_flags(path, flags)?;
        connection.busy_handler(Some(wait_for_lock))?;
        connection.execute_batch(&format!(
            "PRAGMA secure_delete = ON; PRAGMA page_size = {PAGE_BYTES};"
        ))?;
        Ok(connection)
    }

    fn begin(&self, write: bool) -> Result<Transaction<'_>> {
        let connection = self.connect(write)?;
        connection.execute_batch(if write { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
        let (stored, fingerprint) = self.header(&connection, write)?.unzip();
        Ok(Transaction {
            store: self,
            connection: Mutex::new(Some(connection)),
            stored,
            fingerprint: fingerprint.unwrap_or(0),
        })
    }

    /// The stored settings and fingerprint, or `None` for an empty file.
    fn header(&self, connection: &Connection, write: bool) -> Result<Option<(Settings, u64)>> {
        let pragma = |name: &str| {
            connection
                .prepare_cached(&format!("PRAGMA {name}"))?
                .query_row([], |row| row.get::<_, i64>(0))
        };
        let application = pragma("application_id")?;
        let pages = pragma("page_count")?;
        let expected = pages * pragma("page_size")?;
        let length = match &self.path {
            Some(path) => path.metadata()?.len() as i64,
            // Starting to write gives an empty database its first page.
            None => expected * i64::from(pages > i64::from(write)),
        };
        match pragma("user_version")? {
            _ if length == 0 => return Ok(None),
            _ if application != APPLICATION_ID => return Err(GalleryFault::NotAGallery.into()),
            found if found > FORMAT => {
                return Err(GalleryFault::Newer { found, supported: FORMAT }.into());
            }
            _ if length < expected => {
                return Err(damaged(format!("it has {length} of {expected} bytes")));
            }
            _ => {}
        }
        let mut statement = connection.prepare_cached(
            "SELECT detail, background, trim, either_polarity, fingerprint FROM gallery",
        )?;
        let (detail, background, trim, either_polarity, fingerprint): (_, String, _, _, i64) =
            statement.query_row([], |row| row.try_into())?;
        let settings = background.parse().map(|background| Settings {
            detail,
            background,
            trim,
            either_polarity,
        });
        let settings =
            settings.and_then(|settings| settings.check().map(|()| settings)).map_err(damaged)?;
        Ok(Some((settings, fingerprint as u64 ^ settings_checksum(&settings))))
    }

    /// Like `begin`, but the gallery must be the one that was opened: its pictures were read by its settings.
    fn begin_checked(&self, write: bool) -> Result<Transaction<'_>> {
        let transaction = self.begin(write)?;
        match transaction.stored {
            Some(stored) if stored != self.settings => Err(GalleryFault::OtherSettings {
                stored: stored.to_string(),
                given: self.settings.to_string(),
            }
            .into()),
            _ => Ok(transaction),
        }
    }
}

impl Store for SqliteStore {
    fn read(&self) -> Result<Box<dyn Records + '_>> {
        let transaction = if self.is_absent()? { None } else { Some(self.begin_checked(false)?) };
        Ok(match transaction {
            Some(transaction) if transaction.stored.is_some() => Box::new(transaction),
            _ => Box::new(Box::<MemoryStore>::default()),
        })
    }

    fn edit(&mut self) -> Result<Box<dyn Edit + '_>> {
        let transaction = self.begin_checked(true)?;
        if transaction.stored.is_none() {
            transaction.create_schema()?;
        }
        Ok(Box::new(transaction))
    }

    /// `secure_delete` clears freed pages, but copies of a row can outlive a page split.
    fn compact(&mut self) -> Result<()> {
        let vacuum =
            self.connect(false).and_then(|connection| Ok(connection.execute_batch("VACUUM")?));
        vacuum.map_err(|error| {
            GalleryFault::NotCompacted(error.to_string().replace("; nothing was changed", ""))
                .into()
        })
    }
}

/// An open transaction. Threads take turns on its connection.
struct Transaction<'a> {
    store: &'a SqliteStore,
    connection: Mutex<Option<Connection>>,
    stored: Option<Settings>,
    fingerprint: u64,
}

impl Transaction<'_> {
    fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(locked(&self.connection).as_ref().expect("only dropping takes the connection"))
    }

    fn execute(&self, sql: &str, parameters: &[&dyn rusqlite::ToSql]) -> Result<()> {
        self.with(|connection| Ok(connection.prepare_cached(sql)?.execute(parameters).map(drop)?))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // A connection that cannot roll back is closed instead, which also ends its transaction.
        let ended = |connection: &Connection| {
            connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok()
        };
        if let Some(connection) = locked(&self.connection).take().filter(ended) {
            locked(&self.store.idle).push((std::process::id(), connection));
        }
    }
}

/// SQLite's own timeout can neither be interrupted nor say that it is waiting.
fn wait_for_lock(tries: i32) -> bool {
    const PAUSE: Duration = Duration::from_millis(5);
    std::thread::sleep(PAUSE);
    PAUSE * tries.unsigned_abs() < PATIENCE
        && crate::parallel::checkpoint("waiting for another program", 0, 0).is_ok()
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn settings_checksum(settings: &Settings) -> u64 {
    let numbers = [settings.detail as u64, settings.trim.into(), settings.either_polarity.into()];
    hash_words(numbers.into_iter().chain(settings.background.to_string().bytes().map(u64::from)))
}

fn damaged(detail: impl ToString) -> Error {
    GalleryFault::Damaged(detail.to_string()).into()
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Gallery(match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => GalleryFault::NotAGallery,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => GalleryFault::Busy,
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => GalleryFault::ReadOnly,
            Some(ErrorCode::DiskFull) => GalleryFault::DiskFull,
            Some(ErrorCode::CannotOpen) => {
                GalleryFault::Storage("its folder may be missing, or not writable".into())
            }
            Some(ErrorCode::SystemIoFailure) => {
                GalleryFault::Storage("the disk may be full or failing".into())
            }
            Some(ErrorCode::OutOfMemory | ErrorCode::TooBig) => {
                GalleryFault::Storage(error.to_string())
            }
            // The statements are fixed, so anything else means that the file is not as it was written.
            _ => GalleryFault::Damaged(error.to_string()),
        })
    }
}
