-- A sign-in link, which becomes a session when it is used. Only the hash of either token is stored.
CREATE TABLE console_sessions (
    token_hash bytea PRIMARY KEY,
    signed_in boolean NOT NULL DEFAULT false,
    person text,  -- null for the terminal
    conversation jsonb,  -- their direct chat, in which the platform describes them
    notice text,  -- what the next page says about their last change
    expires_at timestamptz NOT NULL
);

-- Where `vouch serve` last listened, for the links that other processes make.
CREATE TABLE console_address (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    url text NOT NULL
);

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    person text,  -- null for the terminal
    action text NOT NULL,
    subject text NOT NULL,  -- only what every reviewer may know, such as a glossary term
    link text,  -- a page of the console, which checks who may see it
    document_id uuid REFERENCES documents ON DELETE SET NULL  -- its title is looked up for each reader
);
CREATE INDEX audit_log_document ON audit_log (document_id) WHERE document_id IS NOT NULL;
