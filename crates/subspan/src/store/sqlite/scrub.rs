//! Leaves no trace of deleted rows.
//!
//! `secure_delete` clears a row where it lies. But when a page splits, a copy of a row that has moved can
//! stay in that page's unused space. Rewriting the file drops those, and so does clearing that space.

use rusqlite::Connection;

use crate::error::Result;

/// A file up to this size is rewritten, which also shrinks it. So is one with this share of free pages.
const SMALL_BYTES: u64 = 32 << 20;
const MOST_FREE: f64 = 0.25;
/// With fewer pages than this, every page that is not part of a B-tree starts with a 0.
const MOST_PAGES: u64 = 1 << 24;
/// The first page starts with the file's own header.
const FILE_HEADER: usize = 100;

pub(super) fn erase_traces(connection: &Connection) -> Result<()> {
    let pragma = |name: &str| connection.pragma_query_value(None, name, |row| row.get::<_, u64>(0));
    let pages = pragma("page_count")?;
    let is_worth_sparing = pages * pragma("page_size")? > SMALL_BYTES
        && (pragma("freelist_count")? as f64) < MOST_FREE * pages as f64;
    // SQLite gives access to its pages only if it was built to, as `.cargo/config.toml` asks.
    let can_clear = pages < MOST_PAGES
        && pragma("auto_vacuum")? == 0
        && connection.prepare("SELECT 1 FROM sqlite_dbpage").is_ok();
    if is_worth_sparing && can_clear {
        clear_unused_space(connection)
    } else {
        Ok(connection.execute_batch("VACUUM")?)
    }
}

fn clear_unused_space(connection: &Connection) -> Result<()> {
    connection.execute_batch("BEGIN IMMEDIATE")?;
    let mut stained: Vec<u32> = Vec::new();
    let mut pages = connection.prepare("SELECT pgno, data FROM sqlite_dbpage")?;
    let mut rows = pages.query([])?;
    while let Some(row) = rows.next()? {
        let (number, page) = (row.get(0)?, row.get_ref(1)?.as_blob().unwrap_or_default());
        let is_stained = |space: Space| page[space].iter().fold(0, |bits, byte| bits | byte) != 0;
        stained
            .extend(unused(number, page).into_iter().flatten().any(is_stained).then_some(number));
    }
    drop(rows);
    let mut read = connection.prepare("SELECT data FROM sqlite_dbpage WHERE pgno = ?")?;
    let mut write = connection.prepare("UPDATE sqlite_dbpage SET data = ?2 WHERE pgno = ?1")?;
    for number in stained {
        let mut page: Vec<u8> = read.query_row([number], |row| row.get(0))?;
        unused(number, &page).into_iter().flatten().for_each(|space| page[space].fill(0));
        write.execute((number, page))?;
    }
    Ok(connection.execute_batch("COMMIT")?)
}

type Space = std::ops::Range<usize>;

/// The gap between a B-tree page's pointers and its cells, and its free blocks less their headers, as
/// <https://sqlite.org/fileformat.html#b_tree_pages> has them. `None` for any other page, or a damaged one.
fn unused(number: u32, page: &[u8]) -> Option<Vec<Space>> {
    let start = if number == 1 { FILE_HEADER } else { 0 };
    let word = |at: usize| Some(usize::from(u16::from_be_bytes(*page.get(at..)?.first_chunk()?)));
    let header = match page.get(start)? {
        2 | 5 => 12,
        10 | 13 => 8,
        _ => return None,
    };
    let first_cell = Some(word(start + 5)?).filter(|&at| at > 0).unwrap_or(1 << 16);
    let mut spaces =
        Vec::from_iter(std::iter::once(start + header + 2 * word(start + 3)?..first_cell));
    let mut block = word(start + 1)?;
    while block >= spaces.last()?.end.max(1) {
        spaces.push(block + 4..block + word(block + 2)?.max(4));
        block = word(block)?;
    }
    (block == 0 && spaces.iter().all(|space| page.get(space.clone()).is_some())).then_some(spaces)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_that_page_splits_left_are_cleared_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let connection = Connection::open(&path).unwrap();
        let label = |number: u32| {
            format!("{}{number:05}", ["gone", "kept"][usize::from(!number.is_multiple_of(7))])
        };
        // Pages that split while `secure_delete` is off are sure to leave copies.
        connection.execute_batch("PRAGMA secure_delete = OFF; CREATE TABLE t (key, label, pixels, PRIMARY KEY (key, label)) WITHOUT ROWID; BEGIN").unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for number in 0..20_000 {
            let pixels = vec![13u8; if number % 100 == 1 { 9000 } else { rng.usize(..60) }];
            connection
                .execute("INSERT INTO t VALUES (?, ?, ?)", (rng.u32(..), label(number), pixels))
                .unwrap();
        }
        connection
            .execute_batch(
                "COMMIT; PRAGMA secure_delete = ON; DELETE FROM t WHERE label LIKE 'gone%'",
            )
            .unwrap();
        let traces = || {
            std::fs::read(&path).unwrap().array_windows().filter(|bytes| *bytes == b"gone").count()
        };
        let text = |sql: &str| {
            Connection::open(&path)
                .unwrap()
                .query_row(sql, [], |row| row.get::<_, String>(0))
                .unwrap()
        };
        let content = || text("SELECT group_concat(key || label || hex(pixels)) FROM t");
        let before = content();
        assert!(traces() > 0);
        clear_unused_space(&connection).unwrap();
        assert_eq!((traces(), text("PRAGMA integrity_check")), (0, "ok".to_owned()));
        assert!(content() == before);
    }
}
