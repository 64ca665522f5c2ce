CREATE TABLE gallery (
    fingerprint INTEGER NOT NULL
) STRICT;

CREATE TABLE setting (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE identity (
    label TEXT PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    digest BLOB NOT NULL,
    samples INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    height INTEGER NOT NULL,
    width INTEGER NOT NULL,
    channels INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sample (
    identity INTEGER NOT NULL,
    digest BLOB NOT NULL,
    source TEXT NOT NULL,
    height INTEGER NOT NULL,
    width INTEGER NOT NULL,
    channels INTEGER NOT NULL,
    native_height INTEGER NOT NULL,
    native_width INTEGER NOT NULL,
    offset REAL NOT NULL,
    step REAL NOT NULL,
    levels BLOB NOT NULL,
    bits INTEGER NOT NULL DEFAULT 8,
    grey_in_colour INTEGER NOT NULL DEFAULT 0,
    mask BLOB,
    white REAL,
    backdrop REAL,
    UNIQUE (identity, digest)
) STRICT;

CREATE INDEX outline ON sample (identity, digest, height, width, channels);

CREATE TABLE basis (
    identity INTEGER PRIMARY KEY,
    directions BLOB NOT NULL
) STRICT;

CREATE TABLE derived (
    kind TEXT NOT NULL,
    key BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    value BLOB NOT NULL,
    UNIQUE (kind, key)
) STRICT;
