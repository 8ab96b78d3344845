-- Verified answers, reviews by experts, and following up on answers that have gone stale.

-- It outlives the conversation that it came from.
CREATE TABLE verified (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    question text NOT NULL,
    text text NOT NULL,  -- empty once erased with a document that it quoted
    markdown boolean NOT NULL,
    citations jsonb NOT NULL,  -- each with its version_id
    documents uuid[] NOT NULL,  -- the cited ones
    audiences text[] NOT NULL,  -- what a reader needs besides those documents
    state text NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'changed', 'removed', 'expired', 'retired')),
    verified_by text,  -- a person's key; null for the person at the terminal
    verified_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    address jsonb,  -- where its question was asked in chat, which says who reviews it
    notified boolean NOT NULL DEFAULT true  -- false until its reviewer has been told that it lapsed
);
CREATE INDEX verified_documents ON verified USING gin (documents);

CREATE FUNCTION readable_verified(audiences text[]) RETURNS SETOF verified LANGUAGE sql STABLE AS $$
    SELECT * FROM verified v WHERE ('*' = ANY ($1) OR v.audiences <@ $1) AND NOT EXISTS (
        SELECT FROM unnest(v.documents) e (id)
        WHERE NOT EXISTS (SELECT FROM readable_documents($1) d WHERE d.id = e.id)
    )
$$;

ALTER TABLE answers
    ADD private boolean NOT NULL DEFAULT true,  -- asked in a direct message, group chat or private channel
    ADD verified_id uuid REFERENCES verified ON DELETE SET NULL,  -- the verified answer that it repeats, or became
    ADD verification jsonb,  -- if it repeats one, who had verified it and when
    ADD outdated boolean NOT NULL DEFAULT false,  -- its evidence has changed, or an expert has overruled it
    ADD to_redraw boolean NOT NULL DEFAULT false,  -- erased here, but still showing in chat
    ADD followed_up boolean NOT NULL DEFAULT false;  -- a correction or a late answer has been arranged
CREATE INDEX answers_to_follow_up ON answers (created_at) WHERE outdated AND NOT followed_up;
CREATE INDEX answers_to_redraw ON answers (created_at) WHERE to_redraw;
CREATE INDEX answers_verified ON answers (verified_id) WHERE verified_id IS NOT NULL;
CREATE INDEX answers_created ON answers (created_at);

ALTER TABLE reviews
    DROP CONSTRAINT reviews_state_check,
    ADD CHECK (state IN ('open', 'approved', 'revised', 'rejected', 'superseded', 'lapsed')),
    ADD by_reviewer boolean NOT NULL DEFAULT false,  -- and not by the asker alone
    ADD reason text CHECK (reason IN ('draft', 'expert', 'disliked')),  -- why it went to the reviewers, if it did
    ADD comment text,
    ADD held boolean NOT NULL DEFAULT false,  -- the asker has not seen the draft
    ADD joined_to uuid REFERENCES answers ON DELETE SET NULL,  -- an open review of the same question
    ADD referred_at timestamptz,
    ADD reminded boolean NOT NULL DEFAULT false;

-- Passages that someone judged to be overruled by another document. Editing one changes its hash, which ends that.
CREATE TABLE superseded (
    document_id uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    hash bytea NOT NULL,
    by_document_id uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    chosen_by text,
    chosen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (document_id, hash)
);

ALTER TABLE changes ADD handled boolean NOT NULL DEFAULT false;
CREATE INDEX changes_unhandled ON changes (id) WHERE NOT handled;

-- A message about an answer or a verified answer is rendered when it is sent, for those who will see it.
ALTER TABLE outbox ADD topic text, ADD subject uuid;
CREATE INDEX outbox_subject ON outbox (subject) WHERE subject IS NOT NULL;

CREATE TABLE muted (person text PRIMARY KEY);
