-- Findings were stored for each document and asset. Now claims are stored, and joined with the inventory.
ALTER TABLE exposures RENAME TO story_assets;

ALTER TABLE documents ADD COLUMN modified INTEGER;                      -- when its source last changed it
ALTER TABLE documents ADD COLUMN history INTEGER NOT NULL DEFAULT 0;    -- it came in a backfill, and is no news
ALTER TABLE documents ADD COLUMN roundup INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN incident INTEGER NOT NULL DEFAULT 0;   -- a breach, campaign or malicious release
-- The filter's own answer. `kept` also holds for a document that names an asset.
ALTER TABLE documents ADD COLUMN relevant INTEGER NOT NULL DEFAULT 1;
-- The worst that it says of an asset: 0 not affected, 1 unknown, 2 affected. An old routine record may lack it.
ALTER TABLE documents ADD COLUMN exposure INTEGER;

UPDATE documents SET relevant = 0 WHERE NOT kept;
UPDATE documents SET exposure = (SELECT max(CASE value ->> '$[1].status' WHEN 'affected' THEN 2 WHEN 'unknown' THEN 1 ELSE 0 END)
                                 FROM json_each(findings))
WHERE findings IS NOT NULL;
UPDATE documents SET relevant = 0 WHERE findings IS NOT NULL
    AND (SELECT scan ->> 'note' FROM bodies WHERE document = id) LIKE 'kept because it names one of your assets%';
UPDATE bodies SET scan = json_remove(scan, '$.note') WHERE document IN (SELECT id FROM documents WHERE kept AND NOT relevant);
ALTER TABLE documents DROP COLUMN findings;

-- One row for each flaw that a document names, by its CVE id or else its advisory's.
ALTER TABLE cves ADD COLUMN is_subject INTEGER NOT NULL DEFAULT 1;
ALTER TABLE cves ADD COLUMN claimed INTEGER NOT NULL DEFAULT 0;     -- it ties the flaw to a product
ALTER TABLE cves ADD COLUMN exploited INTEGER NOT NULL DEFAULT 0;   -- never on the word of a post or a round-up
ALTER TABLE cves ADD COLUMN severity REAL;
ALTER TABLE cves ADD COLUMN due TEXT;                               -- KEV's date

CREATE TABLE readings (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    reading BLOB NOT NULL           -- its flaws and claims: JSON, compressed with zstd
);

-- Documents by the products that they make claims on. A B-tree of these keys would be ten times the size.
CREATE VIRTUAL TABLE product_keys USING fts5 (keys, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
CREATE TRIGGER forget_product_keys AFTER DELETE ON readings BEGIN
    DELETE FROM product_keys WHERE rowid = old.document;
END;

-- Work that a change has left to do. Whoever comes next finishes it, so a process may die at any point.
CREATE TABLE unread (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE);
CREATE TABLE unmatched (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE);

-- A product, version and platform, which any number of assets share.
CREATE TABLE identities (
    id INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE,  -- JSON
    recognised INTEGER NOT NULL,
    needed_source TEXT,
    stale INTEGER NOT NULL DEFAULT 1    -- its exposures and its assets' assessments are out of date
);
CREATE INDEX stale_identities ON identities (id) WHERE stale;

CREATE TABLE identity_keys (
    key TEXT NOT NULL,
    identity INTEGER NOT NULL REFERENCES identities ON DELETE CASCADE,
    PRIMARY KEY (key, identity)
) WITHOUT ROWID;
CREATE INDEX identity_keys_by_identity ON identity_keys (identity);

-- The inventory's names that no catalogue has, for which every text is searched.
CREATE TABLE spellings (
    identity INTEGER NOT NULL REFERENCES identities ON DELETE CASCADE,
    spelling TEXT NOT NULL,
    PRIMARY KEY (identity, spelling)
) WITHOUT ROWID;

ALTER TABLE assets RENAME TO old_assets;
CREATE TABLE assets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    asset TEXT NOT NULL,            -- JSON
    identity INTEGER REFERENCES identities,
    assessment TEXT                 -- JSON: its flaws, summed up; NULL for none
);
INSERT INTO sqlite_sequence SELECT 'assets', seq FROM sqlite_sequence WHERE name = 'old_assets';
INSERT INTO assets (id, asset) SELECT id, asset FROM old_assets;
DROP TABLE old_assets;
CREATE INDEX assets_by_identity ON assets (identity);

CREATE TABLE inventory_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made INTEGER NOT NULL,
    author TEXT,
    before BLOB NOT NULL            -- each id that it touched, with the asset as it was: JSON, compressed with zstd
);

-- The flaws that an identity has or may have. Cleared ones and the evidence are worked out when they are asked for.
CREATE TABLE exposures (
    identity INTEGER NOT NULL REFERENCES identities ON DELETE CASCADE,
    flaw TEXT NOT NULL,             -- its id, or `#` and the number of the document that gives it none
    affected INTEGER NOT NULL,      -- 0: it may be
    exploited INTEGER NOT NULL,
    severity REAL,
    document INTEGER NOT NULL,      -- the one that decides
    PRIMARY KEY (identity, flaw)
) WITHOUT ROWID;
CREATE INDEX exposures_by_flaw ON exposures (flaw);

-- Each period in which an asset needed work. It outlives the asset, for the weekly report.
CREATE TABLE work (
    id INTEGER PRIMARY KEY,
    asset INTEGER NOT NULL,
    name TEXT NOT NULL,
    owner TEXT,
    opened INTEGER NOT NULL,
    closed INTEGER
);
CREATE UNIQUE INDEX open_work ON work (asset) WHERE closed IS NULL;

ALTER TABLE marks ADD COLUMN author TEXT;
ALTER TABLE marks ADD COLUMN note TEXT;
ALTER TABLE marks ADD COLUMN owner TEXT;        -- it holds for this owner's assets alone
ALTER TABLE marks ADD COLUMN asset INTEGER;
ALTER TABLE marks ADD COLUMN until INTEGER;
ALTER TABLE marks ADD COLUMN expired INTEGER NOT NULL DEFAULT 0;
CREATE INDEX marks_by_asset ON marks (asset) WHERE asset IS NOT NULL;
CREATE INDEX marks_with_ends ON marks (until) WHERE until IS NOT NULL;

-- Flaws that a mark has taken out of an asset's work.
CREATE TABLE dismissals (
    asset INTEGER NOT NULL,
    flaw TEXT NOT NULL,
    mark INTEGER NOT NULL REFERENCES marks ON DELETE CASCADE,
    PRIMARY KEY (asset, flaw, mark)
) WITHOUT ROWID;
CREATE INDEX dismissals_by_mark ON dismissals (mark);

-- Tokens are random, so a plain SHA-256 hash of each is as good as a slow one.
CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    owner TEXT,
    token_hash BLOB NOT NULL UNIQUE,
    added INTEGER NOT NULL
);
CREATE TABLE sessions (
    secret_hash BLOB PRIMARY KEY,
    user INTEGER REFERENCES users ON DELETE CASCADE,    -- NULL: the holder of the desk's own token
    proof BLOB NOT NULL,                                -- a hash of its secret with the token that opened it
    expires INTEGER NOT NULL
) WITHOUT ROWID;
