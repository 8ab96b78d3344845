-- The graph. An entity is a key, and has no row of its own: all that is known of it belongs to some document, is read
-- through that document's audience, and goes with it.

-- What a version is about. Its title and addresses stand for all of its passages, and a heading for those under it.
CREATE TABLE entities (
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    first_passage bigint NOT NULL,  -- within a version, ids rise with position
    last_passage bigint NOT NULL,
    kind text NOT NULL CHECK (kind IN ('title', 'heading', 'address')),
    key text COLLATE "C" NOT NULL,
    name text NOT NULL
);
CREATE INDEX entities_key ON entities (key, (kind = 'heading'));
CREATE INDEX entities_version ON entities (version_id);

-- A name in a passage, or a link from it. A link's key is that of an address, and its name is the linked words.
CREATE TABLE mentions (
    passage_id bigint NOT NULL,
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    name text NOT NULL
);
CREATE INDEX mentions_key ON mentions (key) INCLUDE (passage_id, version_id);
CREATE INDEX mentions_version ON mentions (version_id, passage_id);

-- Two names that a version gives to one thing. Each pair is stored both ways round.
CREATE TABLE aliases (
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    alias_key text COLLATE "C" NOT NULL,
    alias text NOT NULL
);
CREATE INDEX aliases_key ON aliases (key);
CREATE INDEX aliases_version ON aliases (version_id);

-- Passages that the small model has read. Like vectors, they are shared by the versions that share the passage.
CREATE TABLE extractions (
    document_id uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    hash bytea NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (document_id, hash)
);

-- When a fact ends is worked out for each reader, since what ends it may be in a document that they may not read.
CREATE TABLE facts (
    document_id uuid NOT NULL,
    hash bytea NOT NULL,
    subject_key text COLLATE "C" NOT NULL,
    subject text NOT NULL,
    relation text NOT NULL,
    object_key text COLLATE "C" NOT NULL,
    object text NOT NULL,
    exclusive boolean NOT NULL,  -- the subject has one such object at a time
    valid_from timestamptz,  -- if the passage says; otherwise, while the passage is in force
    valid_until timestamptz,
    FOREIGN KEY (document_id, hash) REFERENCES extractions ON DELETE CASCADE
);
CREATE INDEX facts_passage ON facts (document_id, hash);
CREATE INDEX facts_subject ON facts (subject_key);
CREATE INDEX facts_object ON facts (object_key);

-- The extraction that the workers are running, if any.
CREATE TABLE extraction_run (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    last_passage bigint NOT NULL,
    skipped_to bigint NOT NULL DEFAULT 0,  -- the last passage that Claude kept failing on
    failures integer NOT NULL DEFAULT 0
);
