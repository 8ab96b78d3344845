-- Answers given, with their evidence, reviews and feedback.

CREATE TABLE answers (
    id uuid PRIMARY KEY,
    conversation text,  -- null for a question that keeps no history
    asker text,  -- a person's key; null in the terminal and the HTTP API
    audiences text[] NOT NULL,  -- the viewer that it was written for
    question text NOT NULL,
    standalone text NOT NULL,  -- the question as it would be asked with no history
    as_of timestamptz,
    status text NOT NULL,
    text text NOT NULL,
    markdown boolean NOT NULL,  -- false when the text is to be shown letter for letter
    confidence double precision NOT NULL,
    evidence uuid[] NOT NULL,  -- every document that the text may draw on, cited or not
    trace jsonb NOT NULL,
    usage jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX answers_conversation ON answers (conversation, created_at);
CREATE INDEX answers_evidence ON answers USING gin (evidence);

CREATE TABLE citations (
    answer_id uuid NOT NULL REFERENCES answers ON DELETE CASCADE,
    number integer NOT NULL,
    version_id bigint REFERENCES versions ON DELETE CASCADE,
    source text NOT NULL,
    url text,
    title text NOT NULL,
    headings text[] NOT NULL,
    page integer,
    quote text NOT NULL,
    quote_hash bytea NOT NULL,  -- SHA-256 of the normalised quote
    PRIMARY KEY (answer_id, number)
);
CREATE INDEX citations_version ON citations (version_id);

CREATE TABLE reviews (
    answer_id uuid PRIMARY KEY REFERENCES answers ON DELETE CASCADE,
    state text NOT NULL CHECK (state IN ('open', 'approved', 'revised', 'rejected', 'superseded')),
    decided_by text,  -- a person's key; null for the person at the terminal
    decided_at timestamptz,
    revision text
);
CREATE INDEX reviews_open ON reviews (answer_id) WHERE state = 'open';

CREATE TABLE feedback (
    answer_id uuid NOT NULL REFERENCES answers ON DELETE CASCADE,
    person text NOT NULL,
    helpful boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (answer_id, person, helpful)
);

-- An answer may be read by those who may read all of its evidence.
CREATE FUNCTION readable_answers(audiences text[]) RETURNS SETOF answers LANGUAGE sql STABLE AS $$
    SELECT * FROM answers a WHERE NOT EXISTS (
        SELECT FROM unnest(a.evidence) e (id)
        WHERE NOT EXISTS (SELECT FROM readable_documents($1) d WHERE d.id = e.id)
    )
$$;
