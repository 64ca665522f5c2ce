//! Connections that follow a gallery's path, though the file there is replaced, and that let
//! other programs write.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use rusqlite::{Connection, OpenFlags};

use super::locked;
use crate::error::{GalleryFault, Result};
use crate::parallel::checkpoint;

/// Long enough for another program to write a very large gallery.
const PATIENCE: Duration = Duration::from_secs(300);
/// A thread of the pool may be waiting for a reader that its own stack holds up.
const PATIENCE_IN_POOL: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(5);
const WAITING: &str = "waiting for another program";
/// Samples of 1, 4 and 12 KB all fill at least three quarters of such pages.
const PAGE_BYTES: usize = 16_384;
/// Two changes this close together may get the same time from the file system.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// One state of one file. SQLite cannot tell when another program copies over a database, and would
/// mix pages that it remembers with the new ones; so a connection is reused only while this is the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    /// The device and the inode, where there are such things.
    pub file: (u64, u64),
    pub length: u64,
    changed: SystemTime,
}

impl Stamp {
    /// `None` if there is no file.
    pub fn at(path: &Path) -> Result<Option<Self>> {
        match path.metadata() {
            Ok(found) if found.is_dir() => Err(GalleryFault::NotAGallery.into()),
            Ok(found) => Ok(Some(Self::of(&found)?)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// `cp -p` sets the time of modification back, but not that of the last change of status.
    #[cfg(unix)]
    fn of(found: &Metadata) -> Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32);
        let changed = SystemTime::UNIX_EPOCH + since_epoch;
        Ok(Self { file: (found.dev(), found.ino()), length: found.len(), changed })
    }

    #[cfg(not(unix))]
    fn of(found: &Metadata) -> Result<Self> {
        Ok(Self { file: (0, 0), length: found.len(), changed: found.modified()? })
    }

    /// Whether any later change is sure to give another stamp.
    fn is_settled(self) -> bool {
        self.changed.elapsed().is_ok_and(|age| age > CLOCK_TICK)
    }
}

/// A connection, and what it may be reused for.
pub(super) struct Link {
    pub connection: Connection,
    /// The process that opened it, as none may be used after a fork, and the file as it was then.
    reusable: Option<(u32, Stamp)>,
}

impl From<Connection> for Link {
    fn from(connection: Connection) -> Self {
        Self { connection, reusable: None }
    }
}

pub(super) struct File {
    pub path: PathBuf,
    idle: Mutex<Vec<Link>>,
}

impl File {
    pub fn new(path: &Path) -> Result<Self> {
        // To SQLite, a relative name such as `:memory:` or `file:x` would not be a file name.
        Ok(Self { path: std::path::absolute(path)?, idle: Mutex::default() })
    }

    /// A connection to the file as `stamp` found it.
    pub fn connect_to_read(&self, stamp: Stamp) -> Result<Link> {
        let now = (std::process::id(), stamp);
        while let Some(link) = locked(&self.idle).pop() {
            match link.reusable {
                Some(then) if then == now => return Ok(link),
                Some((owner, _)) if owner != now.0 => std::mem::forget(link),
                _ => {}
            }
        }
        let reusable = stamp.is_settled().then_some(now);
        Ok(Link { connection: self.open(false)?, reusable })
    }

    pub fn open(&self, may_create: bool) -> Result<Connection> {
        // Readers open for writing too, where they may, to undo what a killed writer left half done.
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
        let mut connection = Connection::open_with_flags(&self.path, flags)?;
        connection.busy_handler(Some(wait_for_lock))?;
        connection.execute_batch(&format!(
            "PRAGMA secure_delete = ON; PRAGMA page_size = {PAGE_BYTES};"
        ))?;
        Ok(connection)
    }

    pub fn give_back(&self, link: Link) {
        if link.reusable.is_some() {
            locked(&self.idle).push(link);
        }
    }
}

/// SQLite's own timeout can neither be interrupted nor say that it is waiting.
fn wait_for_lock(tries: i32) -> bool {
    std::thread::sleep(PAUSE);
    PAUSE * tries.unsigned_abs() < PATIENCE && checkpoint(WAITING, 0, 0).is_ok()
}

/// This process's readers of each file.
static READERS: Mutex<BTreeMap<(u64, u64), usize>> = Mutex::new(BTreeMap::new());

/// One reader's place among them.
///
/// A process holds one lock for all its readers, so while they overlap it never lets go, and no
/// other program can commit. A writer shows itself by its journal: then readers go one at a time.
pub(super) struct Turn((u64, u64));

impl Turn {
    pub fn wait(link: &Link, stamp: Stamp) -> Result<Self> {
        let journal =
            PathBuf::from(format!("{}-journal", link.connection.path().unwrap_or_default()));
        let is_in_pool = rayon::current_thread_index().is_some();
        let deadline = Instant::now() + if is_in_pool { PATIENCE_IN_POOL } else { PATIENCE };
        loop {
            let mut readers = locked(&READERS);
            let count = readers.entry(stamp.file).or_default();
            if *count == 0 || !journal.exists() || Instant::now() > deadline {
                *count += 1;
                return Ok(Self(stamp.file));
            }
            drop(readers);
            std::thread::sleep(PAUSE);
            checkpoint(WAITING, 0, 0)?;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut readers = locked(&READERS);
        readers.entry(self.0).and_modify(|count| *count -= 1);
        readers.retain(|_, count| *count > 0);
    }
}
