CREATE TABLE gallery (
    detail INTEGER NOT NULL,
    background TEXT NOT NULL,
    trim INTEGER NOT NULL,
    either_polarity INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL
) STRICT;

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
    UNIQUE (identity, digest)
) STRICT;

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
