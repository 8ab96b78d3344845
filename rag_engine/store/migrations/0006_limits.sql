-- Limits that hold across processes.

ALTER TABLE inbox ADD admitted boolean NOT NULL DEFAULT false;  -- it counts against the rate limits
CREATE INDEX inbox_admitted ON inbox (received_at) WHERE admitted;

CREATE TABLE spending (
    day date PRIMARY KEY,  -- in UTC
    tokens bigint NOT NULL
);

-- A paced message takes the next free moment of its lane, and keeps it through retries.
CREATE TABLE lanes (
    name text PRIMARY KEY,
    free_at timestamptz NOT NULL
);
ALTER TABLE outbox ADD not_before timestamptz;
