//! A gallery in one SQLite file: opening it, and its transactions.
//!
//! It uses the rollback journal. A WAL database does not open in a read-only folder, and a copy
//! made without its side file loses inserts and brings deleted rows back.

mod file;
mod header;
mod read;
mod scrub;
mod write;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use file::{File, Link, Stamp, Turn};
use header::{FORMAT, Header};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, MAIN_DB};

use super::{Edit, MemoryStore, Store};
use crate::catalog::Records;
use crate::error::{Error, GalleryFault, Result};
use crate::frame::Settings;

/// Only a change needs this index, so a file gets it with its first one.
const BY_PICTURE: &str = "CREATE INDEX IF NOT EXISTS picture ON sample (digest)";

/// A gallery at a path. Each transaction uses the file that is there when it begins.
pub(crate) struct SqliteStore {
    file: File,
    settings: Settings,
    /// Once there has been a gallery, a missing or empty file is a fault, not an empty gallery.
    has_existed: AtomicBool,
}

impl SqliteStore {
    /// Opens the gallery at `path`. If there is none, the first commit creates it with `settings`.
    /// Also says whether it exists.
    pub fn open(path: &Path, settings: Settings) -> Result<(Self, bool)> {
        let mut store = Self { file: File::new(path)?, settings, has_existed: false.into() };
        let stored = store.begin_reading()?.map(|transaction| transaction.header.settings);
        store.settings = stored.unwrap_or(settings);
        store.has_existed = stored.is_some().into();
        Ok((store, stored.is_some()))
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    fn header(&self, connection: &Connection, is_writing: bool) -> Result<Option<Header>> {
        let length = || Ok(Some(Stamp::at(&self.file.path)?.ok_or(GalleryFault::Missing)?.length));
        Header::read(connection, is_writing, length)
    }

    /// `None` if there is no gallery.
    fn begin_reading(&self) -> Result<Option<Transaction<'_>>> {
        let Some(stamp) = Stamp::at(&self.file.path)? else {
            return Ok(None);
        };
        let link = self.file.connect_to_read(stamp)?;
        let turn = Turn::wait(&link, stamp)?;
        link.connection.execute_batch("BEGIN")?;
        let header = self.header(&link.connection, false)?;
        let role = Role::Reader { store: self, _turn: turn };
        Ok(header.map(|header| Transaction::new(link, header, role)))
    }

    /// Whatever is at the path must read pictures as the gallery that was opened did.
    fn check(&self, header: Option<&Header>) -> Result<()> {
        match header {
            None if self.has_existed.load(Relaxed) => Err(GalleryFault::Missing.into()),
            None => Ok(()),
            Some(header) if header.settings != self.settings => {
                Err(GalleryFault::SettingsChanged(header.settings.to_string()).into())
            }
            Some(_) => {
                self.has_existed.store(true, Relaxed);
                Ok(())
            }
        }
    }

    fn read_checked(&self) -> Result<Option<Transaction<'_>>> {
        let transaction = self.begin_reading()?;
        self.check(transaction.as_ref().map(|transaction| &transaction.header))?;
        Ok(transaction)
    }
}

impl Store for SqliteStore {
    fn read(&self) -> Result<Box<dyn Records + '_>> {
        Ok(match self.read_checked()? {
            Some(transaction) => Box::new(transaction),
            None => Box::new(Box::<MemoryStore>::default()),
        })
    }

    /// A copy in SQLite's temporary storage, which spills to a nameless file if it is large.
    fn detached(&self) -> Result<Box<dyn Records + '_>> {
        let Some(source) = self.read_checked()? else {
            return Ok(Box::new(Box::<MemoryStore>::default()));
        };
        let mut copy = Connection::open("")?;
        if source.with(|connection| Ok(Backup::new(connection, &mut copy)?.step(-1)?))?
            != StepResult::Done
        {
            return Err(GalleryFault::Busy.into());
        }
        Ok(Box::new(Transaction::new(copy.into(), source.header, Role::Private)))
    }

    fn edit(&mut self) -> Result<Box<dyn Edit + '_>> {
        let before = Stamp::at(&self.file.path)?;
        if before.is_none() {
            self.check(None)?;
        }
        let connection = self.file.open(before.is_none())?;
        let opened = before.or(Stamp::at(&self.file.path)?).ok_or(GalleryFault::Replaced)?;
        connection.execute_batch("BEGIN IMMEDIATE")?;
        let role = Role::Writer { store: self, file: opened.file };
        role.check_file()?;
        let stored = self.header(&connection, true)?;
        self.check(stored.as_ref())?;
        let header = match stored {
            Some(header) if header.format == FORMAT => header,
            old => Header::upgrade(&connection, old, self.settings)?,
        };
        connection.execute_batch(BY_PICTURE)?;
        Ok(Box::new(Transaction::new(connection.into(), header, role)))
    }

    fn compact(&mut self) -> Result<()> {
        let erased = self.file.open(false).and_then(|connection| scrub::erase_traces(&connection));
        erased.map_err(|error| {
            GalleryFault::NotCompacted(error.to_string().replace("; nothing was changed", ""))
                .into()
        })
    }
}

/// The bytes of a gallery file that holds what `fill` adds.
pub(crate) fn to_bytes(
    settings: Settings,
    fill: impl FnOnce(&mut dyn Edit) -> Result<()>,
) -> Result<Vec<u8>> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch("BEGIN")?;
    let header = Header::upgrade(&connection, None, settings)?;
    connection.execute_batch(BY_PICTURE)?;
    let mut transaction = Transaction::new(connection.into(), header, Role::Private);
    fill(&mut transaction)?;
    transaction.finish()?;
    transaction.with(|connection| Ok(connection.serialize(MAIN_DB)?.to_vec()))
}

/// The settings and identities in the bytes of a gallery file.
pub(crate) fn from_bytes(bytes: &[u8]) -> Result<(Settings, impl Records + use<>)> {
    let mut connection = Connection::open_in_memory()?;
    if !bytes.is_empty() {
        connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
    }
    let header = Header::read(&connection, false, || Ok(None))?.ok_or(GalleryFault::NotAGallery)?;
    Ok((header.settings, Transaction::new(connection.into(), header, Role::Private)))
}

/// An open transaction. Threads take turns on its connection.
struct Transaction<'a> {
    link: Mutex<Option<Link>>,
    header: Header,
    role: Role<'a>,
}

enum Role<'a> {
    Reader {
        store: &'a SqliteStore,
        _turn: Turn,
    },
    Writer {
        store: &'a SqliteStore,
        file: (u64, u64),
    },
    /// On a database that no one else can reach.
    Private,
}

impl Role<'_> {
    /// A change to a file that has left its path would be lost.
    fn check_file(&self) -> Result<()> {
        match self {
            Self::Writer { store, file }
                if Stamp::at(&store.file.path)?.is_none_or(|now| now.file != *file) =>
            {
                Err(GalleryFault::Replaced.into())
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Transaction<'a> {
    fn new(link: Link, header: Header, role: Role<'a>) -> Self {
        Self { link: Mutex::new(Some(link)), header, role }
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        work(
            &mut locked(&self.link)
                .as_mut()
                .expect("only dropping takes the connection")
                .connection,
        )
    }

    fn execute(&self, sql: &str, parameters: &[&dyn rusqlite::ToSql]) -> Result<()> {
        self.with(|connection| Ok(connection.prepare_cached(sql)?.execute(parameters).map(drop)?))
    }

    fn finish(&self) -> Result<()> {
        self.with(|connection| self.header.write_fingerprint(connection))?;
        self.role.check_file()?;
        self.execute("COMMIT", &[])?;
        if let Role::Writer { store, .. } = self.role {
            store.has_existed.store(true, Relaxed);
        }
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // Closing a connection also rolls it back.
        if let (Some(link), Role::Reader { store, .. }) = (locked(&self.link).take(), &self.role)
            && link.connection.execute_batch("ROLLBACK").is_ok()
        {
            store.file.give_back(link);
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
