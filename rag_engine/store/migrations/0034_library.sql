-- What the console shows of documents and sources.

-- What the receipt said of how it was read. Null if it was last read before these were kept.
ALTER TABLE contents ADD warnings text[];

-- Its source no longer lists it, and someone has declined its removal. No sync removes it until it has been listed again.
ALTER TABLE documents ADD spared boolean NOT NULL DEFAULT false;
CREATE INDEX documents_held ON documents (source_id) WHERE absence = 'held' AND NOT spared;

-- How far the last sync came. It counts only while that sync holds its lock.
ALTER TABLE sources ADD progress jsonb;

-- So that a document's citations are counted from the index alone.
DROP INDEX citations_version;
CREATE INDEX citations_version ON citations (version_id) INCLUDE (answer_id);

-- One receipt for each file or link that is added in the console, kept for a day. The file itself is never stored.
CREATE TABLE receipts (
    upload uuid NOT NULL,
    position integer NOT NULL,
    owner text,  -- a person's key; null for the terminal's link
    name text NOT NULL,
    status text NOT NULL DEFAULT 'waiting'
        CHECK (status IN ('waiting', 'reading', 'read', 'added', 'updated', 'unchanged', 'failed')),
    document_id uuid REFERENCES documents ON DELETE CASCADE,
    reason text,
    warnings text[] NOT NULL DEFAULT '{}',
    conflicts uuid[] NOT NULL DEFAULT '{}',
    touched_at timestamptz NOT NULL DEFAULT now(),  -- kept fresh by the process that has the file
    PRIMARY KEY (upload, position)
);
CREATE INDEX receipts_document ON receipts (document_id);
