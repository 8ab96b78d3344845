-- Passages that are stored, and searchable by keyword, but still lack an embedder's vectors. A row is a few passages of
-- one version. It is written with the version, and deleted with the writing of its vectors, so that no kill loses it.
CREATE TABLE unembedded (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    embedder_id integer NOT NULL REFERENCES embedders ON DELETE CASCADE,
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    positions integer[] NOT NULL,
    contexts text[],  -- what is embedded above each one's text; null if they were split for another embedder
    retry_at timestamptz  -- set when the model has failed on them, so that they do not hold up the rest
);
CREATE INDEX unembedded_order ON unembedded (embedder_id, id);
CREATE INDEX unembedded_version ON unembedded (version_id);

-- The batches of the last minutes, whose pace gives the time left.
CREATE TABLE embedded_batches (
    began_at timestamptz NOT NULL,
    passages integer NOT NULL
);

-- The questions that a change may answer are asked again only once nothing lacks its vectors.
ALTER TABLE changes ADD awaits_vectors boolean NOT NULL DEFAULT false;
CREATE INDEX changes_awaiting_vectors ON changes (id) WHERE awaits_vectors;
