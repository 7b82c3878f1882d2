-- Users' work. Once released, this file never changes.

ALTER TABLE series ADD COLUMN incomplete INTEGER NOT NULL DEFAULT 0;  -- some files could not be read in full
ALTER TABLE series ADD COLUMN edits      INTEGER NOT NULL DEFAULT 0;  -- counts the changes to its works
ALTER TABLE series ADD COLUMN spacing    TEXT;                        -- JSON; entered by a user
UPDATE series SET incomplete = 1 WHERE EXISTS (SELECT 1 FROM json_each(warnings) WHERE value LIKE 'incomplete:%');

-- Where a volume's voxels lie. It outlives the arrays, so that work on them can always be carried
-- over. Open fills in those of format 1's volumes.
CREATE TABLE geometries (
    series   TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    volume   INTEGER NOT NULL,
    geometry TEXT    NOT NULL,  -- volume.Geometry as JSON
    UNIQUE (series, revision, volume),
    FOREIGN KEY (series, revision, volume) REFERENCES volumes ON DELETE CASCADE
) STRICT;

-- A structure or a measurement.
CREATE TABLE works (
    id          TEXT PRIMARY KEY,  -- random; chosen by the client
    series      TEXT    NOT NULL REFERENCES series ON DELETE CASCADE,
    kind        TEXT    NOT NULL,  -- 'structure' or 'measurement'
    author      TEXT    NOT NULL,
    created     INTEGER NOT NULL,
    conflict_of TEXT    NOT NULL,
    version     INTEGER NOT NULL,  -- the latest
    deleted     INTEGER NOT NULL   -- as the latest is
) STRICT;
CREATE INDEX works_of_series ON works (series, deleted, kind);

-- One save or deletion. The row outlives its content, so that a request sent twice counts once.
CREATE TABLE versions (
    work     TEXT    NOT NULL REFERENCES works ON DELETE CASCADE,
    number   INTEGER NOT NULL,         -- from 1
    request  BLOB    NOT NULL UNIQUE,  -- half the SHA-256 of the user and all that they sent
    uid      INTEGER NOT NULL,
    editor   TEXT    NOT NULL,
    saved    INTEGER NOT NULL,
    revision INTEGER NOT NULL,         -- that it was drawn on
    volume   INTEGER NOT NULL,
    review   INTEGER NOT NULL,
    deleted  INTEGER NOT NULL,
    PRIMARY KEY (work, number)
) STRICT;

CREATE TABLE contents (
    work     TEXT    NOT NULL,
    number   INTEGER NOT NULL,
    damaged  INTEGER NOT NULL DEFAULT 0,
    checksum INTEGER NOT NULL,  -- XXH64 of the three below, each after its length
    fields   TEXT    NOT NULL,  -- JSON: name, and colour or points, as on the socket
    state    BLOB,
    mask     BLOB,              -- structure.Mask's binary form
    UNIQUE (work, number),
    FOREIGN KEY (work, number) REFERENCES versions ON DELETE CASCADE
) STRICT;
