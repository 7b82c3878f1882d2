-- Choices of type and model, and what the classifier was taught. Once released, this file never changes.

ALTER TABLE series ADD COLUMN chosen_type  TEXT NOT NULL DEFAULT '';  -- by a user
ALTER TABLE series ADD COLUMN chosen_model TEXT NOT NULL DEFAULT '';
-- Stripping all but slashes from its end leaves a source's folder.
CREATE INDEX series_in_folder ON series (rtrim(source, replace(source, '/', ''))) WHERE NOT closed;

-- What choosing a model needs of the voxels of a revision's representative volume. It is made when first needed.
CREATE TABLE profiles (
    series   TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    profile  TEXT    NOT NULL,  -- choose.Profile as JSON
    UNIQUE (series, revision),
    FOREIGN KEY (series, revision) REFERENCES revisions ON DELETE CASCADE
) STRICT;

ALTER TABLE analyses ADD COLUMN inputs   TEXT NOT NULL DEFAULT '';  -- of several channels: "series:revision" for each
ALTER TABLE analyses ADD COLUMN note     TEXT NOT NULL DEFAULT '';  -- why a model that comes first was not used
ALTER TABLE analyses ADD COLUMN codebook TEXT NOT NULL DEFAULT '';  -- the analysis that lent it, for a series' other volumes
ALTER TABLE analyses ADD COLUMN replaced INTEGER;                   -- when a newer one took its place
CREATE INDEX analyses_replaced ON analyses (replaced) WHERE replaced IS NOT NULL;

CREATE TABLE lessons (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    series      TEXT    NOT NULL UNIQUE REFERENCES series ON DELETE CASCADE,
    type        TEXT    NOT NULL,
    user        TEXT    NOT NULL,
    taught      INTEGER NOT NULL,
    description TEXT    NOT NULL  -- classifier.Description as JSON
) STRICT;

-- The models in use, as last entered in the audit trail.
CREATE TABLE models (
    name TEXT PRIMARY KEY,
    hash TEXT NOT NULL
) STRICT;
