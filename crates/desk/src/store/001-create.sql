-- Times are Unix seconds. No address of a source or webhook is stored here, since it may hold a secret.

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('identity', random());

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    cursor TEXT,
    attempted INTEGER,
    succeeded INTEGER,
    failures INTEGER NOT NULL DEFAULT 0,
    problem TEXT
);

-- Narrow, so that a walk over many documents reads few pages. The bulk is in `bodies`.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES sources,
    key TEXT NOT NULL,
    digest BLOB NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    url TEXT,
    published INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    security REAL NOT NULL,
    kept INTEGER NOT NULL,          -- the scanner's answer
    label INTEGER,                  -- an analyst's, which outranks it
    retracted INTEGER NOT NULL,
    flaw TEXT,                      -- the one CVE or advisory that it is about
    exploited INTEGER NOT NULL,
    severity REAL,
    findings TEXT,                  -- JSON: [[asset id, finding], …]; NULL for none
    story INTEGER,
    shown INTEGER GENERATED ALWAYS AS (coalesce(label, kept) AND NOT retracted),
    UNIQUE (source, key)
);
CREATE INDEX documents_by_source ON documents (source);
CREATE INDEX documents_by_story ON documents (story) WHERE story IS NOT NULL;
CREATE INDEX documents_by_url ON documents (url) WHERE url IS NOT NULL AND kind != 'advisory';
CREATE INDEX documents_by_age ON documents (first_seen) WHERE kind != 'advisory';
CREATE INDEX documents_with_labels ON documents (id) WHERE label IS NOT NULL;

CREATE TABLE bodies (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    names TEXT NOT NULL,            -- its title and its advisory's ids, where the text lacks them
    text TEXT NOT NULL,
    scan TEXT NOT NULL,             -- JSON, without the text
    advisory BLOB                   -- JSON, compressed with zstd
);

CREATE VIRTUAL TABLE words USING fts5 (
    names, text, content = bodies, content_rowid = document, columnsize = 0,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER forget_words AFTER DELETE ON bodies BEGIN
    INSERT INTO words (words, rowid, names, text) VALUES ('delete', old.document, old.names, old.text);
END;

CREATE TABLE cves (
    cve TEXT NOT NULL,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    PRIMARY KEY (cve, document)
) WITHOUT ROWID;
CREATE INDEX cves_by_document ON cves (document);

CREATE TABLE indicators (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    value TEXT NOT NULL,
    kind TEXT NOT NULL,
    host TEXT,
    PRIMARY KEY (document, value)
) WITHOUT ROWID;

-- Documents that retention deleted, so that a feed which still lists them does not bring them back.
CREATE TABLE forgotten (digest BLOB PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE epss (cve TEXT PRIMARY KEY, probability REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE days (
    source INTEGER NOT NULL REFERENCES sources,
    day INTEGER NOT NULL,
    documents INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    ours INTEGER NOT NULL,
    PRIMARY KEY (source, day)
) WITHOUT ROWID;

CREATE TABLE assets (id INTEGER PRIMARY KEY AUTOINCREMENT, asset TEXT NOT NULL UNIQUE);

-- A story has the id of its first document. All from `state` on is derived from documents and marks.
CREATE TABLE stories (
    id INTEGER PRIMARY KEY,
    flaw TEXT UNIQUE,
    created INTEGER NOT NULL DEFAULT (unixepoch()),
    state TEXT NOT NULL DEFAULT 'empty',
    tier INTEGER NOT NULL DEFAULT 0,
    rank INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    exploited INTEGER NOT NULL DEFAULT 0,
    duplicate_of INTEGER,
    alerted TEXT NOT NULL DEFAULT '[]',
    card TEXT
);
CREATE INDEX stories_in_order ON stories (state, tier DESC, rank DESC, id DESC);
CREATE INDEX stories_by_time ON stories (updated);
CREATE INDEX stories_by_original ON stories (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- Open stories in each tier, kept here because counting a million takes too long.
CREATE TABLE tallies (tier INTEGER PRIMARY KEY, stories INTEGER NOT NULL);
INSERT INTO tallies VALUES (0, 0), (1, 0), (2, 0), (3, 0);
CREATE TRIGGER tally AFTER UPDATE OF state, tier ON stories BEGIN
    UPDATE tallies SET stories = stories - 1 WHERE tier = old.tier AND old.state = 'open';
    UPDATE tallies SET stories = stories + 1 WHERE tier = new.tier AND new.state = 'open';
END;

CREATE TABLE exposures (
    asset INTEGER NOT NULL,
    story INTEGER NOT NULL REFERENCES stories ON DELETE CASCADE,
    affected INTEGER NOT NULL,      -- 0: it may be
    PRIMARY KEY (asset, story)
) WITHOUT ROWID;
CREATE INDEX exposures_by_story ON exposures (story);

CREATE TABLE marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    mark TEXT NOT NULL,             -- JSON
    subject TEXT NOT NULL,          -- a title, or a link's canonical form
    story INTEGER,
    facts TEXT NOT NULL,            -- JSON: what was known of the story then
    made INTEGER NOT NULL
);
CREATE INDEX marks_by_story ON marks (story);
CREATE INDEX marks_by_kind ON marks (kind);

CREATE TABLE marked (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    mark INTEGER NOT NULL REFERENCES marks ON DELETE CASCADE,
    PRIMARY KEY (document, mark)
) WITHOUT ROWID;
CREATE INDEX marked_by_mark ON marked (mark);

-- Each destination has been sent the outbox up to `sent`.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    story INTEGER NOT NULL UNIQUE REFERENCES stories ON DELETE CASCADE
);
CREATE TABLE deliveries (
    destination TEXT PRIMARY KEY,
    sent INTEGER NOT NULL,
    not_before INTEGER NOT NULL DEFAULT 0,
    problem TEXT
) WITHOUT ROWID;

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    target TEXT NOT NULL,
    standing TEXT NOT NULL,
    trained INTEGER NOT NULL,
    report TEXT NOT NULL            -- JSON
);
