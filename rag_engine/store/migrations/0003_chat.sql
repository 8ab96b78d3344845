-- What came in from chat platforms, and what has to go out.

-- A row is written, with its job, before the platform is acknowledged. The key stays after the request has been
-- handled and dropped, so that a repeat of it is recognised.
CREATE TABLE inbox (
    key text PRIMARY KEY,
    request jsonb,
    thread text,  -- for a question that was meant for Vouch, its conversation
    person text NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX inbox_thread ON inbox (thread) WHERE thread IS NOT NULL;

-- One row for each message, however often it is updated and however many parts it is posted in.
CREATE TABLE outbox (
    key text PRIMARY KEY,
    marker uuid NOT NULL DEFAULT gen_random_uuid(),  -- travels with the message, to find it after a crash
    address jsonb NOT NULL,
    answer_id uuid UNIQUE REFERENCES answers ON DELETE CASCADE,  -- an answer is rendered when it is sent
    card jsonb,  -- any other message; dropped once sent, as it may name documents
    memo jsonb,  -- what the message's buttons act on
    revision integer NOT NULL DEFAULT 1,
    delivered integer NOT NULL DEFAULT 0,  -- the revision that the platform shows
    posted text[] NOT NULL DEFAULT '{}',  -- the platform's id of each part
    posting boolean NOT NULL DEFAULT false,  -- a post was begun, and its result is not recorded
    streaming boolean NOT NULL DEFAULT false,  -- its first part was begun as a stream, which is still to be ended
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX outbox_pending ON outbox (created_at) WHERE delivered < revision;
CREATE INDEX outbox_posted ON outbox USING gin (posted);
