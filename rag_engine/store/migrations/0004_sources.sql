-- Folders, websites and readers that stay in sync.

CREATE TABLE sources (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    added_from text NOT NULL,  -- 'terminal', or the person and place in chat
    kind text NOT NULL CHECK (kind IN ('folder', 'website', 'reader')),
    location text NOT NULL,  -- a path, a URL, or a reader's name; a reader's arguments stay in the settings
    owner text,  -- a person's key; null when added from the terminal
    audience text NOT NULL,
    tags jsonb NOT NULL,
    every interval NOT NULL,
    page_limit integer,  -- null means the one in the settings
    due_at timestamptz NOT NULL,  -- moves only when a sync ends, so one that is killed is still due
    synced_at timestamptz,
    result jsonb
);
CREATE UNIQUE INDEX sources_identity ON sources (added_from, kind, md5(location));

-- A source is the origin 'source:ID'. The reference stops a running sync from adding to a source that was removed.
ALTER TABLE documents ADD source_id uuid REFERENCES sources
    GENERATED ALWAYS AS (CASE WHEN starts_with(origin, 'source:') THEN substr(origin, 8)::uuid END) STORED;
CREATE INDEX documents_source ON documents (source_id) WHERE source_id IS NOT NULL;

-- What tells the next sync that a document has not changed, and the links that a page leads on to.
CREATE TABLE sync_memos (
    document_id uuid PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    memo jsonb NOT NULL
);
