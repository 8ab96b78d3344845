-- Files that wait for a worker to read them. They are not masked yet, so the table is unlogged: nothing of it reaches
-- the write-ahead log, a replica or Vouch's backups. Whoever hands a file over keeps it too, and can do without the row.
CREATE UNLOGGED TABLE handed_files (
    id uuid PRIMARY KEY,
    reader text NOT NULL,  -- only a worker that reads alike takes it
    task text NOT NULL,  -- JSON: the file's name and type, the limits, and what to mask
    data bytea,  -- null once a worker has taken it
    content text,  -- JSON: what the worker has read, masked
    handed_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE handed_files ALTER data SET STORAGE EXTERNAL;  -- Compressing would only cost time.
