DROP TABLE gallery;

CREATE TABLE gallery (
    fingerprint INTEGER NOT NULL
) STRICT;

CREATE TABLE setting (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE sample ADD COLUMN bits INTEGER NOT NULL DEFAULT 8;
ALTER TABLE sample ADD COLUMN grey_in_colour INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sample ADD COLUMN mask BLOB;
ALTER TABLE sample ADD COLUMN white REAL;
ALTER TABLE sample ADD COLUMN backdrop REAL;

CREATE INDEX outline ON sample (identity, digest, height, width, channels);
