-- Set from the start of a collection to its end, so that one which died is seen.
ALTER TABLE sources ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;
-- Its documents get no story.
ALTER TABLE sources ADD COLUMN private INTEGER NOT NULL DEFAULT 0;

-- A story's other times move with the inventory, so an export that names no assets gives these.
ALTER TABLE stories ADD COLUMN news INTEGER NOT NULL DEFAULT 0;     -- its latest document's date
ALTER TABLE stories ADD COLUMN edition BLOB;                        -- a hash of what is public in it
ALTER TABLE stories ADD COLUMN revised INTEGER NOT NULL DEFAULT 0;  -- when that last changed
UPDATE stories SET news = updated, revised = unixepoch();
CREATE INDEX stories_by_news ON stories (news);
