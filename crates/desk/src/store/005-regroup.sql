-- The stored likeness of texts is on the scale of an earlier regression, so they are compared and grouped again.
DELETE FROM compared;
INSERT OR IGNORE INTO ungrouped SELECT id FROM documents WHERE story IS NOT NULL;

-- From here on `stories.card` is compressed when it is written, which an earlier threatsift could not read.
