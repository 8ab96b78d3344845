-- Documents, their versions, and the search index.

CREATE TABLE documents (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    origin text NOT NULL,  -- 'terminal', or the uploader and place of a chat upload
    source text NOT NULL,
    url text,
    owner text,  -- a person's key; null when added from the terminal
    audience text NOT NULL,  -- 'company', 'channel:KEY' or 'user:KEY'
    tags jsonb NOT NULL DEFAULT '{}'
);
-- Hashed, because a URL can be longer than an index entry.
CREATE UNIQUE INDEX documents_identity ON documents (origin, md5(source));
CREATE INDEX documents_audience ON documents (audience);

-- A version is in force from effective_at until ended_at.
CREATE TABLE versions (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    document_id uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    hash bytea NOT NULL,
    title text NOT NULL,
    passage_count integer NOT NULL,
    term_count bigint NOT NULL,
    effective_at timestamptz NOT NULL,
    ended_at timestamptz,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX versions_document ON versions (document_id);
CREATE UNIQUE INDEX versions_latest ON versions (document_id) WHERE ended_at IS NULL;

-- Apart from versions, which every search scans.
CREATE TABLE contents (
    version_id bigint PRIMARY KEY REFERENCES versions ON DELETE CASCADE,
    sections jsonb NOT NULL,  -- [{headings, text, page}], as read
    metadata jsonb NOT NULL
);

CREATE TABLE passages (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    position integer NOT NULL,
    headings text[] NOT NULL,
    page integer,
    text text NOT NULL,
    hash bytea NOT NULL,  -- of the text that is embedded
    UNIQUE (version_id, position)
);
CREATE INDEX passages_hash ON passages (hash);

-- BM25's inverted index. The version and the length are repeated so that scoring reads this index alone.
CREATE TABLE postings (
    passage_id bigint NOT NULL,
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    frequency integer NOT NULL,
    length integer NOT NULL,
    term text COLLATE "C" NOT NULL
);
CREATE INDEX postings_term ON postings (term) INCLUDE (passage_id, version_id, frequency, length);
CREATE INDEX postings_version ON postings (version_id);

CREATE TABLE embedders (
    id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    name text NOT NULL UNIQUE,
    dimensions integer NOT NULL,
    serving boolean NOT NULL
);
CREATE UNIQUE INDEX embedders_serving ON embedders (serving) WHERE serving;

-- A document's versions share the vectors of the passages that they share. Each embedder has an HNSW index of its own.
CREATE TABLE vectors (
    document_id uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    hash bytea NOT NULL,
    embedder_id integer NOT NULL REFERENCES embedders ON DELETE CASCADE,
    embedding halfvec NOT NULL,
    PRIMARY KEY (document_id, hash, embedder_id)
);
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;

-- One row for each change to a document, written in the transaction that makes it. It outlives the document.
CREATE TABLE changes (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    document_id uuid NOT NULL,
    kind text NOT NULL CHECK (kind IN ('added', 'updated', 'relabelled', 'removed')),
    old_version_id bigint,
    new_version_id bigint,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- The audience filter. Every read goes through these two; '*' reads everything.
CREATE FUNCTION readable_documents(audiences text[]) RETURNS SETOF documents LANGUAGE sql STABLE AS $$
    SELECT * FROM documents WHERE audience = ANY (audiences) OR '*' = ANY (audiences)
$$;

CREATE FUNCTION readable_versions(audiences text[], moment timestamptz) RETURNS SETOF versions LANGUAGE sql STABLE AS $$
    SELECT v.* FROM versions v JOIN readable_documents(audiences) d ON d.id = v.document_id
    WHERE v.effective_at <= coalesce(moment, now()) AND (v.ended_at IS NULL OR v.ended_at > coalesce(moment, now()))
$$;
