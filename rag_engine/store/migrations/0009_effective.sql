-- A document's versions follow each other without gaps, and ended_at is null for the last, which may lie in the future.
-- One that was corrected ends when it begins: it was never in force, and stays for the answers that cite it.
ALTER TABLE versions
    ADD stated_date date,  -- null if it is in force from when it was ingested
    ADD awaited boolean NOT NULL DEFAULT false;  -- its coming into force has yet to be recorded as a change
CREATE INDEX versions_awaited ON versions (effective_at) WHERE awaited;

-- One version for each document: the one in force, or else the first that will be.
CREATE VIEW current_versions AS
SELECT DISTINCT ON (document_id) * FROM versions
WHERE ended_at IS NULL OR ended_at > greatest(effective_at, statement_timestamp())
ORDER BY document_id, effective_at;
