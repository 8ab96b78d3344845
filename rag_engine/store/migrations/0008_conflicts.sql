-- Statements of two documents that disagree. A row points at them, and holds none of their text.
CREATE TABLE conflicts (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    new_document uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    new_hash bytea NOT NULL,  -- of the passage
    new_start integer NOT NULL,  -- where the statement begins in it
    old_document uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    old_hash bytea NOT NULL,
    old_start integer NOT NULL,
    pair bytea NOT NULL UNIQUE,  -- the same whichever side found the other
    kept text CHECK (kept IN ('new', 'old', 'both')),
    chosen_by text,  -- a person's key; null for the person at the terminal
    found_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX conflicts_new ON conflicts (new_document);
CREATE INDEX conflicts_old ON conflicts (old_document);

-- A passage can lose to several documents, with different readers, and each choice is undone by itself.
ALTER TABLE superseded DROP CONSTRAINT superseded_pkey, ADD conflict_id uuid REFERENCES conflicts ON DELETE CASCADE;
CREATE UNIQUE INDEX superseded_passage ON superseded (document_id, hash, conflict_id);

-- A reader who may not read what replaced a passage keeps the passage.
CREATE FUNCTION readable_superseded(audiences text[], moment timestamptz) RETURNS SETOF superseded
LANGUAGE sql STABLE AS $$
    SELECT s.* FROM superseded s JOIN readable_documents(audiences) d ON d.id = s.by_document_id
    WHERE moment IS NULL OR s.chosen_at <= moment
$$;
