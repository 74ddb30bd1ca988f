-- Sources

ALTER TABLE sources ADD COLUMN address BLOB;                        -- a hash, which outlasts a change of name
ALTER TABLE sources ADD COLUMN local INTEGER NOT NULL DEFAULT 1;    -- a file or a folder
ALTER TABLE sources ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;   -- its mail and local documents may leave the desk
ALTER TABLE sources ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
-- Names used to be built from whole addresses. The desk shortens them when it next opens.
INSERT INTO counters VALUES ('old_source_names', 1);

-- Which documents concern an asset is now counted when it is asked for.
ALTER TABLE days DROP COLUMN ours;

-- Grouping

-- Documents that wait for their story.
CREATE TABLE ungrouped (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE);
INSERT INTO ungrouped SELECT id FROM documents WHERE story IS NOT NULL;

-- Texts that have been compared with others, each as it then was.
CREATE TABLE compared (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, digest BLOB NOT NULL);

-- How likely a text is to report the same event as an earlier one.
CREATE TABLE similar (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    earlier INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    percent INTEGER NOT NULL,
    PRIMARY KEY (document, earlier)
) WITHOUT ROWID;
CREATE INDEX similar_by_earlier ON similar (earlier);

CREATE INDEX records_by_date ON documents (published) WHERE kind = 'advisory';
CREATE INDEX texts_by_date ON documents (published) WHERE kind != 'advisory';
CREATE INDEX documents_about_assets ON documents (first_seen) WHERE exposure > 0;

-- Stories

-- Flaws and KEV listings are now facts of their own. Those that were known are no news.
CREATE TEMP TABLE implied AS
    SELECT id AS story, id AS document, json_object('flaw', flaw) AS fact FROM stories WHERE flaw IS NOT NULL
    UNION ALL
    SELECT story, id, json_object('listed', flaw) FROM documents
    WHERE story IS NOT NULL AND flaw IS NOT NULL AND kind = 'advisory' AND exploited;
CREATE INDEX temp.implied_by_story ON implied (story);
UPDATE marks SET facts = (
    SELECT json_group_array(json(fact)) FROM (
        SELECT marks.facts -> key AS fact FROM json_each(marks.facts)
        UNION SELECT fact FROM implied WHERE implied.story = marks.story
              AND document IN (SELECT document FROM marked WHERE mark = marks.id)))
WHERE kind IN ('handled', 'not_ours', 'duplicate');

DROP TRIGGER tally;
ALTER TABLE tallies RENAME TO story_counts;
ALTER TABLE stories RENAME TO old_stories;
ALTER TABLE outbox RENAME TO old_outbox;
ALTER TABLE story_assets RENAME TO old_story_assets;

-- A story has the id of its first document. The rest is derived from documents and marks.
CREATE TABLE stories (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL DEFAULT 'routine',
    tier INTEGER NOT NULL DEFAULT 0,
    rank INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    news INTEGER NOT NULL DEFAULT 0,    -- its latest document's date, which the inventory does not move
    fades INTEGER NOT NULL DEFAULT 0,   -- it is open only while that date is recent
    duplicate_of INTEGER,
    announced TEXT NOT NULL DEFAULT '[]',   -- JSON: the facts that are no longer news
    change INTEGER NOT NULL DEFAULT 0,  -- the number of its last real change; 0 if it was never open
    changed INTEGER NOT NULL DEFAULT 0, -- and when that was
    card TEXT                           -- JSON: the story as it is shown
);
INSERT INTO stories (id, state, tier, rank, updated, news, duplicate_of, announced, change, changed, card)
SELECT id, state, tier, rank, updated, news, duplicate_of,
       (SELECT json_group_array(json(fact)) FROM (
            SELECT alerted -> key AS fact FROM json_each(alerted)
            UNION SELECT '"exploited"' WHERE exploited
            UNION SELECT fact FROM implied WHERE story = old_stories.id)),
       1, max(created, updated), card
FROM old_stories WHERE card IS NOT NULL;
INSERT INTO counters VALUES ('story_change', 1);

-- Each flaw belongs to one story at most. The lowest position is the story's main flaw.
CREATE TABLE story_flaws (
    flaw TEXT PRIMARY KEY,
    story INTEGER NOT NULL REFERENCES stories ON DELETE CASCADE,
    position INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO story_flaws SELECT flaw, id, 0 FROM old_stories WHERE flaw IS NOT NULL AND card IS NOT NULL;

-- The assets that a story exposes, whatever its state.
CREATE TABLE story_assets (
    asset INTEGER NOT NULL,
    story INTEGER NOT NULL REFERENCES stories ON DELETE CASCADE,
    affected INTEGER NOT NULL,      -- 0: it may be
    open INTEGER NOT NULL,
    PRIMARY KEY (asset, story)
) WITHOUT ROWID;
INSERT INTO story_assets SELECT asset, story, affected, 1 FROM old_story_assets;

-- What a story is found by beside its documents: its flaws and the names of its assets.
CREATE VIRTUAL TABLE story_words USING fts5 (names, tokenize = 'porter unicode61 remove_diacritics 2');

-- Alerts

-- Each destination has been sent the outbox up to its `sent`.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    story INTEGER NOT NULL REFERENCES stories ON DELETE CASCADE,
    topic TEXT NOT NULL,            -- JSON: whom it concerns
    UNIQUE (story, topic)
);
INSERT INTO outbox SELECT id, story, '"assets"' FROM old_outbox WHERE story IN (SELECT id FROM stories);
DELETE FROM sqlite_sequence WHERE name = 'outbox';
INSERT INTO sqlite_sequence SELECT 'outbox', seq FROM sqlite_sequence WHERE name = 'old_outbox';

ALTER TABLE deliveries ADD COLUMN address BLOB;                     -- a hash, which outlasts a change of name
ALTER TABLE deliveries ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
-- This message could quote an address that was put in place of a variable's name.
UPDATE deliveries SET problem = 'the variable that `url_env` names is not set' WHERE problem LIKE '% is not set';

-- Exports

-- What STIX and MISP were last told, since they take an update only with a later time, and forget nothing
-- unless they are told to.
CREATE TABLE exported_stories (
    story INTEGER PRIMARY KEY,
    edition BLOB,                   -- a hash of what was exported
    created INTEGER NOT NULL,
    revised INTEGER NOT NULL
);
INSERT INTO exported_stories SELECT id, NULL, min(created, revised), revised FROM old_stories WHERE card IS NOT NULL;

CREATE TABLE exported_indicators (
    story INTEGER NOT NULL,
    value TEXT NOT NULL,
    kind TEXT NOT NULL,
    source INTEGER NOT NULL REFERENCES sources,
    is_shared_by_default INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,    -- its document's
    generation INTEGER NOT NULL,    -- how often it came back after a retraction
    retracted INTEGER,              -- when
    PRIMARY KEY (story, value)
) WITHOUT ROWID;
-- What the first release exported is not known, so all that it could have counts.
INSERT OR IGNORE INTO exported_indicators
SELECT coalesce(duplicate_of, story), value, indicators.kind, source, documents.kind IN ('feed', 'advisory'), first_seen, 0, NULL
FROM indicators JOIN documents ON documents.id = document JOIN old_stories ON old_stories.id = story WHERE shown;

-- Watches

CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    aliases TEXT NOT NULL,          -- JSON
    search TEXT
);
CREATE TABLE watched (
    watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    PRIMARY KEY (watch, document)
) WITHOUT ROWID;
CREATE INDEX watched_by_document ON watched (document);

DROP TABLE implied;
DROP TABLE old_outbox;
DROP TABLE old_story_assets;
DROP TABLE old_stories;

CREATE INDEX stories_in_order ON stories (state, tier DESC, rank DESC, id DESC);
CREATE INDEX stories_by_time ON stories (updated);
CREATE INDEX stories_by_news ON stories (news);
CREATE INDEX stories_by_change ON stories (change);
CREATE INDEX stories_that_fade ON stories (news) WHERE fades;
CREATE INDEX stories_by_original ON stories (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX story_flaws_by_story ON story_flaws (story);
CREATE INDEX story_assets_by_story ON story_assets (story);

CREATE TRIGGER count_story AFTER UPDATE OF state, tier ON stories BEGIN
    UPDATE story_counts SET stories = stories - 1 WHERE tier = old.tier AND old.state = 'open';
    UPDATE story_counts SET stories = stories + 1 WHERE tier = new.tier AND new.state = 'open';
END;
CREATE TRIGGER forget_story AFTER DELETE ON stories BEGIN
    UPDATE story_counts SET stories = stories - 1 WHERE tier = old.tier AND old.state = 'open';
    DELETE FROM story_words WHERE rowid = old.id;
END;
