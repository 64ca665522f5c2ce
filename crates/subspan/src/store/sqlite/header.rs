//! What a file says of itself: its format, its settings and its fingerprint.

use rusqlite::{Connection, params};
use xxhash_rust::xxh3::xxh3_64;

use super::damaged;
use crate::choices::Choices;
use crate::digest::hash_words;
use crate::error::{GalleryFault, Result};
use crate::frame::Settings;
use crate::stage::decide::calibration::Calibration;

const APPLICATION_ID: i64 = i32::from_be_bytes(*b"SSPN") as i64;
pub(super) const FORMAT: i64 = 2;
/// The name of the setting that holds a calibration, as JSON.
const CALIBRATION: &str = "calibration";

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub format: i64,
    pub settings: Settings,
    pub calibration: Option<Calibration>,
    /// The sum of all entries' checksums. The file holds it mixed with a checksum of the settings.
    pub fingerprint: u64,
}

impl Header {
    /// `None` for an empty database. `file_length` is asked once the file is locked, and gives
    /// `None` if there is no file behind the database.
    pub fn read(
        connection: &Connection,
        is_writing: bool,
        file_length: impl FnOnce() -> Result<Option<u64>>,
    ) -> Result<Option<Self>> {
        let pragma = |name: &str| {
            connection
                .prepare_cached(&format!("PRAGMA {name}"))?
                .query_row([], |row| row.get::<_, i64>(0))
        };
        let application = pragma("application_id")?;
        let pages = pragma("page_count")?;
        let expected = pages * pragma("page_size")?;
        let length = match file_length()? {
            Some(length) => length as i64,
            // Starting to write gives an empty database its first page.
            None => expected * i64::from(pages > i64::from(is_writing)),
        };
        match pragma("user_version")? {
            _ if length == 0 => Ok(None),
            _ if application != APPLICATION_ID => Err(GalleryFault::NotAGallery.into()),
            found if found > FORMAT => Err(GalleryFault::Newer { found, supported: FORMAT }.into()),
            _ if length < expected => Err(damaged(format!("it has {length} of {expected} bytes"))),
            FORMAT => Self::of_current_format(connection).map(Some),
            _ => Self::of_format_1(connection).map(Some),
        }
    }

    fn of_current_format(connection: &Connection) -> Result<Self> {
        let pairs = stored_pairs(connection)?;
        let (mut settings, mut calibration) = (Settings::default(), None);
        for (name, value) in &pairs {
            let unknown = || GalleryFault::NewerSetting(format!("{name} = {value}"));
            if name == CALIBRATION {
                calibration = Some(serde_json::from_str(value).map_err(|_| unknown())?);
            } else {
                settings.set(name, value).and_then(|()| settings.check()).map_err(|_| unknown())?;
            }
        }
        let fingerprint = stored_fingerprint(connection)? ^ checksum(&pairs);
        Ok(Self { format: FORMAT, settings, calibration, fingerprint })
    }

    fn of_format_1(connection: &Connection) -> Result<Self> {
        let (detail, background, trim, either_polarity): (usize, String, bool, bool) = connection
            .prepare_cached("SELECT detail, background, trim, either_polarity FROM gallery")?
            .query_row([], |row| row.try_into())?;
        let numbers = [detail as u64, trim.into(), either_polarity.into()];
        let checksum = hash_words(numbers.into_iter().chain(background.bytes().map(u64::from)));
        let background = background.parse().map_err(damaged)?;
        let settings =
            Settings { detail, background, trim, either_polarity, ..Settings::default() };
        settings.check().map_err(damaged)?;
        Ok(Self {
            format: 1,
            settings,
            calibration: None,
            fingerprint: stored_fingerprint(connection)? ^ checksum,
        })
    }

    /// Gives an empty database, or one of format 1, the tables of the current format.
    pub fn upgrade(connection: &Connection, old: Option<Self>, settings: Settings) -> Result<Self> {
        connection.execute_batch(match old {
            Some(_) => include_str!("from-format-1.sql"),
            None => include_str!("schema.sql"),
        })?;
        connection.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};
            INSERT INTO gallery VALUES (0);"
        ))?;
        for (field, value) in Settings::FIELDS.iter().zip(settings.texts()) {
            connection.execute("INSERT INTO setting VALUES (?, ?)", params![field.name, value])?;
        }
        Ok(Self {
            format: FORMAT,
            settings,
            calibration: None,
            fingerprint: old.map_or(0, |old| old.fingerprint),
        })
    }

    pub fn write_calibration(&self, connection: &Connection) -> Result<()> {
        connection.execute("DELETE FROM setting WHERE name = ?", [CALIBRATION])?;
        if let Some(calibration) = &self.calibration {
            let text = serde_json::to_string(calibration).map_err(std::io::Error::from)?;
            connection.execute("INSERT INTO setting VALUES (?, ?)", [CALIBRATION, &text])?;
        }
        Ok(())
    }

    pub fn write_fingerprint(&self, connection: &Connection) -> Result<()> {
        let mixed = (self.fingerprint ^ checksum(&stored_pairs(connection)?)) as i64;
        connection
            .execute("UPDATE gallery SET fingerprint = ?1 WHERE fingerprint <> ?1", [mixed])?;
        Ok(())
    }
}

fn stored_pairs(connection: &Connection) -> Result<Vec<(String, String)>> {
    let mut statement =
        connection.prepare_cached("SELECT name, value FROM setting ORDER BY name")?;
    Ok(statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
}

fn stored_fingerprint(connection: &Connection) -> Result<u64> {
    let mut statement = connection.prepare_cached("SELECT fingerprint FROM gallery")?;
    Ok(statement.query_row([], |row| row.get::<_, i64>(0))? as u64)
}

fn checksum(pairs: &[(String, String)]) -> u64 {
    hash_words(
        pairs.iter().flat_map(|(name, value)| [name, value].map(|text| xxh3_64(text.as_bytes()))),
    )
}
