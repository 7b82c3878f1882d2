-- Times are Unix milliseconds. Once released, this file never changes: the next format is 2.sql.

-- The ledger: each dropped file that has been read, so that it is read only once.
CREATE TABLE files (
    id          INTEGER PRIMARY KEY,
    folder_hash INTEGER NOT NULL,
    name_hash   INTEGER NOT NULL,
    drop_folder TEXT    NOT NULL,
    path        BLOB,              -- NULL once its patient is erased
    stamp       INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    stray       TEXT,              -- its entry's status, if it is of no format that we read
    read        INTEGER NOT NULL,
    attempts    INTEGER NOT NULL,  -- at reading it as it is now
    reread      INTEGER,           -- when to try again
    gone        INTEGER,           -- when it was missed; the row outlasts an unmounted share
    UNIQUE (folder_hash, name_hash)
) STRICT;
CREATE INDEX files_to_reread ON files (reread) WHERE reread IS NOT NULL;
CREATE INDEX files_gone ON files (gone) WHERE gone IS NOT NULL;
CREATE INDEX files_stray ON files (stray) WHERE stray IS NOT NULL;

-- One worklist row.
CREATE TABLE series (
    id       TEXT PRIMARY KEY,               -- random
    key      TEXT    NOT NULL,               -- ingest's; files with this key join the open series
    closed   INTEGER NOT NULL DEFAULT 0,     -- a later series has taken over the key
    study    TEXT    NOT NULL,
    patient  TEXT    NOT NULL,               -- the same for one patient's studies
    identity TEXT    NOT NULL,               -- JSON
    source   TEXT    NOT NULL,
    arrived  INTEGER NOT NULL,
    used     INTEGER NOT NULL,               -- when last revised or opened
    pinned   INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,     -- the current one; 0 before the first
    whole    INTEGER NOT NULL DEFAULT 0,     -- the current revision holds every file's images
    outcome  TEXT    NOT NULL DEFAULT '' CHECK (outcome IN ('', 'failed', 'skipped', 'evicted')),
    reason   TEXT    NOT NULL DEFAULT '',
    warnings TEXT    NOT NULL DEFAULT '[]'   -- JSON
) STRICT;
CREATE UNIQUE INDEX series_open ON series (key) WHERE NOT closed;
CREATE INDEX series_of_study ON series (study);
CREATE INDEX series_of_patient ON series (patient, used);

-- One series' share of one file.
CREATE TABLE entries (
    file   INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    series TEXT    NOT NULL REFERENCES series ON DELETE CASCADE,
    entry  TEXT    NOT NULL  -- ingest.Entry as JSON, whose fields must thus keep their names
) STRICT;
CREATE INDEX entries_of_file ON entries (file);
CREATE INDEX entries_of_series ON entries (series);

-- A folder of arrays that were written together and never change.
CREATE TABLE bundles (
    id      TEXT PRIMARY KEY,  -- random; the folder's name
    series  TEXT    NOT NULL REFERENCES series,
    bytes   INTEGER NOT NULL,
    checked INTEGER NOT NULL   -- when last compared with its checksums
) STRICT;
CREATE INDEX bundles_of_series ON bundles (series);

CREATE TABLE arrays (
    bundle    TEXT    NOT NULL REFERENCES bundles ON DELETE CASCADE,
    name      TEXT    NOT NULL,
    size      INTEGER NOT NULL,
    checksums BLOB    NOT NULL,  -- little-endian XXH64 of each 256 KiB
    PRIMARY KEY (bundle, name)
) STRICT;

-- A series as it stood at one time. The row outlives its arrays.
CREATE TABLE revisions (
    series         TEXT    NOT NULL REFERENCES series ON DELETE CASCADE,
    number         INTEGER NOT NULL,
    bundle         TEXT REFERENCES bundles ON DELETE SET NULL,
    created        INTEGER NOT NULL,
    representative INTEGER NOT NULL,
    images         BLOB    NOT NULL,  -- for each slice, XXH64 of which it is and of its samples
    PRIMARY KEY (series, number)
) STRICT;
CREATE INDEX revisions_of_bundle ON revisions (bundle);

CREATE TABLE volumes (
    series   TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    number   INTEGER NOT NULL,  -- from 0
    name     TEXT    NOT NULL,  -- of its arrays, less .raw and .json
    columns  INTEGER NOT NULL,
    rows     INTEGER NOT NULL,
    slices   INTEGER NOT NULL,
    flat     INTEGER NOT NULL,  -- 2D pictures, which are not analysed
    digest   INTEGER NOT NULL,  -- XXH64 of values and geometry
    PRIMARY KEY (series, revision, number),
    FOREIGN KEY (series, revision) REFERENCES revisions ON DELETE CASCADE
) STRICT;
CREATE INDEX volumes_by_digest ON volumes (digest);

CREATE TABLE analyses (
    id         TEXT PRIMARY KEY REFERENCES bundles ON DELETE CASCADE,
    series     TEXT    NOT NULL,
    revision   INTEGER NOT NULL,
    volume     INTEGER NOT NULL,
    type       TEXT    NOT NULL,
    confidence REAL    NOT NULL,
    model      TEXT    NOT NULL,
    model_hash TEXT    NOT NULL,
    backend    TEXT    NOT NULL,
    created    INTEGER NOT NULL,
    FOREIGN KEY (series, revision, volume) REFERENCES volumes
) STRICT;
CREATE INDEX analyses_of_volume ON analyses (series, revision, volume, created);

-- Work still to do. A row stays until the transaction that records its outcome.
CREATE TABLE jobs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    series   TEXT    NOT NULL REFERENCES series ON DELETE CASCADE,
    kind     TEXT    NOT NULL,            -- 'assemble' or 'analyse'
    volume   INTEGER NOT NULL DEFAULT 0,  -- of the current revision, to analyse
    urgency  INTEGER NOT NULL DEFAULT 0,  -- when its study was opened
    turn     INTEGER NOT NULL,            -- a study's jobs have successive turns
    version  INTEGER NOT NULL DEFAULT 0,  -- counts the changes to its input
    settled  INTEGER NOT NULL,            -- the end of its quiet period
    due      INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    UNIQUE (series, kind, volume)
) STRICT;
CREATE INDEX jobs_in_order ON jobs (kind, urgency DESC, turn, id);
CREATE INDEX jobs_by_due ON jobs (kind, due);

CREATE TABLE audit (
    id     INTEGER PRIMARY KEY,
    time   INTEGER NOT NULL,
    uid    INTEGER NOT NULL,
    user   TEXT    NOT NULL,
    action TEXT    NOT NULL,
    series TEXT    NOT NULL,
    detail TEXT    NOT NULL
) STRICT;
CREATE INDEX audit_of_series ON audit (series);
CREATE TRIGGER audit_is_not_changed BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
